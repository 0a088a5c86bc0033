//! Finds each mask's case: by name, by the UIDs that it refers to, or by its grid.

use std::collections::HashMap;

use super::cases::Candidate;
use super::survey::Survey;
use super::{NewCase, Sorted};
use crate::names::{Name, best, split_frame};

/// What nnU-Net adds to the name of an image's first channel, and not to its mask's.
const FIRST_CHANNEL: &str = "_0000";

struct Pairing<'a> {
    candidates: &'a [Candidate],
    names: &'a [Name],
    by_stem: HashMap<&'a str, Vec<usize>>,
    /// For each candidate, whether it has turned out to be a mask.
    is_mask: Vec<bool>,
    /// For each candidate, its masks' files.
    masks: Vec<Vec<usize>>,
    unmatched: Vec<usize>,
}

pub fn pair(
    candidates: Vec<Candidate>,
    names: &[Name],
    surveys: &[Survey],
    holds_labels: &mut dyn FnMut(usize) -> bool,
) -> Sorted {
    let mut pairing = Pairing::new(&candidates, names);
    // Those that could be a mask, each with its one file.
    let flat_or_nifti = candidates.iter().enumerate().filter_map(|(index, candidate)| match candidate.files[..] {
        [file] if matches!(surveys[file], Survey::Picture | Survey::Nifti(_)) => Some((index, file)),
        _ => None,
    });
    let suspects: Vec<(usize, usize)> = flat_or_nifti.collect();
    pairing.by_name(&suspects);
    pairing.by_grid(&suspects, holds_labels);
    pairing.by_reference(surveys);

    let Pairing { is_mask, masks, mut unmatched, .. } = pairing;
    unmatched.sort_unstable();
    let mut sorted = Sorted { unmatched, ..Sorted::default() };
    for ((candidate, is_mask), mut masks) in candidates.into_iter().zip(is_mask).zip(masks) {
        masks.sort_unstable();
        masks.dedup();
        match candidate.open {
            Some(open) if !masks.is_empty() => sorted.for_open.push((open, masks)),
            None if !is_mask => sorted.cases.push(NewCase { name: candidate.path, files: candidate.files, masks }),
            _ => {}
        }
    }
    sorted
}

