//! Outlines the cases that are not open, nearest first, on as many cores as are worth it.

use std::rc::Rc;

use gloo::timers::future::TimeoutFuture;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::app::{App, Sheet};
use crate::case::Case;
use crate::engines::Cpu;
use crate::outlining::Intent;
use crate::worker::Worker;

/// Each holds a model and a decoded photograph, so more would cost more memory than they save time.
const MOST_LANES: usize = 4;
/// Starting a lane takes about as long as outlining this many small images.
const CASES_FOR_A_LANE: usize = 6;

/// Workers that live for one long list. The first lane has none of its own, and shares the open case's.
pub struct Lane {
    pub photos: Rc<Worker>,
    pub engine: Cpu,
}

impl App {
    pub fn survey(self) {
        let is_queued = |case: &&Case| case.work.read_value().queued;
        let worthwhile = 1 + self.cases.read_untracked().iter().filter(is_queued).count() / CASES_FOR_A_LANE;
        let cores = (window().navigator().hardware_concurrency() as usize).clamp(1, MOST_LANES);
        let running = self.services.read_value().lanes;
        for place in running..worthwhile.min(cores) {
            self.services.write_value().lanes += 1;
            spawn_local(self.run_lane(place > 0));
        }
    }

    async fn run_lane(self, has_own_workers: bool) {
        let waiting = || self.next_case(|case| case.work.read_value().queued).filter(|_| !self.paused.get_untracked());
        let mut lane = None;
        while let Some(case) = waiting() {
            // The open case comes first.
            let in_use = || {
                self.is_busy()
                    || self.playing.get()
                    || self.filling.read().is_some()
                    || self.sheet.get() == Some(Sheet::Contest)
            };
            if self.services.read_value().opening || untrack(in_use) {
                TimeoutFuture::new(30).await;
                continue;
            }
            if has_own_workers {
                lane.get_or_insert_with(|| Lane { photos: Rc::new(Worker::new("photos")), engine: Cpu::new() });
            }
            self.begin_outline(case, Intent::Survey, lane.as_ref()).await;
        }
        self.services.write_value().lanes -= 1;
    }
}
