//! How well a mask matches the truth.

use crate::{BACKGROUND, Label, Mask};

/// An outline with an IoU below this needs redrawing rather than correcting (the ISIC 2018 challenge's threshold).
pub const FAILURE_IOU: f64 = 0.65;

/// Pixel counts of a true and a predicted mask. A pixel is shared where both give it the same label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overlap {
    pub truth: usize,
    pub predicted: usize,
    pub shared: usize,
}

impl Overlap {
    pub fn between(truth: &Mask, predicted: &Mask) -> Self {
        assert_eq!(truth.size(), predicted.size(), "masks of one image have one size");
        let both = truth.tile_positions().filter_map(|position| truth.tile(position).zip(predicted.tile(position)));
        let shared = both.map(|(a, b)| a.iter().zip(b.iter()).filter(|&(a, b)| a == b && *a != BACKGROUND).count());
        Self { truth: truth.area(), predicted: predicted.area(), shared: shared.sum() }
    }

    /// Of a mask for each frame.
    pub fn between_stacks(truth: &[Mask], predicted: &[Mask]) -> Self {
        let add = |sum: Self, one: Self| Self {
            truth: sum.truth + one.truth,
            predicted: sum.predicted + one.predicted,
            shared: sum.shared + one.shared,
        };
        truth.iter().zip(predicted).map(|(truth, predicted)| Self::between(truth, predicted)).fold(Self::default(), add)
    }

    /// Of the labels that `counts`, in two lists of them.
    pub fn among(truth: &[Label], predicted: &[Label], counts: impl Fn(Label) -> bool) -> Self {
        let count = |labels: &[Label]| labels.iter().filter(|&&label| counts(label)).count();
        let shared = truth.iter().zip(predicted).filter(|&(a, b)| a == b && counts(*a)).count();
        Self { truth: count(truth), predicted: count(predicted), shared }
    }

    /// 1 where both masks are empty, and 0 where only one is.
    pub fn dice(self) -> f64 {
        ratio(2 * self.shared, self.truth + self.predicted)
    }

    pub fn iou(self) -> f64 {
        ratio(self.shared, self.truth + self.predicted - self.shared)
    }
}

fn ratio(part: usize, whole: usize) -> f64 {
    if whole == 0 { 1.0 } else { part as f64 / whole as f64 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Size;

    fn overlap(truth: [u8; 4], predicted: [u8; 4]) -> Overlap {
        let [truth, predicted] = [truth, predicted].map(|labels| Mask::from_labels(Size::square(2), &labels).unwrap());
        Overlap::between(&truth, &predicted)
    }

    #[test]
    fn each_pairing_of_empty_and_not_has_its_score() {
        assert_eq!(overlap([0; 4], [0; 4]).dice(), 1.0);
        assert_eq!(overlap([0; 4], [1, 0, 0, 0]).dice(), 0.0, "a false alarm");
        assert_eq!(overlap([1, 0, 0, 0], [0; 4]).dice(), 0.0, "a miss");
        let half = overlap([1, 1, 0, 0], [0, 1, 1, 0]);
        assert_eq!((half.dice(), half.iou()), (0.5, 1.0 / 3.0));
    }
}
