use image::codecs::jpeg::JpegEncoder;
use image::{ImageEncoder, ImageFormat, Rgb, RgbImage};
use limn_formats::{decode_image, decode_mask, encode_mask};

use crate::*;

fn noisy_picture() -> RgbImage {
    RgbImage::from_fn(96, 64, |x, y| Rgb([(x * y * 7) as u8, (x * 31 + y * y) as u8, ((x * x) ^ y) as u8]))
}

fn encoded(picture: &RgbImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

#[test]
fn each_exif_orientation_puts_the_first_pixel_in_its_corner() {
    let stored = RgbImage::from_fn(48, 16, |x, y| Rgb([if x < 8 && y < 8 { 255 } else { 0 }; 3]));
    let corners = [(0, 0), (47, 0), (47, 15), (0, 15), (0, 0), (15, 0), (15, 47), (0, 47)];
    for (orientation, (x, y)) in (1u8..).zip(corners) {
        let mut bytes = Vec::new();
        let mut encoder = JpegEncoder::new(&mut bytes);
        let exif = [b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0", &[orientation, 0, 0, 0, 0, 0, 0, 0][..]].concat();
        encoder.set_exif_metadata(exif).unwrap();
        encoder.encode_image(&stored).unwrap();
        let image = decode_image(&bytes).unwrap();
        assert_eq!(image.size(), if orientation < 5 { Size::new(48, 16) } else { Size::new(16, 48) });
        assert!(image.pixels()[y * image.size().width as usize + x][0] > 200, "orientation {orientation}");

        let stack = open(bytes).unwrap();
        let case = case("x.jpg", &stack, &["lesion"], [Some(Mask::empty(image.size()))]);
        let files = export(&mut [(case, stack)], &Format::ALL);
        assert_eq!(decode_image(&files["coco/x.png"]).unwrap(), image);
        assert_eq!(decode_mask(&files["x_mask.png"]).unwrap().size(), image.size());
        let coco: serde_json::Value = serde_json::from_slice(&files["coco/annotations.json"]).unwrap();
        assert_eq!(coco["images"][0]["width"], image.size().width);
    }
}

#[test]
fn a_file_that_is_cut_short_is_called_damaged() {
    for format in [ImageFormat::Jpeg, ImageFormat::Png, ImageFormat::WebP, ImageFormat::Bmp, ImageFormat::Tiff] {
        let bytes = encoded(&noisy_picture(), format);
        assert!(decode_image(&bytes).is_ok());
        for length in [40, bytes.len() / 2, bytes.len() * 9 / 10] {
            let result = decode_image(&bytes[..length]);
            assert!(matches!(result, Err(DecodeError::Damaged { .. })), "{format:?} cut at {length}: {result:?}");
        }
    }
}

#[test]
fn what_a_phone_appends_to_a_jpeg_changes_nothing() {
    let bytes = encoded(&noisy_picture(), ImageFormat::Jpeg);
    let with_clip = [&bytes[..], b"\0\0\0\x18ftypmp42\xFF\xE1\xFF\xFF"].concat();
    assert_eq!(decode_image(&with_clip).unwrap(), decode_image(&bytes).unwrap());
}

#[test]
fn a_huge_picture_is_refused_from_its_header() {
    let mut bytes = encoded(&noisy_picture(), ImageFormat::Bmp);
    bytes[18..26].copy_from_slice(&[20_000u32.to_le_bytes(); 2].concat());
    assert!(matches!(decode_image(&bytes), Err(DecodeError::TooLarge(_))));
}

#[test]
fn masks_come_back_from_png() {
    for labels in [1, 3] {
        let mask = Mask::from_fn(Size::new(70, 9), |x, y| ((x + y) % (labels + 1)) as u8);
        let png = encode_mask(&mask, labels as usize);
        assert_eq!(decode_mask(&png).unwrap(), mask);
        assert_eq!(decode_image(&png).unwrap().pixels()[1], if labels == 1 { [255; 3] } else { [1; 3] });
    }
}

#[test]
fn print_resolution_is_no_scale() {
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new(&mut bytes);
    encoder.set_pixel_density(image::codecs::jpeg::PixelDensity::dpi(300));
    encoder.encode_image(&noisy_picture()).unwrap();
    assert_eq!(open(bytes).unwrap().layout().calibration, limn_imaging::Calibration::Unknown);
}
