//! The cases that files would be if none were a mask.

use std::collections::HashMap;

use super::survey::{Grid, Survey};
use crate::dicom::series;
use crate::names::Name;

pub struct Candidate {
    pub path: String,
    pub name: Name,
    /// Its place among the open cases, if it is one.
    pub open: Option<usize>,
    /// Its dropped files.
    pub files: Vec<usize>,
    pub uids: Vec<String>,
    pub frame_of_reference: String,
    pub grid: Option<Grid>,
}

impl Candidate {
    fn new<'a>(path: &str, surveys: impl Iterator<Item = &'a Survey>) -> Self {
        let (path, name) = (path.into(), Name::new(path));
        let mut case = Self {
            path,
            name,
            open: None,
            files: Vec::new(),
            uids: Vec::new(),
            frame_of_reference: String::new(),
            grid: None,
        };
        for survey in surveys {
            match survey {
                Survey::Nifti(grid) => case.grid = *grid,
                Survey::Dicom { uid, frame_of_reference, grid, .. } => {
                    case.uids.push(uid.clone());
                    (case.frame_of_reference, case.grid) = (frame_of_reference.clone(), *grid);
                }
                _ => {}
            }
        }
        case
    }

    pub fn open(index: usize, path: &str, mut surveys: Vec<Survey>) -> Self {
        let mut case = Self { open: Some(index), ..Self::new(path, surveys.iter()) };
        if let Some(placement) = series::arrange(&mut take_slices(&mut surveys)) {
            case.grid = case.grid.map(|grid| Grid::new(grid.size, &placement));
        }
        case
    }
}

fn take_slices(surveys: &mut [Survey]) -> Vec<(series::Member, usize)> {
    let take = |(file, survey): (usize, &mut Survey)| match survey {
        Survey::Dicom { slice, .. } => Some((*slice.take()?, file)),
        _ => None,
    };
    surveys.iter_mut().enumerate().filter_map(take).collect()
}

/// The candidates in the order of their first files, and the files that are passed over.
pub fn gather(paths: &[String], surveys: &mut [Survey]) -> (Vec<Candidate>, Vec<(usize, String)>) {
    let slices = take_slices(surveys);
    let mut is_slice = vec![false; paths.len()];
    slices.iter().for_each(|(_, file)| is_slice[*file] = true);
    let series::Volumes { volumes: mut groups, copies } = series::gather(slices);
    let mut passed_over: Vec<_> =
        copies.into_iter().map(|file| (file, "it is a second copy of a slice".into())).collect();
    for (file, survey) in surveys.iter().enumerate().filter(|(file, _)| !is_slice[*file]) {
        match survey {
            Survey::PassedOver(reason) => passed_over.push((file, reason.clone())),
            Survey::Segmentation { .. } | Survey::Coco(_) => {}
            _ => groups.push((vec![file], None)),
        }
    }
    groups.sort_by_cached_key(|(files, _)| files.iter().min().copied());

    let folder = |file: usize| paths[file].rsplit_once('/').map_or("", |(folder, _)| folder);
    let mut series_in: HashMap<&str, usize> = HashMap::new();
    groups
        .iter()
        .filter(|(files, _)| files.len() > 1)
        .for_each(|(files, _)| *series_in.entry(folder(files[0])).or_default() += 1);
    let candidates = groups.into_iter().map(|(files, placement)| {
        let home = folder(files[0]);
        let has_own_folder = files.len() > 1 && series_in[home] == 1 && files.iter().all(|&file| folder(file) == home);
        let path = if has_own_folder && !home.trim_matches('.').is_empty() { home } else { &paths[files[0]] };
        let case = Candidate::new(path, files.iter().map(|&file| &surveys[file]));
        let grid = case.grid.map(|grid| placement.map_or(grid, |placement| Grid::new(grid.size, &placement)));
        Candidate { files, grid, ..case }
    });
    (candidates.collect(), passed_over)
}
