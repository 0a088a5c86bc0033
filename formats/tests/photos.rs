use std::io::Cursor;
use std::path::PathBuf;

use image::codecs::jpeg::JpegEncoder;
use image::{ImageEncoder, ImageFormat, Rgb, RgbImage};
use limn_formats::{DecodeError, decode_image, decode_mask, encode_mask};
use limn_imaging::{Image, Mask, Size};
use serde_json::Value;

fn noisy_picture() -> RgbImage {
    RgbImage::from_fn(96, 64, |x, y| Rgb([(x * y * 7) as u8, (x * 31 + y * y) as u8, ((x * x) ^ y) as u8]))
}

fn encoded(picture: &RgbImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// The mean colour of each cell of a 4×4 grid.
fn grid(image: &Image) -> Vec<f64> {
    let (width, height) = (image.size().width as usize, image.size().height as usize);
    let mean = |index: usize| {
        let (row, column, channel) = (index / 12, index / 3 % 4, index % 3);
        let (rows, columns) = (row * height / 4..(row + 1) * height / 4, column * width / 4..(column + 1) * width / 4);
        let values = rows.clone().flat_map(|y| columns.clone().map(move |x| image.pixels()[y * width + x][channel]));
        values.map(f64::from).sum::<f64>() / (rows.len() * columns.len()) as f64
    };
    (0..48).map(mean).collect()
}

#[test]
fn public_photographs_look_as_other_readers_show_them() {
    let Some(shared) = std::env::var_os("LIMN_TEST_DATA").map(PathBuf::from) else {
        return println!("skipped: LIMN_TEST_DATA is not set");
    };
    let expected: Value =
        serde_json::from_slice(&std::fs::read(shared.join("formats/expected.json")).unwrap()).unwrap();
    let photos: Vec<_> =
        expected["files"].as_object().unwrap().iter().filter(|(name, _)| name.starts_with("photo/")).collect();
    assert!(photos.len() > 20);
    for (name, answer) in photos {
        let decoded = decode_image(&std::fs::read(shared.join("formats").join(name)).unwrap());
        if name.ends_with(".heic") {
            assert!(matches!(decoded, Err(DecodeError::Heic)));
            continue;
        }
        let image = decoded.unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(
            [image.size().width, image.size().height],
            ["width", "height"].map(|key| answer[key].as_u64().unwrap() as u32)
        );
        let key = ["grid_srgb", "grid_minmax", "grid"].into_iter().find(|key| answer.get(key).is_some()).unwrap();
        let cells: Vec<Vec<Vec<f64>>> = serde_json::from_value(answer[key].clone()).unwrap();
        let worst = grid(&image).iter().zip(cells.concat().concat()).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        assert!(worst < 3.0, "{name} is off by {worst}");
    }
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
