//! Times a model on each engine that this device has.

use std::rc::Rc;

use limn_imaging::{ImagePoint, Logits, Prompt, Side, Size, Stroke, Suggestion};
use limn_protocol::engine::{Request, Subject, Timed};
use serde::de::DeserializeOwned;

use super::{Cpu, Engines, GPU_MODULE, Model, trial};
use crate::browser;
use crate::worker::Worker;

const MOST_RUNS: usize = 21;
/// A slow engine is given fewer runs.
const PATIENCE_MILLISECONDS: f64 = 3000.0;

/// Medians in milliseconds, with the read-back.
pub struct Timing {
    pub outline: f64,
    pub click: Option<f64>,
}

impl Engines {
    /// A browser optimises a module's code only once it has run, which makes the first mask several times slower.
    pub async fn warm_up(self: &Rc<Self>, file: &str) -> Result<(), String> {
        let (model, _) = self.model(file).await?;
        // Another model might keep the first image waiting for longer than this saves.
        if model.is_light {
            self.cpu
                .ask::<Timed<Suggestion>>(&model, &Request::Analyse { subject: probe(&model), keep: false }, &[])
                .await?;
        }
        Ok(())
    }

    /// Each engine's name with its timing, or with why there is none.
    pub async fn benchmark(self: &Rc<Self>, file: &str) -> Result<Vec<(String, Result<Timing, String>)>, String> {
        let (model, trial) = self.model(file).await?;
        trial.await;
        let mut timings = vec![("CPU, one core".into(), time(Engine::Cpu(&self.cpu), &model).await)];
        let Some(adapter) = browser::adapter_name().await else { return Ok(timings) };
        // WebGPU is timed even where it lost its trial for being slow, but never where it is wrong.
        let gpu = self.running_gpu().unwrap_or_else(|| Rc::new(Worker::new(GPU_MODULE)));
        let timing = async {
            trial::run(&self.cpu, &gpu, &model).await?;
            time(Engine::WebGpu(&gpu), &model).await
        };
        timings.push((format!("WebGPU ({adapter})"), timing.await));
        Ok(timings)
    }
}

fn centre(size: Size) -> ImagePoint {
    ImagePoint::centre_of(size.width / 2, size.height / 2)
}

fn probe(Model { file, loaded, .. }: &Model) -> Subject {
    let image = trial::spot(loaded.input_size, centre(loaded.input_size), [60; 3], [180; 3]);
    Subject { file: file.into(), image, task: loaded.tasks.first().cloned() }
}

#[derive(Clone, Copy)]
enum Engine<'a> {
    Cpu(&'a Cpu),
    WebGpu(&'a Worker),
}

async fn time(engine: Engine<'_>, model: &Model) -> Result<Timing, String> {
    let Model { file, loaded, .. } = model;
    if loaded.takes_volumes {
        let (outline, _) =
            median::<Vec<f32>>(engine, model, &Request::Probe { file: file.into(), second: false }).await?;
        return Ok(Timing { outline, click: None });
    }
    let (subject, size) = (probe(model), loaded.input_size);
    let (outline, found) =
        median::<Suggestion>(engine, model, &Request::Analyse { subject: subject.clone(), keep: false }).await?;
    let prompt = Prompt { size, strokes: vec![Stroke::click(Side::Include, centre(size))] };
    let click = Request::Refine { subject, prompt, previous: found.logits };
    let click = if loaded.takes_clicks { Some(median::<Logits>(engine, model, &click).await?.0) } else { None };
    Ok(Timing { outline, click })
}

/// With the answer. The first run only warms the engine up.
async fn median<T: DeserializeOwned>(engine: Engine<'_>, model: &Model, request: &Request) -> Result<(f64, T), String> {
    let ask = async || match engine {
        Engine::Cpu(cpu) => cpu.ask::<Timed<T>>(model, request, &[]).await,
        Engine::WebGpu(gpu) => gpu.ask(request).await,
    };
    let (first, mut times): (Timed<T>, Vec<f64>) = (ask().await?, Vec::new());
    while times.len() < MOST_RUNS && times.iter().sum::<f64>() < PATIENCE_MILLISECONDS {
        times.push(ask().await?.milliseconds);
    }
    times.sort_by(f64::total_cmp);
    Ok((times[times.len() / 2], first.value))
}
