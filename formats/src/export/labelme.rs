use limn_imaging::Size;
use serde_json::json;

use super::polygons::{Part, polygon};

/// The annotation of `STEM.png`, which lies beside it.
pub fn document(stem: &str, size: Size, parts: &[Part]) -> Vec<u8> {
    let shape = |part: &Part| {
        let points: Vec<[f64; 2]> = polygon(&part.island).into_iter().map(|pixel| pixel.map(f64::from)).collect();
        json!({"label": part.label.name, "points": points, "group_id": null, "shape_type": "polygon", "flags": {}})
    };
    let document = json!({
        "version": "5.0.1",
        "flags": {},
        "shapes": parts.iter().map(shape).collect::<Vec<_>>(),
        "imagePath": format!("{}.png", stem.rsplit('/').next().unwrap_or_default()),
        "imageData": null,
        "imageWidth": size.width,
        "imageHeight": size.height,
    });
    document.to_string().into_bytes()
}
