//! Where a careful user would click to correct a mask. Scoring and training both stand in for that user.

use crate::{BACKGROUND, ImagePoint, Mask, Side, Size, depth_inside};

/// How deep each pixel lies in what a mask misses, and in what it wrongly covers.
pub struct Errors {
    size: Size,
    missed: Vec<f32>,
    excess: Vec<f32>,
}

impl Errors {
    pub fn between(truth: &Mask, mask: &Mask) -> Self {
        let (size, truth, mask) = (truth.size(), truth.to_labels(), mask.to_labels());
        let only_in = |first: &[u8], second: &[u8]| {
            let pixels = first.iter().zip(second).map(|(&first, &second)| first != BACKGROUND && second == BACKGROUND);
            depth_inside(size, &pixels.collect::<Vec<_>>())
        };
        Self { size, missed: only_in(&truth, &mask), excess: only_in(&mask, &truth) }
    }

    /// The centre of the largest error, and the side that it belongs on. Each depth is first multiplied by `weight()`,
    /// which can make the aim less than perfect.
    pub fn deepest(&self, mut weight: impl FnMut() -> f32) -> Option<(Side, ImagePoint)> {
        let (mut deepest, mut found) = (0.0, None);
        for (side, depths) in [(Side::Include, &self.missed), (Side::Exclude, &self.excess)] {
            for (at, depth) in (0..).zip(depths).filter(|&(_, &depth)| depth > 0.0) {
                let depth = depth * weight();
                if depth > deepest {
                    (deepest, found) =
                        (depth, Some((side, ImagePoint::centre_of(at % self.size.width, at / self.size.width))));
                }
            }
        }
        found
    }

    /// Whether `point` is an error that belongs on `side`.
    pub fn holds(&self, side: Side, point: ImagePoint) -> bool {
        let depths = if side == Side::Include { &self.missed } else { &self.excess };
        self.size.pixel_at(point).is_some_and(|(x, y)| depths[(y * self.size.width + x) as usize] > 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_click_lands_in_the_middle_of_the_larger_error() {
        let square = |left: u32, side: u32| {
            Mask::from_fn(Size::new(40, 20), |x, y| ((left..left + side).contains(&x) && y < side).into())
        };
        let (small, large) = (square(0, 5), square(20, 11));
        assert_eq!(
            Errors::between(&small, &large).deepest(|| 1.0),
            Some((Side::Exclude, ImagePoint::centre_of(25, 5)))
        );
        assert_eq!(
            Errors::between(&large, &small).deepest(|| 1.0),
            Some((Side::Include, ImagePoint::centre_of(25, 5)))
        );
        assert_eq!(Errors::between(&small, &small).deepest(|| 1.0), None);
    }
}
