//! Chooses the engine for each request. The CPU is always there; WebGPU serves a model once it has passed a trial
//! with it, and until its first fault.

mod benchmark;
mod cpu;
mod trial;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use leptos::prelude::*;
use limn_protocol::engine::{Loaded, Request, Timed};
use serde::de::DeserializeOwned;
use wasm_bindgen_futures::spawn_local;
use web_sys::Blob;

pub use self::benchmark::Timing;
pub use self::cpu::{Cpu, bring};
use crate::browser::{self, Graphics};
use crate::worker::{STOPPED, Worker};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Cpu,
    WebGpu,
}

impl Kind {
    /// As in `?engine=` and the `limn:mask` mark.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::WebGpu => "webgpu",
        }
    }
}

pub type Pending<T> = Shared<LocalBoxFuture<'static, T>>;

#[derive(Clone)]
pub struct Model {
    /// The name that it is loaded under.
    file: String,
    loaded: Loaded,
    /// To give it to a further engine.
    bytes: Blob,
    is_light: bool,
}

/// A model, and whether WebGPU may serve it.
type Started = (Model, Pending<bool>);

/// Loads a model into an engine.
async fn give(engine: &Worker, file: &str, bytes: &Blob) -> Result<Option<Loaded>, String> {
    Ok(engine.ask_with::<_, Blob>(&Request::Load { file: file.into() }, std::slice::from_ref(bytes)).await?.0)
}

enum Gpu {
    Untried,
    Running(Rc<Worker>),
    GivenUp,
}

const GPU_MODULE: &str = "engine-webgpu";

pub struct Engines {
    forced: Option<Kind>,
    cpu: Cpu,
    gpu: RefCell<Gpu>,
    models: RefCell<HashMap<String, Pending<Result<Started, String>>>>,
    /// The files of the models that the user brought.
    offered: RefCell<HashMap<String, Blob>>,
    /// How many models are on their way.
    loading: RwSignal<usize>,
    /// Whether WebGPU is in use, and if not, why.
    pub report: RwSignal<String>,
}

impl Engines {
    pub fn new(forced: Option<Kind>) -> Rc<Self> {
        let (gpu, report) = if forced == Some(Kind::Cpu) {
            (Gpu::GivenUp, "turned off by the address")
        } else {
            (Gpu::Untried, "not yet tried")
        };
        Rc::new(Self {
            forced,
            cpu: Cpu::new(),
            gpu: RefCell::new(gpu),
            models: RefCell::default(),
            offered: RefCell::default(),
            loading: RwSignal::new(0),
            report: RwSignal::new(report.into()),
        })
    }

    pub fn is_loading(&self) -> bool {
        self.loading.get() > 0
    }

    /// How much of a model has arrived, from 0 to 1, while one is on its way.
    pub fn progress(&self) -> Option<f32> {
        self.is_loading().then(|| self.cpu.downloaded())
    }

    pub async fn load(self: &Rc<Self>, file: &str) -> Result<Loaded, String> {
        Ok(self.model(file).await?.0.loaded)
    }

    /// Runs an `Analyse` or a `Refine` of the model in `file`.
    pub async fn run<T: DeserializeOwned>(
        self: &Rc<Self>,
        file: &str,
        request: &Request,
    ) -> Result<(Timed<T>, Kind), String> {
        self.run_on(None, file, request, &[]).await
    }

    /// As [`Engines::run`], with `spare` in place of the usual CPU engine.
    pub async fn run_on<T: DeserializeOwned>(
        self: &Rc<Self>,
        spare: Option<&Cpu>,
        file: &str,
        request: &Request,
        attachments: &[Blob],
    ) -> Result<(Timed<T>, Kind), String> {
        let (model, trial) = self.model(file).await?;
        let passed = if self.forced == Some(Kind::WebGpu) { trial.await } else { trial.peek() == Some(&true) };
        if let Some(gpu) = self.running_gpu().filter(|_| passed) {
            match gpu.ask_with::<_, Blob>(request, attachments).await {
                Ok((answer, _)) => return Ok((answer, Kind::WebGpu)),
                Err(fault) => self.give_up_gpu(format!("stopped after a fault: {fault}")),
            }
        }
        Ok((spare.unwrap_or(&self.cpu).ask(&model, request, attachments).await?, Kind::Cpu))
    }

