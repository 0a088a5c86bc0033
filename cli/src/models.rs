//! Finds a model by its name or its path.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, Result, bail};
use include_dir::{Dir, include_dir};
use limn_model::{Engine, Model, Precision};
use serde::Deserialize;

use crate::files;

static SHIPPED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../public/models");

#[derive(Deserialize)]
struct Listing {
    name: String,
    file: String,
    tasks: Vec<String>,
}

#[derive(clap::Args)]
pub struct Choice {
    /// A shipped model's name (limn, unext, citnet-t, transunet, segtran, nnformer), or a model file [default: limn, or
    /// nnformer for hippocampus]
    #[arg(long, value_name = "NAME-OR-FILE")]
    pub model: Option<String>,
    /// skin, breast, thyroid, fetal-head or hippocampus; guessed for each image if left out
    #[arg(long)]
    pub task: Option<String>,
    #[command(flatten)]
    engine: EngineChoice,
}

impl Choice {
    pub fn load(&self) -> Result<Model> {
        let bytes = find(self.model.as_deref(), self.task.as_deref())?;
        let model =
            Model::load(&bytes, &self.engine.start()?).with_context(|| self.model.clone().unwrap_or_default())?;
        model.card().check_task(self.task.as_deref())?;
        Ok(model)
    }
}

#[derive(clap::Args)]
pub struct EngineChoice {
    /// Run on the GPU (needs a build with `--features gpu`)
    #[arg(long)]
    gpu: bool,
}

impl EngineChoice {
    pub fn start(&self) -> Result<Engine> {
        match self.gpu {
            false => Ok(Engine::cpu()),
            #[cfg(feature = "gpu")]
            true => Ok(pollster::block_on(Engine::gpu())?),
            #[cfg(not(feature = "gpu"))]
            true => bail!("this build has no GPU engine; build it with `--features gpu`"),
        }
    }
}

/// The bytes of a shipped model, the first that has the task if none is named, or else of a file. A name that has a
/// file for each task needs the task, or else is given as that file's stem.
pub fn find(name: Option<&str>, task: Option<&str>) -> Result<Cow<'static, [u8]>> {
    let shipped = |file: &str| SHIPPED.get_file(file).map(|file| file.contents()).context("a shipped file is missing");
    let all: Vec<Listing> = serde_json::from_slice(shipped("index.json")?)?;
    let knows = |listing: &&Listing| listing.tasks.iter().any(|known| Some(&known[..]) == task);
    let name = name.unwrap_or(&all.iter().find(knows).unwrap_or(&all[0]).name);
    let listings: Vec<&Listing> = all
        .iter()
        .filter(|listing| listing.name == name || listing.file.strip_suffix(".safetensors") == Some(name))
        .collect();
    match listings[..] {
        [] if Path::new(name).exists() => Ok(files::read(Path::new(name))?.into()),
        [] => {
            let mut names: Vec<&str> = all.iter().map(|listing| &listing.name[..]).collect();
            names.dedup();
            bail!("`{name}` is neither a file nor a shipped model ({})", names.join(", "))
        }
        [only] => Ok(shipped(&only.file)?.into()),
        _ => match listings.iter().copied().find(knows) {
            Some(listing) => Ok(shipped(&listing.file)?.into()),
            None => {
                let tasks: Vec<String> = listings.iter().flat_map(|listing| listing.tasks.clone()).collect();
                bail!("the model `{name}` needs --task {}", tasks.join(" or --task "))
            }
        },
    }
}

pub fn parse_bits(text: &str) -> Result<Precision> {
    Ok(match text {
        "6" => Precision::Bits6,
        "8" => Precision::Bits8,
        "16" => Precision::Bits16,
        "32" => Precision::Bits32,
        _ => bail!("weights are stored in 6, 8, 16 or 32 bits"),
    })
}
