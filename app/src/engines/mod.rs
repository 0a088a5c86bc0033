//! Chooses the engine for each request. The CPU is always there; WebGPU serves a model once it has passed a trial
//! with it, and until its first fault.

mod benchmark;
mod trial;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use futures::future::{LocalBoxFuture, Shared};
use futures::{FutureExt, StreamExt};
use js_sys::Uint8Array;
use leptos::prelude::*;
use limn_protocol::engine::{Loaded, Request, Timed};
use serde::de::DeserializeOwned;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;

pub use self::benchmark::Timing;
use crate::browser::{self, Graphics};
use crate::catalogue;
use crate::worker::Worker;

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

type Pending<T> = Shared<LocalBoxFuture<'static, T>>;

#[derive(Clone)]
struct Model {
    loaded: Loaded,
    /// Gives it to a further engine.
    load: Rc<Request>,
    /// Whether WebGPU may serve it.
    trial: Pending<bool>,
}

enum Gpu {
    Untried,
    Running(Rc<Worker>),
    GivenUp,
}

/// A further CPU engine, for a further core.
pub struct Spare {
    worker: Worker,
    models: RefCell<HashSet<String>>,
}

impl Spare {
    pub fn new() -> Self {
        Self { worker: Worker::new(CPU_MODULE), models: RefCell::default() }
    }
}

const CPU_MODULE: &str = "engine-cpu";
const GPU_MODULE: &str = "engine-webgpu";

pub struct Engines {
    forced: Option<Kind>,
    cpu: Worker,
    gpu: RefCell<Gpu>,
    models: RefCell<HashMap<String, Pending<Result<Model, String>>>>,
    /// How much of a model has arrived, from 0 to 1, while one is on its way.
    pub progress: RwSignal<Option<f32>>,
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
            cpu: Worker::new(CPU_MODULE),
            gpu: RefCell::new(gpu),
            models: RefCell::default(),
            progress: RwSignal::new(None),
            report: RwSignal::new(report.into()),
        })
    }

    pub async fn load(self: &Rc<Self>, file: &str) -> Result<Loaded, String> {
        Ok(self.model(file).await?.loaded)
    }

    /// Runs an `Analyse` or a `Refine` of the model in `file`.
    pub async fn run<T: DeserializeOwned>(
        self: &Rc<Self>,
        file: &str,
        request: &Request,
    ) -> Result<(Timed<T>, Kind), String> {
        self.run_on(None, file, request).await
    }

    /// As [`Engines::run`], with `spare` in place of the usual CPU engine.
    pub async fn run_on<T: DeserializeOwned>(
        self: &Rc<Self>,
        spare: Option<&Spare>,
        file: &str,
        request: &Request,
    ) -> Result<(Timed<T>, Kind), String> {
        let Model { trial, load, .. } = self.model(file).await?;
        let passed = if self.forced == Some(Kind::WebGpu) { trial.await } else { trial.peek() == Some(&true) };
        if let Some(gpu) = self.running_gpu().filter(|_| passed) {
            match gpu.ask(request).await {
                Ok(answer) => return Ok((answer, Kind::WebGpu)),
                Err(fault) => self.give_up_gpu(format!("stopped after a fault: {fault}")),
            }
        }
        if let Some(Spare { worker, models }) = spare {
            // The name is only put back if all goes well, as a worker that crashed has lost its models.
            let mut loaded = models.take();
            if loaded.insert(file.into()) {
                worker.ask::<Loaded>(&*load).await?;
            }
            let answer = worker.ask(request).await?;
            models.replace(loaded);
            return Ok((answer, Kind::Cpu));
        }
        let answer = self.cpu.ask(request).await;
        // A worker that crashed has lost its models.
        Ok((answer.inspect_err(|_| self.models.borrow_mut().clear())?, Kind::Cpu))
    }

    async fn model(self: &Rc<Self>, file: &str) -> Result<Model, String> {
        let start = || self.clone().start_model(file.into()).boxed_local().shared();
        let pending = self.models.borrow_mut().entry(file.into()).or_insert_with(start).clone();
        // A failure is forgotten, so that the next try downloads again.
        pending.await.inspect_err(|_| drop(self.models.borrow_mut().remove(file)))
    }

    async fn start_model(self: Rc<Self>, file: String) -> Result<Model, String> {
        self.progress.set(Some(0.0));
        let downloaded = self.download(&file).await;
        self.progress.set(None);
        let load = Rc::new(Request::Load { file: file.clone(), bytes: downloaded? });
        let loaded: Loaded = self.cpu.ask(&*load).await?;
        let trial = self.try_gpu(file, load.clone(), loaded.clone()).boxed_local().shared();
        spawn_local(trial.clone().map(drop));
        Ok(Model { loaded, load, trial })
    }

    async fn download(&self, file: &str) -> Result<Vec<u8>, String> {
        let response = catalogue::fetch(file).await?;
        let length =
            response.headers().get("content-length").and_then(|length| length.parse().ok()).unwrap_or(f32::MAX);
        let body = response.body().ok_or("the model's file is empty")?;
        let (mut chunks, mut bytes) = (wasm_streams::ReadableStream::from_raw(body).into_stream(), Vec::new());
        while let Some(chunk) = chunks.next().await {
            bytes.extend(chunk.map_err(|_| "the model's download broke off")?.unchecked_into::<Uint8Array>().to_vec());
            self.progress.set(Some((bytes.len() as f32 / length).min(1.0)));
        }
        Ok(bytes)
    }

    async fn try_gpu(self: Rc<Self>, file: String, load: Rc<Request>, loaded: Loaded) -> bool {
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
        self.report.set("being tested".into());
        match trial::run(&self.cpu, &gpu, &file, &load, &loaded).await {
            Ok(faster) if faster || forced => self.report.set("in use".into()),
            Ok(_) => self.give_up_gpu("slower than the CPU here".into()),
            Err(fault) => self.give_up_gpu(format!("failed its self-test: {fault}")),
        }
        self.running_gpu().is_some()
    }

    fn running_gpu(&self) -> Option<Rc<Worker>> {
        if let Gpu::Running(worker) = &*self.gpu.borrow() { Some(worker.clone()) } else { None }
    }

    fn give_up_gpu(&self, reason: String) {
        self.gpu.replace(Gpu::GivenUp);
        self.report.set(reason);
    }
}