    /// Frees the CPU engine of the run that it is on. WebGPU's is left to finish, since it takes long to start afresh.
    pub fn interrupt(&self) {
        self.cpu.interrupt();
    }

    /// Makes a model known that is not to be downloaded.
    pub fn offer(&self, file: &str, bytes: Blob) {
        self.offered.borrow_mut().insert(file.into(), bytes);
    }

    pub fn offered_bytes(&self, file: &str) -> Option<f64> {
        self.offered.borrow().get(file).map(Blob::size)
    }

    pub fn withdraw(&self, file: &str) {
        self.offered.borrow_mut().remove(file);
        self.models.borrow_mut().remove(file);
        self.cpu.shrink();
    }

    async fn model(self: &Rc<Self>, file: &str) -> Result<Started, String> {
        let start = || self.clone().start_model(file.into()).boxed_local().shared();
        let pending = self.models.borrow_mut().entry(file.into()).or_insert_with(start).clone();
        // A failure is forgotten, so that the next try downloads again.
        pending.await.inspect_err(|_| drop(self.models.borrow_mut().remove(file)))
    }

    async fn start_model(self: Rc<Self>, file: String) -> Result<Started, String> {
        let own = self.offered.borrow().get(&file).cloned();
        *self.loading.write() += 1;
        let model = self.cpu.load(file, own).await;
        *self.loading.write() -= 1;
        let trial = self.try_gpu(model.clone()?).boxed_local().shared();
        spawn_local(trial.clone().map(drop));
        Ok((model?, trial))
    }

    async fn try_gpu(self: Rc<Self>, model: Model) -> bool {
        let forced = self.forced == Some(Kind::WebGpu);
        let untried = || matches!(*self.gpu.borrow(), Gpu::Untried);
        if untried() {
            // Asking first saves downloading the large module where it could not win.
            match browser::graphics().await {
                Graphics::None => self.give_up_gpu("not offered by this browser".into()),
                Graphics::Software if !forced => self.give_up_gpu("only emulated here, and so slower".into()),
                _ if untried() => *self.gpu.borrow_mut() = Gpu::Running(Rc::new(Worker::new(GPU_MODULE))),
                _ => {}
            }
        }
        let Some(gpu) = self.running_gpu() else { return false };
        let has_passed = |started: &Pending<Result<Started, String>>| matches!(started.peek(), Some(Ok((_, trial))) if trial.peek() == Some(&true));
        self.report.set("being tested".into());
        match trial::run(&self.cpu, &gpu, &model).await {
            Ok(faster) if (faster || forced) && self.running_gpu().is_some() => {
                self.report.set("in use".into());
                return true;
            }
            Err(fault) if fault != STOPPED => self.give_up_gpu(format!("failed its self-test: {fault}")),
            _ if self.models.borrow().values().any(has_passed) => {
                self.report.set("in use, except for models that the CPU runs faster".into());
            }
            // It may yet win with a larger model.
            _ if self.running_gpu().is_some() => {
                self.gpu.replace(Gpu::Untried);
                self.report.set("slower than the CPU here".into());
            }
            _ => {}
        }
        false
    }

    fn running_gpu(&self) -> Option<Rc<Worker>> {
        if let Gpu::Running(worker) = &*self.gpu.borrow() { Some(worker.clone()) } else { None }
    }

    fn give_up_gpu(&self, reason: String) {
        self.gpu.replace(Gpu::GivenUp);
        self.report.set(reason);
    }
}
