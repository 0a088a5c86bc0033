//! A document as JSON, for the browser's storage and for project files. `docs/storage.md` describes it.

use std::collections::BTreeMap;
use std::sync::Arc;

use limn_imaging::{BACKGROUND, Finding, ImagePoint, Mask, Rect, Runs, Spacing};
use serde::{Deserialize, Serialize};

use super::{Cut, Details, Document, LabelStyle, Origin, Source};
use crate::smart::Pins;

/// Version 2 adds [`Additions`]. A document that needs none of them is still written as version 1.
const VERSION: u32 = 2;
/// More than any file that opens has, and few enough to be no burden.
const MOST_FRAMES: u32 = 100_000;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    labels: Vec<LabelStyle>,
    source: Option<Source>,
    edited: bool,
    accepted: bool,
    /// The first frame's.
    mask: Runs,
    pins: Runs,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    more: Option<Additions>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Additions {
    imported: bool,
    scan_area: Option<Rect>,
    spacing: Option<Spacing>,
    rulers: Vec<(Cut, [ImagePoint; 2])>,
    reference: Option<Frames>,
    stack: Option<Stack>,
}

/// The masks that are not empty, by frame.
type Frames = BTreeMap<u32, Runs>;

#[derive(PartialEq, Serialize, Deserialize)]
struct Stack {
    frames: u32,
    /// From the second frame on.
    masks: Frames,
    origins: Vec<(Cut, Origin)>,
    findings: Vec<(Cut, Finding)>,
    /// But for the first frame's.
    pins: Vec<(Cut, Runs)>,
}

/// Each frame's runs as they were last written, so that saving a long loop again reads only the masks that changed.
#[derive(Default)]
pub struct Packed {
    own: Remembered,
    reference: Remembered,
}

type Remembered = BTreeMap<u32, (Mask, Runs)>;

fn pack(masks: &[Mask], first: usize, last: &mut Remembered) -> Frames {
    let mut runs = |frame: u32, mask: &Mask| {
        let kept = last.remove(&frame).filter(|(other, _)| other == mask);
        let (_, runs) = last.entry(frame).or_insert(kept.unwrap_or_else(|| (mask.clone(), Runs::of(mask))));
        runs.clone()
    };
    (0..).zip(masks).skip(first).filter(|(_, mask)| !mask.is_empty()).map(|(at, mask)| (at, runs(at, mask))).collect()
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
        self.to_json_again(&mut Packed::default())
    }

    pub(crate) fn to_json_again(&self, packed: &mut Packed) -> String {
        let Details {
            labels, source, imported, edited, accepted, origins, mut pins, scan_area, spacing, rulers, ..
        } = self.details.clone();
        let first_pins = pins.remove(&Cut::FIRST_FRAME).unwrap_or_else(|| Pins::new(self.frames[0].size()));
        let stack = (self.frames.len() > 1).then(|| Stack {
            frames: self.frames.len() as u32,
            masks: pack(&self.frames, 1, &mut packed.own),
            origins: origins.iter().map(|(&cut, &origin)| (cut, origin)).collect(),
            findings: self.details.findings.iter().map(|(&cut, &finding)| (cut, finding)).collect(),
            pins: pins.iter().map(|(&cut, pins)| (cut, Runs::of(&pins.0))).collect(),
        });
        let reference = self.details.reference.as_ref().map(|masks| pack(masks, 0, &mut packed.reference));
        let more = Some(Additions { imported, scan_area, spacing, rulers, reference, stack });
        let more = more.filter(|more| *more != Additions::default());
        let (version, mask) = (if more.is_some() { VERSION } else { 1 }, Runs::of(&self.frames[0]));
        let stored = Stored { version, labels, source, edited, accepted, mask, pins: Runs::of(&first_pins.0), more };
        serde_json::to_string(&stored).expect("a document is plain data")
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
        serde_json::from_str::<Stored>(json)
            .map_err(damaged)?
            .unpack()
            .map_err(|fault| StoredError::Damaged(fault.into()))
    }
}

impl Stored {
    fn unpack(self) -> Result<Document, &'static str> {
        let Self { labels, source, edited, accepted, mask, pins, more, .. } = self;
        let Additions { imported, scan_area, spacing, rulers, reference, stack } = more.unwrap_or_default();
        let origin = if edited || imported { Some(Origin::Hand) } else { source.as_ref().map(|_| Origin::Model) };
        let origins = origin.map(|origin| (Cut::FIRST_FRAME, origin)).into_iter().collect();
        let findings = source.iter().map(|source| (Cut::FIRST_FRAME, source.finding)).collect();
        let mut stack = stack.unwrap_or(Stack { frames: 1, masks: Frames::new(), origins, findings, pins: Vec::new() });
        let size = mask.size;
        stack.masks.insert(0, mask);
        stack.pins.push((Cut::FIRST_FRAME, pins));

        let check = |holds: bool, fault: &'static str| holds.then_some(()).ok_or(fault);
        let pixels = u64::from(size.width) * u64::from(size.height);
        check((1..1 << 30).contains(&pixels) && (1..=MOST_FRAMES).contains(&stack.frames), "its size is impossible")?;
        let fits = |(&frame, runs): (&u32, &Runs)| frame < stack.frames && runs.size == size && runs.are_valid();
        check(stack.masks.iter().chain(reference.iter().flatten()).all(fits), "it runs off the image")?;
        check(stack.pins.iter().all(|(_, pins)| Pins::can_be(pins)), "its pins do not fit it")?;
        check(scan_area.is_none_or(|area| area.within(size) == Some(area)), "its scan area is off the image")?;
        check(spacing.is_none_or(|Spacing { x, y }| Spacing::new(x, y).is_some()), "its scale is impossible")?;
        let ordered = labels.is_sorted_by(|a, b| a.value < b.value);
        check(ordered && labels.first().is_some_and(|first| first.value != BACKGROUND), "its labels are out of order")?;
        let known = |value| labels.iter().any(|label| label.value == value);
        let mut runs = stack.masks.values().flat_map(|mask| &mask.runs);
        check(runs.all(|run| known(run.label)), "it uses a label that it does not list")?;

        let empty = Mask::empty(size);
        let masks = |packed: &Frames| {
            (0..stack.frames).map(|frame| packed.get(&frame).map_or_else(|| empty.clone(), Runs::to_mask)).collect()
        };
        let pins = stack.pins.iter().filter(|(_, pins)| !pins.runs.is_empty());
        let details = Details {
            labels,
            source,
            imported,
            edited,
            accepted,
            origins: Arc::new(stack.origins.into_iter().collect()),
            findings: Arc::new(stack.findings.into_iter().collect()),
            pins: pins.map(|(cut, pins)| (*cut, Pins(pins.to_mask()))).collect(),
            correction: None,
            scan_area,
            spacing,
            rulers,
            reference: reference.as_ref().map(masks).map(Arc::new),
        };
        Ok(Document::from_parts(masks(&stack.masks), details))
    }
}
