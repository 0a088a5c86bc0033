use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use serde::{Deserialize, Serialize};

use crate::{Rect, Size};

/// An upright 8-bit sRGB picture of at least one pixel.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    size: Size,
    #[serde(with = "serde_bytes")]
    rgb: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
#[error("{count} samples do not fill a picture of {size} pixels")]
pub struct SampleCountError {
    size: Size,
    count: usize,
}

impl SampleCountError {
    pub(crate) fn check(size: Size, channels: usize, count: usize) -> Result<(), Self> {
        if count > 0 && count == size.area() * channels { Ok(()) } else { Err(Self { size, count }) }
    }
}

impl Image {
    /// `rgb` holds three bytes a pixel, row by row from the top.
    pub fn new(size: Size, rgb: Vec<u8>) -> Result<Self, SampleCountError> {
        SampleCountError::check(size, 3, rgb.len())?;
        Ok(Self { size, rgb })
    }

    pub fn from_fn(size: Size, mut colour: impl FnMut(u32, u32) -> [u8; 3]) -> Self {
        let places = size.pixels();
        Self::new(size, places.flat_map(|(x, y)| colour(x, y)).collect()).expect("an image has a pixel")
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn pixels(&self) -> &[[u8; 3]] {
        self.rgb.as_chunks().0
    }

    /// `area` must lie on the image.
    pub fn cropped(&self, area: Rect) -> Self {
        let rows = self.pixels().chunks(self.size.width as usize).skip(area.top as usize);
        let rows = rows.take(area.size.height as usize);
        let parts: Vec<_> =
            rows.map(|row| row[area.left as usize..area.across().end as usize].as_flattened()).collect();
        Self { size: area.size, rgb: parts.concat() }
    }

    /// Stretches to `size` with an anti-aliased bilinear filter, the one that the models were trained with.
    pub fn resized(&self, size: Size) -> Self {
        if size == self.size {
            return self.clone();
        }
        let mut rgb = vec![0; size.area() * 3];
        let source = TypedImageRef::<U8x3>::from_buffer(self.size.width, self.size.height, &self.rgb);
        let target = TypedImage::<U8x3>::from_buffer(size.width, size.height, &mut rgb);
        let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Bilinear));
        let filled = "each buffer is as long as its size says";
        Resizer::new().resize_typed(&source.expect(filled), &mut target.expect(filled), &options).expect(filled);
        Self { size, rgb }
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Image({})", self.size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_averages_fine_stripes() {
        let stripes = Image::from_fn(Size::new(400, 40), |x, _| [if x % 2 == 0 { 0 } else { 254 }; 3]);
        let small = stripes.resized(Size::new(20, 4));
        assert!(small.pixels().iter().all(|pixel| pixel[0].abs_diff(127) <= 3));
    }

    #[test]
    fn a_short_or_empty_buffer_is_refused() {
        assert!(Image::new(Size::square(2), vec![0; 11]).is_err());
        assert!(Image::new(Size::square(0), Vec::new()).is_err());
    }
}
