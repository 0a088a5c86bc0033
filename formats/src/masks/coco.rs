//! COCO's instance annotations, as polygons or run lengths. A category is a segment.

use std::collections::HashMap;

use limn_imaging::region::Region;
use limn_imaging::{ImagePoint, Run, Size};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::canvas::{Canvas, Identity};
use super::{MaskError, Target};
use crate::names::{Name, best, split_frame};
use crate::{DecodeError, run_lengths};

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

#[derive(Deserialize)]
struct File<A> {
    images: Vec<Listed>,
    annotations: Vec<A>,
    #[serde(default)]
    categories: Vec<Category>,
}

#[derive(Deserialize)]
struct Listed {
    /// A number or a text, as are the other ids.
    id: Value,
    file_name: String,
    width: Option<f64>,
    height: Option<f64>,
}

#[derive(Deserialize)]
struct Category {
    id: Value,
    name: Option<String>,
    #[serde(default)]
    color: Value,
}

#[derive(Deserialize)]
struct Annotation {
    #[serde(default)]
    id: Value,
    image_id: Value,
    #[serde(default)]
    category_id: Value,
    segmentation: Option<Shape>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Shape {
    Polygons(Vec<Vec<f32>>),
    Polygon(Vec<f32>),
    Text { size: [u32; 2], counts: String },
    Lengths { size: [u32; 2], counts: Vec<u64> },
}

pub struct Coco {
    images: Vec<(Name, Listed)>,
    /// By their image's id.
    annotations: HashMap<String, Vec<Annotation>>,
    categories: Vec<Category>,
}

/// Whether a file that begins with `head` is JSON with any of COCO's sections.
pub fn may_be(head: &[u8]) -> bool {
    let sections = [r#""images""#, r#""annotations""#, r#""categories""#, r#""info""#, r#""licenses""#];
    without_mark(head).trim_ascii_start().starts_with(b"{")
        && sections.iter().any(|section| memchr::memmem::find(head, section.as_bytes()).is_some())
}

pub fn image_names(bytes: &[u8]) -> Result<Vec<Name>, DecodeError> {
    Ok(parse::<IgnoredAny>(bytes)?.images.iter().map(|image| Name::new(&image.file_name)).collect())
}

fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes)
}

fn parse<A: DeserializeOwned>(bytes: &[u8]) -> Result<File<A>, DecodeError> {
    serde_json::from_slice(without_mark(bytes)).map_err(|cause| DecodeError::damaged("COCO", cause))
}

/// One spelling for `7`, `7.0` and `"7"`.
fn key(id: &Value) -> String {
    id.as_str()
        .map(String::from)
        .or(id.as_f64().filter(|_| id.is_f64()).map(|id| id.to_string()))
        .unwrap_or(id.to_string())
}

impl Coco {
    pub fn read(bytes: &[u8]) -> Result<Self, DecodeError> {
        let file = parse::<Annotation>(bytes)?;
        if !file.annotations.is_empty() && file.annotations.iter().all(|annotation| annotation.outline().is_none()) {
            return Err(DecodeError::NotAMask("its annotations are boxes with no outlines"));
        }
        let mut annotations: HashMap<String, Vec<Annotation>> = HashMap::new();
        for annotation in file.annotations {
            annotations.entry(key(&annotation.image_id)).or_default().push(annotation);
        }
        let images = file.images.into_iter().map(|image| (Name::new(&image.file_name), image)).collect();
        Ok(Self { images, annotations, categories: file.categories })
    }

    pub fn draw(&self, target: Target, canvas: &mut Canvas) -> Result<(), MaskError> {
        let size = target.layout.size;
        for (frame, image) in self.images_of(target)? {
            let stated = image.width.zip(image.height).map(|(width, height)| Size::new(width as u32, height as u32));
            canvas.cover(stated.filter(|stated| stated.width > 0).unwrap_or(size), frame)?;
            for annotation in self.annotations.get(&key(&image.id)).into_iter().flatten() {
                // Passed over, it would leave a mask that says nothing is there.
                let shape = annotation.outline().ok_or_else(|| MaskError::OnlyABox(key(&annotation.id)))?;
                let runs = shape.runs(size)?.ok_or_else(|| MaskError::Annotation(key(&annotation.id)))?;
                canvas
                    .segment(self.identity(&annotation.category_id))?
                    .extend(runs.into_iter().map(|run| (frame, run)));
            }
        }
        Ok(())
    }

    /// The images that are the case or its frames, by name; or else the only image.
    fn images_of(&self, target: Target) -> Result<Vec<(u32, &Listed)>, MaskError> {
        let case = Name::new(target.name);
        let whole = if target.layout.frames == 1 { 0 } else { target.frame };
        let frame_of = |name: &Name| match split_frame(&name.stem) {
            _ if name.stem == case.stem => Some(whole),
            Some((stem, frame)) if stem == case.stem => Some(frame),
            _ => None,
        };
        let named = self.images.iter().filter_map(|(name, image)| Some((frame_of(name)?, name, image)));
        let nearest = best(named, |(_, name, _)| name.nearness(&case));
        let mut found: Vec<(u32, &Listed)> = nearest.into_iter().map(|(frame, _, image)| (frame, image)).collect();
        found.sort_by_key(|(frame, _)| *frame);
        match (&found[..], &self.images[..]) {
            ([], [(_, only)]) => Ok(vec![(whole, only)]),
            ([], _) => Err(MaskError::OtherImages),
            _ if found.array_windows().any(|[a, b]| a.0 == b.0) => Err(MaskError::Ambiguous(case.stem)),
            _ => Ok(found),
        }
    }

    fn identity(&self, category_id: &Value) -> Identity {
        let id = key(category_id);
        let category = self.categories.iter().find(|category| key(&category.id) == id);
        Identity {
            file: 0,
            number: id.parse().unwrap_or(0),
            name: category.and_then(|category| category.name.clone()),
            colour: category.and_then(|category| Deserialize::deserialize(&category.color).ok()),
        }
    }
}

impl Annotation {
    fn outline(&self) -> Option<&Shape> {
        self.segmentation.as_ref().filter(|shape| !matches!(shape, Shape::Polygons(polygons) if polygons.is_empty()))
    }
}

impl Shape {
    /// `None` if it is damaged.
    fn runs(&self, image: Size) -> Result<Option<Vec<Run>>, MaskError> {
        let fill = |coordinates: &Vec<f32>| {
            let corners = coordinates.as_chunks().0.iter().map(|&[x, y]| ImagePoint::new(x, y));
            Region::wound(image, &corners.collect::<Vec<_>>(), |turns| turns % 2 != 0).to_runs(1).runs
        };
        Ok(match self {
            &(Self::Text { size: [height, width], .. } | Self::Lengths { size: [height, width], .. })
                if Size::new(width, height) != image =>
            {
                return Err(MaskError::Size { mask: Size::new(width, height), image });
            }
            Self::Polygons(polygons) => Some(polygons.iter().flat_map(fill).collect()),
            Self::Polygon(polygon) => Some(fill(polygon)),
            Self::Text { counts, .. } => {
                run_lengths::from_text(counts).and_then(|lengths| run_lengths::runs(image, &lengths))
            }
            Self::Lengths { counts, .. } => run_lengths::runs(image, counts),
        })
    }
}
