//! A document as JSON, for the browser's storage and for project files. `docs/storage.md` describes it.

use limn_imaging::{BACKGROUND, Runs};
use serde::{Deserialize, Serialize};

use crate::document::Details;
use crate::smart::Pins;
use crate::{Document, LabelStyle, Source};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    labels: Vec<LabelStyle>,
    source: Option<Source>,
    edited: bool,
    accepted: bool,
    mask: Runs,
    pins: Runs,
}

#[derive(Debug, thiserror::Error)]
pub enum StoredError {
    #[error("its mask was saved by a newer release of Limn (format {0})")]
    Newer(u32),
    #[error("its saved mask is damaged ({0})")]
    Damaged(String),
}

impl Document {
    pub fn to_json(&self) -> String {
        let Details { labels, source, edited, accepted, pins, correction: _ } = self.details.clone();
        let (mask, pins) = (Runs::of(&self.mask), Runs::of(&pins.0));
        serde_json::to_string(&Stored { version: VERSION, labels, source, edited, accepted, mask, pins })
            .expect("a document is plain data")
    }

    pub fn from_json(json: &str) -> Result<Self, StoredError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let damaged = |error: serde_json::Error| StoredError::Damaged(error.to_string());
        let Versioned { version } = serde_json::from_str(json).map_err(damaged)?;
        if version > VERSION {
            return Err(StoredError::Newer(version));
        }
        let Stored { labels, source, edited, accepted, mask, pins, .. } =
            serde_json::from_str(json).map_err(damaged)?;
        let check = |holds: bool, fault: &str| holds.then_some(()).ok_or_else(|| StoredError::Damaged(fault.into()));
        let pixels = u64::from(mask.size.width) * u64::from(mask.size.height);
        check((1..1 << 30).contains(&pixels), "its size is impossible")?;
        check(mask.are_valid() && pins.are_valid(), "it runs off the image")?;
        check(pins.size == Pins::new(mask.size).0.size(), "its pins do not fit it")?;
        let ordered = labels.is_sorted_by(|a, b| a.value < b.value);
        check(ordered && labels.first().is_some_and(|first| first.value != BACKGROUND), "its labels are out of order")?;
        let known = |value| labels.iter().any(|label| label.value == value);
        check(mask.runs.iter().all(|run| known(run.label)), "it uses a label that it does not list")?;
        let details = Details { labels, source, edited, accepted, pins: Pins(pins.to_mask()), correction: None };
        Ok(Self { mask: mask.to_mask(), details })
    }
}
