use std::cell::Cell;

use futures::StreamExt;
use futures::channel::mpsc::{UnboundedReceiver, unbounded};
use futures::channel::oneshot;
use futures::future::{Either, select};
use futures::lock::Mutex;
use gloo::events::EventListener;
use js_sys::{Array, Uint8Array};
use leptos::prelude::{ArcRwSignal, Set};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use web_sys::{Blob, ErrorEvent, MessageEvent};

use crate::browser::explain;

#[wasm_bindgen]
extern "C" {
    /// From `start.js`, which has the first two running already.
    #[wasm_bindgen(catch, js_name = takeWorker)]
    fn take_worker(module: &str) -> Result<web_sys::Worker, JsValue>;
}

/// Why a request that was interrupted has no answer.
pub const STOPPED: &str = "it was stopped";

/// A wasm module on a thread of its own, which answers one request at a time. If it crashes, that request fails and
/// the next one starts it afresh.
pub struct Worker {
    module: &'static str,
    thread: Mutex<Option<Thread>>,
    /// How far the request that is under way has come, from 0 to 1, if the module says.
    pub progress: ArcRwSignal<f32>,
    /// Ends the request that is under way.
    interruption: Cell<Option<oneshot::Sender<()>>>,
}

struct Thread {
    worker: web_sys::Worker,
    replies: UnboundedReceiver<Result<Array, String>>,
    _listeners: [EventListener; 2],
}

impl Worker {
    /// Begins to load the module at once.
    pub fn new(module: &'static str) -> Self {
        let worker = Self::on_demand(module);
        worker.restart();
        worker
    }

    /// Loads the module only when it is first asked.
    pub fn on_demand(module: &'static str) -> Self {
        Self { module, thread: Mutex::new(None), progress: ArcRwSignal::default(), interruption: Cell::default() }
    }

    /// Gives back the module's memory, which never shrinks while it runs, unless a request is under way.
    pub fn restart(&self) {
        if let Some(mut thread) = self.thread.try_lock() {
            *thread = Thread::start(self).ok();
        }
    }

    /// Stops the module in the middle of its work, as a crash would.
    pub fn interrupt(&self) {
        self.interruption.take();
    }

    pub async fn ask<T: DeserializeOwned>(&self, request: &impl Serialize) -> Result<T, String> {
        Ok(self.ask_with::<T, JsValue>(request, &[]).await?.0)
    }

    /// As [`Worker::ask`], with attachments both ways.
    pub async fn ask_with<T: DeserializeOwned, Attachment: JsCast>(
        &self,
        request: &impl Serialize,
        attachments: &[Blob],
    ) -> Result<(T, Vec<Attachment>), String> {
        let mut slot = self.thread.lock().await;
        let mut thread = slot.take().map_or_else(|| Thread::start(self), Ok)?;
        let bytes = Uint8Array::from(&limn_protocol::encode(request)[..]);
        let message = Array::of2(&bytes, &attachments.iter().collect::<Array>());
        thread.worker.post_message_with_transfer(&message, &Array::of1(&bytes.buffer())).map_err(explain)?;
        let (sender, interrupted) = oneshot::channel();
        self.interruption.set(Some(sender));
        let Either::Left((reply, _)) = select(thread.replies.next(), interrupted).await else {
            return Err(STOPPED.into());
        };
        let reply = reply.expect("a thread's listeners live as long as it does")?;
        *slot = Some(thread);
        let answer: Result<T, String> = limn_protocol::decode(&reply.shift().unchecked_into::<Uint8Array>().to_vec())?;
        Ok((answer?, reply.iter().map(JsCast::unchecked_into).collect()))
    }
}

impl Thread {
    fn start(Worker { module, progress, .. }: &Worker) -> Result<Self, String> {
        let worker = take_worker(module).map_err(explain)?;
        let (sender, replies) = unbounded();
        let listeners = ["message", "error"].map(|kind| {
            let (sender, progress) = (sender.clone(), progress.clone());
            EventListener::new(&worker, kind, move |event| {
                let reply = match (event.dyn_ref::<MessageEvent>(), event.dyn_ref::<ErrorEvent>()) {
                    (Some(message), _) if let Some(share) = message.data().as_f64() => {
                        return progress.set(share as f32);
                    }
                    (Some(message), _) => Ok(message.data().unchecked_into()),
                    (_, Some(error)) => Err(format!("a part of the page stopped ({})", error.message())),
                    _ => Err("a part of the page could not be loaded; check the connection".into()),
                };
                sender.unbounded_send(reply).expect("a thread's listeners die with it");
            })
        });
        Ok(Self { worker, replies, _listeners: listeners })
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}
