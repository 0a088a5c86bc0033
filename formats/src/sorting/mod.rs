//! Sorts dropped files into cases, the masks for those, and the rest.

mod cases;
mod pairing;
mod survey;

use std::io::{Read, Seek};

use self::cases::Candidate;
use self::survey::Survey;
use crate::masks::volume::Volume;
use crate::names::Name;

/// A volume with no more values than this, on the grid of another, is that one's mask.
const MOST_LABELS: usize = 32;

pub struct Named<R> {
    /// A path, with `/` between its parts.
    pub name: String,
    pub reader: R,
}

pub struct OpenCase<R> {
    pub name: String,
    pub files: Vec<R>,
}

/// Files are given by their places among those dropped.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Sorted {
    /// In the order of their first files. Clips and broken images are among them.
    pub cases: Vec<NewCase>,
    /// Open cases, each with its masks.
    pub for_open: Vec<(usize, Vec<usize>)>,
    /// Masks for no case, or for any of several.
    pub unmatched: Vec<usize>,
    /// Files that are neither, each with the reason.
    pub passed_over: Vec<(usize, String)>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct NewCase {
    /// Its file's, or for a series its folder's.
    pub name: String,
    pub files: Vec<usize>,
    pub masks: Vec<usize>,
}

/// Reads little more than each file's header, and those of open cases only if there are masks to find a case for.
pub fn sort<R: Read + Seek>(open: &mut [OpenCase<R>], dropped: &mut [Named<R>]) -> Sorted {
    let mut surveys: Vec<Survey> = dropped.iter_mut().map(|file| Survey::of(&file.name, &mut file.reader)).collect();
    let paths: Vec<String> = dropped.iter().map(|file| file.name.clone()).collect();
    let names: Vec<Name> = paths.iter().map(|path| Name::new(path)).collect();
    let (mut candidates, mut passed_over) = cases::gather(&paths, &mut surveys);

    let may_be_mask = |(survey, name): (&Survey, &Name)| match survey {
        Survey::Picture => name.mask_hint().is_some(),
        survey => matches!(survey, Survey::Nifti(_) | Survey::Segmentation { .. } | Survey::Coco(_)),
    };
    let needs_headers = surveys.iter().any(|survey| matches!(survey, Survey::Nifti(_) | Survey::Segmentation { .. }));
    if surveys.iter().zip(&names).any(may_be_mask) {
        for (index, OpenCase { name, files }) in open.iter_mut().enumerate() {
            let files = files.iter_mut().filter(|_| needs_headers);
            candidates.push(Candidate::open(index, name, files.map(|file| Survey::of(name, file)).collect()));
        }
    }

    let mut holds_labels = |file: usize| Volume::read_up_to(MOST_LABELS, &mut dropped[file].reader).is_ok();
    let mut sorted = pairing::pair(candidates, &names, &surveys, &mut holds_labels);
    passed_over.sort();
    sorted.passed_over = passed_over;
    sorted
}
