//! COCO instance annotations. They are run lengths, since COCO's polygons can have no holes.

use limn_imaging::{Rect, Run, Size};
use serde::Serialize;
use serde_json::json;

use super::LabelStyle;
use super::polygons::Part;
use crate::run_lengths;

pub struct Picture {
    file_name: String,
    size: Size,
    instances: Vec<Instance>,
}

#[derive(Serialize)]
struct Instance {
    category_id: usize,
    area: usize,
    bbox: [u32; 4],
    iscrowd: u8,
    segmentation: Lengths,
}

#[derive(Serialize)]
struct Lengths {
    size: [u32; 2],
    counts: String,
}

impl Picture {
    pub fn new(file_name: String, size: Size, parts: &[Part]) -> Self {
        let instance = |Part { category, island, .. }: &Part| {
            let runs = island.spans().iter().map(|(y, span)| Run { y: *y, start: span.start, end: span.end, label: 1 });
            let counts = run_lengths::to_text(&run_lengths::lengths(size, runs));
            let Rect { left, top, size: Size { width, height } } = island.bounds();
            let segmentation = Lengths { size: [size.height, size.width], counts };
            Instance {
                category_id: category + 1,
                area: island.area(),
                bbox: [left, top, width, height],
                iscrowd: 0,
                segmentation,
            }
        };
        Self { file_name, size, instances: parts.iter().map(instance).collect() }
    }
}

pub fn document<'a>(pictures: impl Iterator<Item = &'a Picture>, categories: &[LabelStyle]) -> Vec<u8> {
    let (mut images, mut annotations) = (Vec::new(), Vec::new());
    for (id, Picture { file_name, size, instances }) in (1..).zip(pictures) {
        images.push(json!({"id": id, "file_name": file_name, "width": size.width, "height": size.height}));
        for instance in instances {
            let mut annotation = json!(instance);
            (annotation["id"], annotation["image_id"]) = (json!(annotations.len() + 1), json!(id));
            annotations.push(annotation);
        }
    }
    let category = |(id, label): (u32, &LabelStyle)| json!({"id": id, "name": label.name, "color": label.colour});
    let categories: Vec<_> = (1..).zip(categories).map(category).collect();
    let info = json!({"description": "Outlined with Limn"});
    let document =
        json!({"info": info, "licenses": [], "images": images, "annotations": annotations, "categories": categories});
    document.to_string().into_bytes()
}
