//! Which single-frame files are the slices of one volume, and in what order.

use std::collections::{BTreeMap, HashSet};

use dicom_dictionary_std::tags;
use limn_imaging::Size;

use super::Header;
use crate::placement::{Placement, Pose};

/// What is needed of a file to find its place among others.
pub struct Member {
    series: String,
    uid: String,
    size: Size,
    pose: Pose,
    number: f64,
    /// What tells apart volumes that share a series and a place: the acquisition, echo, time point and kind of image.
    repeat: String,
}

impl Member {
    /// `None` for a file that stands alone. Ultrasound stills do, as the probe moves freely between them.
    pub fn of(header: &Header) -> Option<Self> {
        let set = &header.set;
        let series = set.code(tags::SERIES_INSTANCE_UID);
        let repeat =
            [tags::ACQUISITION_NUMBER, tags::ECHO_NUMBERS, tags::TEMPORAL_POSITION_IDENTIFIER, tags::IMAGE_TYPE];
        if header.frames > 1 || header.modality() == "US" || series.is_empty() {
            return None;
        }
        Some(Self {
            series: series.into(),
            uid: header.uid().into(),
            size: header.size,
            pose: header.pose(0)?,
            number: set.decimal(tags::INSTANCE_NUMBER).unwrap_or(0.0),
            repeat: repeat.map(|tag| set.code(tag)).join("|"),
        })
    }

    fn belongs_with(&self, other: &Self) -> bool {
        self.series == other.series && self.size == other.size && self.pose.is_parallel_to(other.pose)
    }
}

/// Puts slices in order along their normal, in the direction that the scanner numbered them. `None` if they are not one
/// volume.
pub fn arrange<T>(slices: &mut [(Member, T)]) -> Option<Placement> {
    let normal = slices.first()?.0.pose.normal();
    if !slices.iter().all(|(slice, _)| slices[0].0.belongs_with(slice)) {
        return None;
    }
    slices.sort_by(|(a, _), (b, _)| a.pose.origin.dot(normal).total_cmp(&b.pose.origin.dot(normal)));
    if slices[0].0.number > slices[slices.len() - 1].0.number {
        slices.reverse();
    }
    Placement::new(slices.iter().map(|(slice, _)| slice.pose).collect(), 1.0)
}

/// Files by their numbers, sorted into volumes.
#[derive(Default)]
pub struct Volumes {
    /// A file that fits with no other is a volume of one.
    pub volumes: Vec<(Vec<usize>, Option<Placement>)>,
    /// Second copies of a slice.
    pub copies: Vec<usize>,
}

pub fn gather(files: Vec<(Member, usize)>) -> Volumes {
    let (mut series, mut seen, mut found) = (BTreeMap::<_, Vec<Vec<_>>>::new(), HashSet::new(), Volumes::default());
    for (member, file) in files {
        if !member.uid.is_empty() && !seen.insert((member.uid.clone(), member.pose.origin.0.map(f64::to_bits))) {
            found.copies.push(file);
            continue;
        }
        let groups = series.entry(member.series.clone()).or_default();
        match groups.iter_mut().find(|group: &&mut Vec<(Member, usize)>| group[0].0.belongs_with(&member)) {
            Some(group) => group.push((member, file)),
            None => groups.push(vec![(member, file)]),
        }
    }
    let files_of = |slices: &[(Member, usize)]| slices.iter().map(|(_, file)| *file).collect();
    for mut group in series.into_values().flatten() {
        if let Some(placement) = arrange(&mut group) {
            found.volumes.push((files_of(&group), Some(placement)));
            continue;
        }
        group.sort_by(|(a, _), (b, _)| a.repeat.cmp(&b.repeat));
        for repeat in group.chunk_by_mut(|(a, _), (b, _)| a.repeat == b.repeat) {
            match arrange(repeat) {
                Some(placement) => found.volumes.push((files_of(repeat), Some(placement))),
                None => found.volumes.extend(repeat.iter().map(|(_, file)| (vec![*file], None))),
            }
        }
    }
    found
}
