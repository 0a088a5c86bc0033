use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use limn_model::{Card, ModelFile, Precision};

use crate::{files, models};

#[derive(clap::Args)]
pub struct Arguments {
    /// A PyTorch checkpoint or a safetensors file
    checkpoint: PathBuf,
    /// The model file to write
    #[arg(long)]
    out: PathBuf,
    /// What a checkpoint of UNeXt, TransUNet, Segtran or nnFormer was trained for. Its sizes are read from its tensors,
    /// and its preprocessing is taken to be that of the authors' scripts
    #[arg(long, required_unless_present = "card")]
    task: Option<String>,
    /// A whole model card, in TOML, for any other network or preprocessing
    #[arg(long, conflicts_with = "task")]
    card: Option<PathBuf>,
    /// Bits per weight: 6, 8, 16 or 32
    #[arg(long, default_value = "32", value_parser = models::parse_bits)]
    bits: Precision,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    ensure!(!arguments.out.exists(), "{} exists already; remove it or choose another name", arguments.out.display());
    let arrays = files::parse(&arguments.checkpoint, |bytes| limn_model::read_checkpoint(bytes, usize::MAX))?;
    let card = match &arguments.card {
        Some(path) => files::read_toml(path)?,
        None => Card::of_checkpoint(&arrays, arguments.task.as_deref().unwrap_or_default())
            .with_context(|| files::named(&arguments.checkpoint))?,
    };
    let file = ModelFile { card, arrays }.checked().with_context(|| files::named(&arguments.checkpoint))?;
    files::write(&arguments.out, &file.to_bytes(arguments.bits))?;
    println!("Wrote {}", arguments.out.display());
    Ok(())
}