impl<'a> Pairing<'a> {
    fn new(candidates: &'a [Candidate], names: &'a [Name]) -> Self {
        let mut by_stem: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, Candidate { name, .. }) in candidates.iter().enumerate() {
            for stem in [Some(&name.stem[..]), name.stem.strip_suffix(FIRST_CHANNEL)].into_iter().flatten() {
                by_stem.entry(stem).or_default().push(index);
            }
        }
        let count = candidates.len();
        Self {
            candidates,
            names,
            by_stem,
            is_mask: vec![false; count],
            masks: vec![Vec::new(); count],
            unmatched: Vec::new(),
        }
    }

    /// The cases with a stem, or else those of which that stem names a frame.
    fn named(&self, stem: &str, is_case: impl Fn(usize) -> bool) -> Vec<usize> {
        let with = |stem: &str| {
            self.by_stem.get(stem).into_iter().flatten().copied().filter(|&case| is_case(case)).collect::<Vec<_>>()
        };
        Some(with(stem))
            .filter(|cases| !cases.is_empty())
            .or_else(|| split_frame(stem).map(|(stem, _)| with(stem)))
            .unwrap_or_default()
    }

    /// Of some cases, those in the folder nearest to a name, new before open. None if no one folder is nearest.
    fn nearest(&self, cases: Vec<usize>, name: &Name) -> Vec<usize> {
        let name_of = |case: usize| &self.candidates[case].name;
        let nearest = best(cases, |&case| (name_of(case).nearness(name), self.candidates[case].open.is_none()));
        let are_together = nearest.iter().all(|&case| name_of(case).nearness(name_of(nearest[0])).0);
        if are_together { nearest } else { Vec::new() }
    }

    fn by_name(&mut self, suspects: &[(usize, usize)]) {
        let hints: HashMap<usize, _> =
            suspects.iter().filter_map(|&(index, file)| Some((index, self.names[file].mask_hint()?))).collect();
        // A file in `labels/` with no image of its name may be an image itself, and have a mask. One in `masks/` is not.
        let mut claims = Vec::new();
        for &(index, file) in suspects {
            let Some(hint) = hints.get(&index) else { continue };
            let is_case =
                |case: usize| hints.get(&case).is_none_or(|other| !other.is_certain && other.image != hint.image);
            let cases = self.named(&hint.image, is_case);
            self.is_mask[index] = hint.is_certain || !cases.is_empty();
            claims.extend(self.nearest(cases, &self.names[file]).into_iter().map(|case| (case, file)));
        }
        claims.retain(|&(case, _)| !self.is_mask[case]);
        claims.sort_unstable();
        // Another patient's mask of the same name, whose own image is missing, is not this one's second lesion.
        for rivals in claims.chunk_by(|a, b| a.0 == b.0) {
            let case = rivals[0].0;
            let files = rivals.iter().map(|&(_, file)| file);
            self.masks[case] = best(files, |&file| self.names[file].nearness(&self.candidates[case].name));
        }
    }

    fn by_grid(&mut self, suspects: &[(usize, usize)], holds_labels: &mut dyn FnMut(usize) -> bool) {
        let mut is_paired = vec![false; self.names.len()];
        self.masks.iter().flatten().for_each(|&file| is_paired[file] = true);
        let on_grid = |pairing: &Self, index: usize| {
            let Some(grid) = pairing.candidates[index].grid else { return Vec::new() };
            let shares = |&case: &usize| pairing.candidates[case].grid.is_some_and(|other| other.matches(grid));
            (0..pairing.candidates.len())
                .filter(|&case| case != index && !pairing.is_mask[case])
                .filter(shares)
                .collect()
        };
        // Scans of one patient may share a grid, so only the voxels tell which is a mask.
        let unnamed = suspects.iter().filter(|&&(index, _)| !self.is_mask[index] && self.masks[index].is_empty());
        let labelled = unnamed.filter(|&&(index, file)| !on_grid(self, index).is_empty() && holds_labels(file));
        let labelled: Vec<usize> = labelled.map(|&(index, _)| index).collect();
        labelled.iter().for_each(|&index| self.is_mask[index] = true);
        let alone: Vec<usize> = labelled.into_iter().filter(|&index| on_grid(self, index).is_empty()).collect();
        alone.into_iter().for_each(|index| self.is_mask[index] = false);

        for &(index, file) in suspects.iter().filter(|&&(index, file)| self.is_mask[index] && !is_paired[file]) {
            let cases = self.nearest(on_grid(self, index), &self.names[file]);
            // Within one folder of look-alike volumes, a grid does not say whose mask it is.
            match cases[..] {
                [case] => self.masks[case].push(file),
                _ => self.unmatched.push(file),
            }
        }
    }

    fn by_reference(&mut self, surveys: &[Survey]) {
        let mut by_uid: HashMap<&str, Vec<usize>> = HashMap::new();
        for (case, candidate) in self.candidates.iter().enumerate() {
            candidate.uids.iter().for_each(|uid| by_uid.entry(uid).or_default().push(case));
        }
        for (file, survey) in surveys.iter().enumerate() {
            let cases: Vec<usize> = match survey {
                Survey::Coco(images) => {
                    let cases = |image: &Name| self.nearest(self.named(&image.stem, |case| !self.is_mask[case]), image);
                    images.iter().flat_map(cases).collect()
                }
                Survey::Segmentation { references, frame_of_reference } if references.is_empty() => {
                    let shares = |case: &usize| self.candidates[*case].frame_of_reference == *frame_of_reference;
                    let cases: Vec<usize> = (0..self.candidates.len()).filter(shares).collect();
                    if cases.len() == 1 && !frame_of_reference.is_empty() { cases } else { Vec::new() }
                }
                Survey::Segmentation { references, .. } => {
                    references.iter().filter_map(|uid| by_uid.get(&uid[..])).flatten().copied().collect()
                }
                _ => continue,
            };
            cases.iter().for_each(|&case| self.masks[case].push(file));
            self.unmatched.extend(cases.is_empty().then_some(file));
        }
    }
}
