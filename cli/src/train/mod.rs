mod data;
mod recipe;
mod run;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use limn_model::train::{Modality, Settings, Trainer, keep_tasks};
use limn_model::{
    Architecture, Arrays, Card, CitNetConfig, Error, LimnConfig, ModelFile, NnFormerConfig, Precision, SegtranConfig,
    TransUNetConfig, UNeXtConfig, read_checkpoint,
};

use self::recipe::{DataRecipe, Recipe};
use self::run::Run;
use crate::{data_set, files, models};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of images/ and masks/, with or without an index.csv; with --recipe, the folder that holds its data sets
    data: PathBuf,
    /// The model file to write. If a run for it was stopped, the same command resumes it
    #[arg(long)]
    out: PathBuf,
    /// A TOML file that sets the card, the data sets and how to learn
    #[arg(long, conflicts_with_all = ["architecture", "task", "labels", "modality"])]
    recipe: Option<PathBuf>,
    /// Weights to start from: a model's name (unext-skin or unext-breast for UNeXt), a model file, or timm's ImageNet MobileNetV3 or ResNet [default: the model limn,
    /// or with --architecture or --recipe, none]
    #[arg(long, value_name = "NAME-OR-FILE")]
    from: Option<String>,
    /// The network to train [default: that of --from]
    #[arg(long)]
    architecture: Option<Preset>,
    /// A name for what the model will do [default: the folder's name]
    #[arg(long)]
    task: Option<String>,
    /// Names for the masks' values 1, 2 and so on [default: as many as the masks use]
    #[arg(long, value_delimiter = ',')]
    labels: Vec<String>,
    /// How images are varied: dermoscopy, ultrasound or other [default: other]
    #[arg(long, value_parser = |name: &str| serde_json::from_value::<Modality>(name.into()))]
    modality: Option<Modality>,
    /// With 0, the starting model is only validated and stored anew [default: 2000]
    #[arg(long)]
    steps: Option<usize>,
    /// Images in a step, a multiple of 4 [default: 16]
    #[arg(long)]
    batch: Option<usize>,
    /// [default: 0]
    #[arg(long)]
    seed: Option<u64>,
    /// Bits per weight in the model file: 6, 8, 16 or 32
    #[arg(long, default_value = "8", value_parser = models::parse_bits)]
    bits: Precision,
    #[command(flatten)]
    engine: models::EngineChoice,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    Limn,
    Unext,
    UnextS,
    CitnetT,
    CitnetB,
    Transunet,
    Segtran,
    Nnformer,
}

impl Preset {
    fn architecture(self) -> Architecture {
        match self {
            Self::Limn => Architecture::Limn(LimnConfig::STANDARD),
            Self::Unext => Architecture::UNeXt(UNeXtConfig::STANDARD),
            Self::UnextS => Architecture::UNeXt(UNeXtConfig::SMALL),
            Self::CitnetT => Architecture::CitNet(CitNetConfig::TINY),
            Self::CitnetB => Architecture::CitNet(CitNetConfig::BASE),
            Self::Transunet => Architecture::TransUNet(TransUNetConfig::REDUCED),
            Self::Segtran => Architecture::Segtran(SegtranConfig::reduced()),
            Self::Nnformer => Architecture::NnFormer(NnFormerConfig::REDUCED),
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (start_card, mut start) = start(arguments)?;
    let mut recipe = match &arguments.recipe {
        Some(path) => files::read_toml(path)?,
        None => recipe_from_options(arguments, start_card.clone())?,
    };
    start_card.iter().for_each(|before| keep_tasks(&mut start, &before.tasks, &recipe.card.tasks));
    let settings = &mut recipe.settings;
    settings.steps = arguments.steps.unwrap_or(settings.steps);
    settings.batch = arguments.batch.unwrap_or(settings.batch);
    settings.seed = arguments.seed.unwrap_or(settings.seed);

    let data =
        recipe.data.iter().map(|set| data::load(&arguments.data, set, &recipe.card)).collect::<Result<Vec<_>>>()?;
    let highest = data::highest_label(&data);
    if arguments.recipe.is_none() && arguments.labels.is_empty() {
        recipe.card.labels = Card::default_labels(highest);
    }
    ensure!(highest > 0, "every mask is empty");
    ensure!(
        highest <= recipe.card.labels.len(),
        "a mask has the value {highest}, and there are only {} labels",
        recipe.card.labels.len()
    );
    for set in &data {
        println!("{}: {} images to train on, {} to validate on", set.name, set.train.len(), set.validation.len());
    }

    let run = Run::open(&arguments.out, &recipe, &data, arguments.from.as_deref())?;
    let trainer = Trainer::new(recipe.card, recipe.settings.clone(), data, &start, &arguments.engine.start()?)?;
    run.finish(trainer, &recipe.settings, arguments.bits)
}

/// The weights to start from, and their card if they have one.
fn start(arguments: &Arguments) -> Result<(Option<Card>, Arrays)> {
    if arguments.from.is_none() && (arguments.architecture.is_some() || arguments.recipe.is_some()) {
        return Ok((None, Arrays::new()));
    }
    let name = arguments.from.clone().unwrap_or_default();
    let bytes = models::find(arguments.from.as_deref(), arguments.task.as_deref())?;
    let start = match ModelFile::from_bytes(&bytes) {
        Err(Error::NoCard | Error::Container(_)) => read_checkpoint(&bytes, usize::MAX).map(|arrays| (None, arrays)),
        file => file.map(|ModelFile { card, arrays }| (Some(card), arrays)),
    };
    start.context(name)
}

fn recipe_from_options(arguments: &Arguments, start: Option<Card>) -> Result<Recipe> {
    let folder = data_set::name(&arguments.data)?;
    let task = arguments.task.clone().unwrap_or_else(|| folder.clone());
    let inherited = start.as_ref().map(|card| card.architecture.clone());
    let architecture =
        arguments.architecture.map(Preset::architecture).or(inherited).unwrap_or(Preset::Limn.architecture());
    let name = arguments.out.file_stem().unwrap_or_default().to_string_lossy();
    let mut card = Card { labels: arguments.labels.clone(), ..Card::new(&name, architecture, vec![task.clone()], 1) };
    if let Some(start) = start {
        (card.preprocessing, card.training_data, card.terms) = (start.preprocessing, start.training_data, start.terms);
        let own = |tasks: Vec<String>| tasks.into_iter().filter(|known| *known == task).collect();
        (card.single_region_tasks, card.elliptical_tasks) =
            (own(start.single_region_tasks), own(start.elliptical_tasks));
        if start.architecture == card.architecture {
            (card.volumes, card.outputs) = (start.volumes, start.outputs);
        }
    }
    card.training_data.push(folder);
    let data = DataRecipe {
        folder: ".".into(),
        task,
        modality: arguments.modality.unwrap_or_default(),
        share: 1.0,
        balance: None,
    };
    Ok(Recipe { card, settings: Settings::default(), data: vec![data] })
}
