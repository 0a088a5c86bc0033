//! Answers the page's requests with a model. The workers differ in the engine that they give it, and in how many
//! networks they hold the code of.

mod blobs;
#[cfg(feature = "import")]
mod bringing;
mod card;
mod download;
#[cfg(feature = "import")]
mod questions;

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::pin::Pin;

use js_sys::{Array, Uint8Array};
use limn_imaging::{Runs, VolumeSuggestion};
use limn_model::{Analysis, Engine, Error, Model, count_weights};
use limn_protocol::engine::{NOT_LOADED, Request, Subject, Timed};
use limn_protocol::{decode, failure, success};
use web_time::Instant;

pub use self::blobs::Blob;

/// Enough for the open image and the one before it to outlast the self-test's two.
const KEPT_ANALYSES: usize = 4;
/// About how many of a probe's outputs are sent back.
const PROBED_VALUES: usize = 1 << 16;
const FOR_FULL_ENGINE: &str = "that is for the full CPU engine";

struct Server {
    engine: Engine,
    models: HashMap<String, Model>,
    /// The most recently used comes first.
    analyses: VecDeque<(Subject, Analysis)>,
}

thread_local! {
    static SERVER: RefCell<Option<Server>> = const { RefCell::new(None) };
}

/// The page sends one request at a time. `start` is awaited for the first alone. Unless it is `FULL`, a worker
/// leaves out all that the light networks do not need.
pub async fn answer<const FULL: bool>(
    request: &[u8],
    attached: Option<&Blob>,
    start: impl Future<Output = Result<Engine, Error>>,
) -> Array {
    let answer = async {
        let mut server = match SERVER.take() {
            Some(server) => server,
            None => Server { engine: start.await?, models: HashMap::new(), analyses: VecDeque::new() },
        };
        let answer = server.serve::<FULL>(request, attached.ok_or("no file came with the request")).await;
        SERVER.set(Some(server));
        answer
    };
    let (bytes, file) = answer.await.unwrap_or_else(|error| (failure(error), None));
    [wasm_bindgen::JsValue::from(Uint8Array::from(&bytes[..]))].into_iter().chain(file.map(Into::into)).collect()
}

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

impl Server {
    async fn serve<const FULL: bool>(
        &mut self,
        request: &[u8],
        attached: Result<&Blob, &str>,
    ) -> Outcome<(Vec<u8>, Option<Blob>)> {
        let started = Instant::now();
        let elapsed = || started.elapsed().as_secs_f64() * 1000.0;
        let answer = match decode(request)? {
            Request::Load { file } => {
                let bytes = match attached {
                    Ok(blob) => blob.read().await?,
                    Err(_) => download::download(&file).await?,
                };
                let model = if FULL {
                    Some(Model::load(&bytes, &self.engine)?)
                } else {
                    Model::load_light(&bytes, &self.engine)?
                };
                let weights = count_weights(&bytes, usize::MAX)?;
                let loaded = model.as_ref().map(|model| card::describe(model.card(), bytes.len(), weights));
                self.models.extend(model.map(|model| (file, model)));
                return Ok((success(&loaded), attached.is_err().then(|| Blob::of(&bytes))));
            }
            Request::Analyse { subject, keep } => {
                let analysis = self.analyse(&subject).await?;
                let answer = success(&Timed { value: &analysis.suggestion, milliseconds: elapsed() });
                if keep {
                    self.keep(subject, analysis);
                }
                answer
            }
            Request::Refine { subject, prompt, previous } => {
                let kept = self.analyses.iter().position(|(other, analysis)| {
                    (&other.file, &other.image) == (&subject.file, &subject.image)
                        && subject.task.as_ref() == Some(&analysis.suggestion.task)
                });
                let analysis = match kept.and_then(|place| self.analyses.remove(place)) {
                    Some((_, analysis)) => analysis,
                    None => self.analyse(&subject).await?,
                };
                let value = self.model(&subject.file)?.refine(&analysis, &prompt, &previous).await?;
                self.keep(subject, analysis);
                success(&Timed { value, milliseconds: elapsed() })
            }
            Request::Probe { file, second } => {
                let values = self.model(&file)?.probe(second).await?;
                let sample = values.iter().step_by(values.len().div_ceil(PROBED_VALUES) | 1);
                success(&Timed { value: sample.collect::<Vec<_>>(), milliseconds: elapsed() })
            }
            request if FULL => {
                // Awaited in place, its code would stay in the light worker, as states of this function's future.
                let answer: Pin<Box<dyn Future<Output = _>>> = Box::pin(self.serve_heavy(request, attached?));
                return answer.await;
            }
            Request::AnalyseVolume { .. } | Request::Bring { .. } => failure(FOR_FULL_ENGINE),
        };
        Ok((answer, None))
    }

    async fn serve_heavy(&self, request: Request, attached: &Blob) -> Outcome<(Vec<u8>, Option<Blob>)> {
        let started = Instant::now();
        match request {
            Request::AnalyseVolume { file, layout, task } => {
                let (model, volume) = (self.model(&file)?, decode(&attached.read().await?)?);
                let value = match model.analyse_volume(&volume).await {
                    Err(fault @ Error::Engine(_)) => return Err(fault.into()),
                    Err(refusal) => Err(refusal.to_string()),
                    Ok((finding, labels)) => Ok(VolumeSuggestion {
                        task: task.unwrap_or_else(|| model.card().tasks[0].clone()),
                        finding,
                        labels: model.card().label_names(),
                        frames: labels.to_frames(&layout).iter().map(Runs::of).collect(),
                    }),
                };
                Ok((success(&Timed { value, milliseconds: started.elapsed().as_secs_f64() * 1000.0 }), None))
            }
            #[cfg(feature = "import")]
            Request::Bring { memory, answers } => {
                bringing::bring(attached, memory, answers).await.map(|(brought, file)| (success(&brought), file))
            }
            _ => Err(FOR_FULL_ENGINE.into()),
        }
    }

    fn model(&self, file: &str) -> Outcome<&Model> {
        Ok(self.models.get(file).ok_or(NOT_LOADED)?)
    }

    async fn analyse(&self, subject: &Subject) -> Outcome<Analysis> {
        Ok(self.model(&subject.file)?.analyse(&subject.image, subject.task.as_deref()).await?)
    }

    fn keep(&mut self, subject: Subject, analysis: Analysis) {
        self.analyses.truncate(KEPT_ANALYSES - 1);
        self.analyses.push_front((subject, analysis));
    }
}
