//! Telling a drop's images from its masks, and laying the masks on their cases.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;
use limn_formats::masks::{self, MaskFile, Target};
use limn_formats::sorting::{self, OpenCase};
use limn_formats::{DecodeError, is_picture};
use limn_imaging::{BACKGROUND, Mask, Runs};
use limn_protocol::files::{ImportedLabel, MaskSource, Masks, Named, Segment, Sorted};
use web_sys::Blob;

use crate::blobs::{self, BlobReader};
use crate::cases;

thread_local! {
    /// One COCO file serves many cases in a row.
    static LAST_READ: RefCell<Option<(String, Rc<MaskFile>)>> = const { RefCell::new(None) };
}

pub fn sort(open: &[Named], new: &[String], attachments: &[Blob]) -> Result<Sorted> {
    let open_case = |(case, file): (&Named, &Blob)| {
        let files = blobs::split(file, &case.input.parts)?.iter().map(BlobReader::new).collect();
        Ok(OpenCase { name: case.name.clone(), files })
    };
    let mut cases = open.iter().zip(attachments).map(open_case).collect::<Result<Vec<_>>>()?;
    let dropped = |(name, file): (&String, &Blob)| sorting::Named { name: name.clone(), reader: BlobReader::new(file) };
    let sorted =
        sorting::sort(&mut cases, &mut new.iter().zip(&attachments[open.len()..]).map(dropped).collect::<Vec<_>>());
    let for_new = (open.len()..).zip(&sorted.cases).map(|(place, case)| (place, case.masks.clone()));
    Ok(Sorted {
        masks: sorted.for_open.into_iter().chain(for_new).filter(|(_, files)| !files.is_empty()).collect(),
        cases: sorted.cases.into_iter().map(|case| (case.name, case.files)).collect(),
        strays: sorted.unmatched,
        passed_over: sorted.passed_over,
    })
}

pub async fn read_masks(
    case: &Named,
    frame: u32,
    sources: &[MaskSource],
    attachments: &[Blob],
    chosen: Option<Vec<usize>>,
) -> Result<Masks> {
    let mut files = Vec::new();
    for (place, (source, file)) in sources.iter().zip(&attachments[1..]).enumerate() {
        let parsed = match LAST_READ.take().filter(|(key, _)| *key == source.key) {
            Some((_, parsed)) => parsed,
            None => match MaskFile::read(&source.name, &mut BlobReader::new(file)) {
                Err(DecodeError::NotAMask { .. }) if is_picture(&blobs::head(file)?) => {
                    return Ok(Masks::Picture(place));
                }
                read => Rc::new(read?),
            },
        };
        LAST_READ.set(Some((source.key.clone(), parsed.clone())));
        files.push(parsed);
    }
    let (layout, origin) = cases::describe(&case.input, &attachments[0]).await?;
    let target = Target { name: &case.name, layout: &layout, origin: &origin, frame };
    let imported = masks::import(&files.iter().map(Rc::as_ref).collect::<Vec<_>>(), target)?;
    let all = &imported.segments;
    if imported.overlap && chosen.is_none() {
        let offer = |(place, segment): (usize, &masks::Segment)| Segment {
            name: segment.name.clone().unwrap_or_else(|| format!("Segment {}", place + 1)),
            overlaps: (0..all.len())
                .filter(|&other| other != place && meet(&segment.masks, &all[other].masks))
                .collect(),
        };
        return Ok(Masks::Overlapping(all.iter().enumerate().map(offer).collect()));
    }
    let taken: Vec<&masks::Segment> =
        chosen.map_or_else(|| all.iter().collect(), |chosen| chosen.iter().map(|&place| &all[place]).collect());
    let frames = imported.combined(|segment| taken.iter().any(|&other| std::ptr::eq(other, segment)));
    let label = |segment: &&masks::Segment| ImportedLabel {
        value: segment.value,
        name: segment.name.clone(),
        colour: segment.colour,
    };
    Ok(Masks::Read { frames: frames.iter().map(Runs::of).collect(), labels: taken.iter().map(label).collect() })
}

fn meet(first: &[Mask], second: &[Mask]) -> bool {
    first.iter().zip(second).any(|(first, second)| {
        let mut shared = first.tile_positions().filter_map(|position| first.tile(position).zip(second.tile(position)));
        shared.any(|(first, second)| first.iter().zip(second.iter()).any(|(&a, &b)| a != BACKGROUND && b != BACKGROUND))
    })
}
