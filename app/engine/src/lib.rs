//! Answers the page's requests with a model. The two workers differ only in the engine that they give it.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};

use limn_model::{Analysis, Engine, Model};
use limn_protocol::engine::{Loaded, Request, Subject, Timed};
use limn_protocol::{decode, failure, success};
use web_time::Instant;

/// Enough for the open image and the one before it to outlast the self-test's two.
const KEPT_ANALYSES: usize = 4;

struct Server {
    engine: Engine,
    models: HashMap<String, Model>,
    /// The most recently used comes first.
    analyses: VecDeque<(Subject, Analysis)>,
}

thread_local! {
    static SERVER: RefCell<Option<Server>> = const { RefCell::new(None) };
}

/// The page sends one request at a time. `start` is awaited for the first alone.
pub async fn answer(request: &[u8], start: impl Future<Output = Result<Engine, limn_model::Error>>) -> Vec<u8> {
    let mut server = match SERVER.take() {
        Some(server) => server,
        None => match start.await {
            Ok(engine) => Server { engine, models: HashMap::new(), analyses: VecDeque::new() },
            Err(error) => return failure(error),
        },
    };
    let answer = server.serve(request).await.unwrap_or_else(failure);
    SERVER.set(Some(server));
    answer
}

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

impl Server {
    async fn serve(&mut self, request: &[u8]) -> Outcome<Vec<u8>> {
        let started = Instant::now();
        let elapsed = || started.elapsed().as_secs_f64() * 1000.0;
        Ok(match decode(request)? {
            Request::Load { file, bytes } => {
                let model = Model::load(&bytes, &self.engine)?;
                let card = model.card();
                let loaded = Loaded {
                    input_size: card.input_size(),
                    tasks: card.tasks.clone(),
                    takes_clicks: card.takes_clicks(),
                };
                self.models.insert(file, model);
                success(&loaded)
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
                let value = self.model(&subject)?.refine(&analysis, &prompt, &previous).await?;
                self.keep(subject, analysis);
                success(&Timed { value, milliseconds: elapsed() })
            }
        })
    }

    fn model(&self, subject: &Subject) -> Outcome<&Model> {
        Ok(self.models.get(&subject.file).ok_or("the model is not loaded")?)
    }

    async fn analyse(&self, subject: &Subject) -> Outcome<Analysis> {
        Ok(self.model(subject)?.analyse(&subject.image, subject.task.as_deref()).await?)
    }

    fn keep(&mut self, subject: Subject, analysis: Analysis) {
        self.analyses.truncate(KEPT_ANALYSES - 1);
        self.analyses.push_front((subject, analysis));
    }
}
