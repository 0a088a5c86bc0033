//! The CPU engine's two workers.

use leptos::prelude::*;
use limn_protocol::engine::{Brought, NOT_LOADED, Question, Request};
use serde::de::DeserializeOwned;
use web_sys::Blob;

use super::{Model, give};
use crate::browser;
use crate::worker::Worker;

const FULL_MODULE: &str = "engine-full";

pub struct Cpu {
    /// Knows only the default network and UNeXt, and is small, since the first mask waits for it.
    light: Worker,
    full: Worker,
}

impl Cpu {
    pub fn new() -> Self {
        Self { light: Worker::new("engine-cpu"), full: Worker::on_demand(FULL_MODULE) }
    }

    /// Downloads the site's model of that name, unless it is given one of the user's. Those are kept from the light worker,
    /// as they may be large and its memory would never shrink again.
    pub async fn load(&self, file: String, own: Option<Blob>) -> Result<Model, String> {
        let (light, bytes) = match own {
            Some(bytes) => (None, bytes),
            None => {
                let (loaded, mut bytes) = self.light.ask_with(&Request::Load { file: file.clone() }, &[]).await?;
                self.light.progress.set(0.0);
                (loaded, bytes.remove(0))
            }
        };
        let (is_light, loaded) = match light {
            Some(loaded) => (true, loaded),
            None => (false, give(&self.full, &file, &bytes).await?.expect("the full engine declines nothing")),
        };
        Ok(Model { file, loaded, bytes, is_light })
    }

    /// How much of the latest download has arrived, from 0 to 1.
    pub fn downloaded(&self) -> f32 {
        self.light.progress.get()
    }

    /// A worker that is new, or has crashed or been stopped, is given the model first.
    pub async fn ask<T: DeserializeOwned>(
        &self,
        model: &Model,
        request: &Request,
        attachments: &[Blob],
    ) -> Result<T, String> {
        let worker = if model.is_light { &self.light } else { &self.full };
        let mut reply = worker.ask_with::<T, Blob>(request, attachments).await;
        if reply.as_ref().is_err_and(|fault| fault == NOT_LOADED) {
            give(worker, &model.file, &model.bytes).await?;
            reply = worker.ask_with(request, attachments).await;
        }
        Ok(reply?.0)
    }

    pub fn interrupt(&self) {
        self.light.interrupt();
        self.full.interrupt();
    }

    /// Gives back the memory of the models that may be large.
    pub fn shrink(&self) {
        self.full.restart();
    }
}

/// Reads a file that the user brought, in a worker that ends with it and so gives its memory back.
pub async fn bring(file: &Blob, answers: Option<Vec<Question>>) -> Result<(Brought, Option<Blob>), String> {
    let request = Request::Bring { memory: browser::memory_for_a_model(), answers };
    let (brought, mut made) = Worker::new(FULL_MODULE).ask_with(&request, std::slice::from_ref(file)).await?;
    Ok((brought, made.pop()))
}
