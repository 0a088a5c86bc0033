//! A frame with its outlines drawn on it.

use limn_imaging::region::Region;
use limn_imaging::{Image, Mask, Slice};

use super::Case;

/// The line is a pixel wide for each this many of the picture's longer side.
const PIXELS_PER_WIDTH: u32 = 500;

/// Each line lies just outside its label, so that it hides none of the border that it marks.
pub fn draw(case: &Case, frame: u32, image: &Image, mask: &Mask) -> Image {
    let (size, mut pixels) = (image.size(), image.pixels().to_vec());
    let width = size.width.max(size.height).div_ceil(PIXELS_PER_WIDTH);
    for label in &case.labels {
        let region = Region::of(mask, label.value);
        for (y, span) in region.grown(width).without(&region).spans() {
            pixels[y as usize * size.width as usize..][span.start as usize..span.end as usize].fill(label.colour);
        }
    }
    as_viewed(case.view(frame), Image::new(size, pixels.into_flattened()).expect("the size is the same"))
}

/// A stored frame, turned and flipped as a slice along it is.
pub fn as_viewed(view: Slice, frame: Image) -> Image {
    if view.is_frame() {
        return frame;
    }
    Image::from_fn(view.size(), |x, y| {
        let [column, row, _] = view.voxel(x, y).map(|place| place as usize);
        frame.pixels()[row * frame.size().width as usize + column]
    })
}
