//! Drives a trainer to its last step: shows progress, keeps the best model, and saves enough to resume.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use limn_model::train::{DataSet, Settings, Trainer};
use limn_model::{ModelFile, Precision};
use serde::{Deserialize, Serialize};

use super::recipe::Recipe;
use crate::{files, progress};

const VALIDATIONS: usize = 10;
const SAVE_EVERY: Duration = Duration::from_secs(120);
/// Steps between looks at the loss, each of which makes a GPU wait.
const STRIDE: usize = 10;

/// Kept in `OUT.run/`, beside the trainer's state, until the run ends.
#[derive(Deserialize, Serialize)]
struct Record {
    /// What must be the same for a run to be resumed.
    identity: String,
    /// The step and the score of the model in `OUT`.
    best: Option<(usize, f64)>,
}

pub struct Run {
    out: PathBuf,
    folder: PathBuf,
    record: Record,
}

impl Run {
    pub fn open(out: &Path, recipe: &Recipe, data: &[DataSet], from: Option<&str>) -> Result<Self> {
        let sizes: Vec<_> = data.iter().map(|set| (&set.name, set.train.len(), set.validation.len())).collect();
        let identity = serde_json::to_string(&(recipe, sizes, from))?;
        let mut run =
            Self { out: out.into(), folder: out.with_added_extension("run"), record: Record { identity, best: None } };
        if run.record_path().exists() {
            let saved: Record = files::parse(&run.record_path(), |bytes| serde_json::from_slice(bytes))?;
            ensure!(
                saved.identity == run.record.identity,
                "{} holds a stopped run with other settings or data; repeat its command, or remove it",
                run.folder.display()
            );
            run.record = saved;
        } else {
            ensure!(!out.exists(), "{} exists already; remove it or choose another name", out.display());
        }
        Ok(run)
    }

    fn record_path(&self) -> PathBuf {
        self.folder.join("run.json")
    }

    fn save_record(&self) -> Result<()> {
        files::write(&self.record_path(), &serde_json::to_vec(&self.record)?)
    }

    pub fn finish(mut self, mut trainer: Trainer, settings: &Settings, precision: Precision) -> Result<()> {
        self.save_record()?;
        let state = self.folder.join("state.safetensors");
        if state.exists() {
            files::parse(&state, |bytes| trainer.restore(bytes))?;
            println!("Resuming at step {}", trainer.step());
        }
        let bar = progress::bar(settings.steps).with_position(trainer.step() as u64);
        let interval = settings.steps.div_ceil(VALIDATIONS);
        let (mut saved, mut busy, mut images) = (Instant::now(), Duration::ZERO, 0);
        while trainer.step() < settings.steps {
            let next_check = (trainer.step() + 1).next_multiple_of(interval).min(settings.steps);
            let (count, started) = (STRIDE.min(next_check - trainer.step()), Instant::now());
            let loss = trainer.advance(count).with_context(|| format!("at step {}", trainer.step()))?;
            (busy, images) = (busy + started.elapsed(), images + count * settings.batch);
            let pace = format!("loss {loss:.3}, {:.0} images/s", images as f64 / busy.as_secs_f64());
            bar.set_message(format!("· {pace}"));
            bar.inc(count as u64);

            let checking = trainer.step() == next_check;
            if checking {
                let scores = self.keep_if_best(&trainer, precision)?;
                bar.suspend(|| println!("step {}: {pace}; {scores}", trainer.step()));
                (busy, images) = (Duration::ZERO, 0);
            }
            if checking || saved.elapsed() > SAVE_EVERY {
                files::write(&state, &trainer.save()?)?;
                saved = Instant::now();
            }
        }
        bar.finish_and_clear();
        if self.record.best.is_none() {
            println!("{}", self.keep_if_best(&trainer, precision)?);
        }
        let (step, score) = self.record.best.context("the run has no model")?;
        let mut best = files::parse(&self.out, ModelFile::from_bytes)?;
        trainer.complete(&mut best)?;
        files::write(&self.out, &best.to_bytes(precision))?;
        println!("Wrote {}: the model of step {step}, which scored {score:.4}", self.out.display());
        std::fs::remove_dir_all(&self.folder).with_context(|| files::named(&self.folder))
    }

    /// Validates the model as it would be stored, and returns its scores in words.
    fn keep_if_best(&mut self, trainer: &Trainer, precision: Precision) -> Result<String> {
        let bytes = trainer.model()?.to_bytes(precision);
        let mut stored = ModelFile::from_bytes(&bytes)?;
        let validation = trainer.validate(&stored)?;
        if self.record.best.is_none_or(|(_, best)| validation.score >= best) {
            stored.card.doubtful_below = validation.doubtful_below;
            files::write(&self.out, &ModelFile::replace_card(&bytes, &stored.card)?)?;
            self.record.best = Some((trainer.step(), validation.score));
            self.save_record()?;
        }
        let by_click = |dice: &[f64]| dice.iter().map(|dice| format!("{dice:.3}")).collect::<Vec<_>>().join(" → ");
        let sets: Vec<String> =
            validation.dice.iter().map(|(name, dice)| format!("{name} {}", by_click(dice))).collect();
        Ok(format!("val {:.4} ({})", validation.score, sets.join(", ")))
    }
}
