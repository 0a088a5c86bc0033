//! Reads a network's sizes from a checkpoint's names and shapes.

use crate::{Arrays, Error};

pub struct Shapes<'a>(pub &'a Arrays);

impl Shapes<'_> {
    /// A tensor's length along an axis, which is not zero.
    pub fn size(&self, name: &str, axis: usize) -> Result<usize, Error> {
        let shape = &self.0.get(name).ok_or_else(|| Error::MissingTensor(name.into()))?.shape;
        let size = shape.get(axis).copied().filter(|&size| size > 0);
        size.ok_or_else(|| Error::Axes { name: name.into(), found: shape.clone() })
    }

    pub fn has(&self, prefix: &str) -> bool {
        self.0.keys().any(|name| name.starts_with(prefix))
    }

    /// One more than the highest number that follows `prefix` in a name, so that a layer missing in between is noticed.
    pub fn count(&self, prefix: &str) -> usize {
        let number = |name: &String| name.strip_prefix(prefix)?.split('.').next()?.parse::<u16>().ok();
        self.0.keys().filter_map(number).max().map_or(0, |highest| usize::from(highest) + 1)
    }
}
