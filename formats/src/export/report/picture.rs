//! The report's frame, with its outlines, diameters and rulers, in true proportions.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::ExtendedColorType;
use image::codecs::jpeg::JpegEncoder;
use limn_imaging::measure::{Extras, Lesion};
use limn_imaging::region::Region;
use limn_imaging::{Image, ImagePoint, Size};

use super::css;
use crate::export::{Case, overlay, polygons};

/// Enough for 200 dots an inch across the page.
const LONGEST_SIDE: u32 = 1400;

pub fn svg(case: &Case, frame: u32, image: &Image, lesions: &[(usize, Lesion)], extras: Extras) -> String {
    let view = case.view(frame);
    let (size, aspect) = (view.size(), case.layout.scale_on(view, &case.calibration).1 as f32);
    let (width, height) = (size.width as f32, size.height as f32 * aspect);
    let on_page = |point: ImagePoint| [point.x, point.y * aspect];
    // A view only flips and swaps a frame's axes, so the centres of two pixels fix where any point goes.
    let stored = |point: ImagePoint| {
        let (first, last) = (view.voxel(0, 0), view.voxel(size.width - 1, size.height - 1));
        let turned =
            |axis: usize, place: f32| if first[axis] > last[axis] { first[axis] as f32 + 1.0 - place } else { place };
        let [x, y] = view.pick([turned(0, point.x), turned(1, point.y), 0.0]);
        on_page(ImagePoint::new(x, y))
    };

    let mut marks = String::new();
    for (label, outline) in case.labels.iter().zip(std::iter::repeat(&case.frames[frame as usize]).flatten()) {
        let borders =
            Region::of(&outline.mask, label.value).islands().iter().flat_map(polygons::outlines).collect::<Vec<_>>();
        let corner = |&[x, y]: &[i32; 2]| stored(ImagePoint::new(x as f32, y as f32));
        let data: String = borders.iter().map(|border| line(border.iter().map(corner)) + "Z").collect();
        marks += &path(&data, &css(label.colour), "");
    }
    let letters = width.max(height) / 36.0;
    let text = |[x, y]: [f32; 2], text: &str| {
        let (x, y) = (x.min(width - letters).max(letters), (y - letters / 3.0).max(letters));
        format!(
            r#"<text x="{x:.1}" y="{y:.1}" font-size="{letters:.2}" stroke-width="{:.2}">{text}</text>"#,
            letters / 6.0
        )
    };
    for (number, (_, lesion)) in (1..).zip(lesions) {
        marks += &path(&line(lesion.longest.ends.map(stored)), "#fff", "");
        marks += &path(&line(lesion.perpendicular.ends.map(stored)), "#fff", "5 4");
        if let Some(ellipse) = lesion.ellipse.filter(|_| extras == Extras::Head) {
            marks += &path(&(line(ellipse.outline().into_iter().map(stored)) + "Z"), "#fff", "1 4");
        }
        if lesions.len() > 1 {
            marks += &text(stored(lesion.longest.ends[0]), &number.to_string());
        }
    }
    for ruler in case.rulers.iter().filter(|ruler| ruler.slice == view) {
        let ((length, scale), [from, to]) = (crate::export::figures::ruler(case, ruler), ruler.ends.map(on_page));
        marks += &path(&line([from, to]), "#f0e442", "");
        marks += &text([0, 1].map(|axis| from[axis].midpoint(to[axis])), &format!("{length:.1} {}", scale.unit()));
    }
    let jpeg = BASE64_STANDARD.encode(jpeg(&overlay::as_viewed(view, image.clone())));
    format!(
        r#"<svg viewBox="0 0 {width} {height}" role="img" aria-label="The image with its outline"><image width="{width}" height="{height}" preserveAspectRatio="none" href="data:image/jpeg;base64,{jpeg}"/>{marks}</svg>"#
    )
}

fn line(points: impl IntoIterator<Item = [f32; 2]>) -> String {
    let short = |place: f32| (place * 100.0).round() / 100.0;
    "M".to_owned()
        + &points.into_iter().map(|[x, y]| format!("{},{}", short(x), short(y))).collect::<Vec<_>>().join(" ")
}

/// A dark edge keeps a line visible on skin and on bright tissue.
fn path(data: &str, colour: &str, dashes: &str) -> String {
    let stroke = |colour: &str, width: f32| {
        format!(r#"<path d="{data}" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"/>"#)
    };
    stroke("#0008", 2.4) + &stroke(colour, 1.2)
}

fn jpeg(image: &Image) -> Vec<u8> {
    let Size { width, height } = image.size();
    let shrink = |side: u32| {
        (u64::from(side) * u64::from(LONGEST_SIDE) / u64::from(width.max(height).max(LONGEST_SIDE))).max(1) as u32
    };
    let (small, mut bytes) = (image.resized(Size::new(shrink(width), shrink(height))), Vec::new());
    let mut encoder = JpegEncoder::new_with_quality(&mut bytes, 92);
    let Size { width, height } = small.size();
    encoder
        .encode(small.pixels().as_flattened(), width, height, ExtendedColorType::Rgb8)
        .expect("JPEG holds this size");
    bytes
}
