//! Requests for a case's pixels. The small photo worker answers `None` for any other kind of file, and the files worker
//! is then asked the same.

use limn_imaging::{Image, Layout, Plane, Rect, Runs, Size, Slice, Window};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Decodes the attached case: a shot of it, or else its opening one. Gives an optional [`Decoded`].
    Decode { input: Input, shot: Option<Shot>, wanted: Wanted },
    /// Gives `Exported`, and attaches the PNG. `slice` is only given for one of several.
    Mask { name: String, slice: Option<(Slice, Plane)>, mask: Runs, label_count: usize },
    /// Gives `Exported`, and attaches a synthetic picture.
    Sample(Sample),
    /// Decodes a made-up photograph, since a browser optimises a module's code only once it has run. Gives `()`.
    WarmUp,
}

/// Describes a case's attachment.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// The same for as long as the attachment is.
    pub key: String,
    /// For a series, the lengths of the files that the attachment joins.
    pub parts: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shot {
    pub slice: Slice,
    /// `None` for the file's own.
    pub window: Option<Window>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Wanted {
    /// An image small enough for tools to search. Bitmaps to draw are attached: the picture, then halves of it.
    Picture,
    /// As `Picture`, with only the smallest bitmap, which for a large photograph is much sooner ready.
    Sketch,
    /// An area stretched to a size. With none, it is the scan area.
    Reduced { area: Option<Rect>, size: Size },
}

#[derive(Serialize, Deserialize)]
pub struct Decoded {
    pub image: Image,
    /// Given with the opening shot.
    pub about: Option<About>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct About {
    pub layout: Layout,
    pub scan_area: Rect,
    /// A `data:` URL.
    pub thumbnail: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Sample {
    Skin,
    Breast,
    FetalHead,
}

impl Sample {
    pub const ALL: [Self; 3] = [Self::Skin, Self::Breast, Self::FetalHead];

    pub fn task(self) -> &'static str {
        match self {
            Self::Skin => "skin",
            Self::Breast => "breast",
            Self::FetalHead => "fetal-head",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Skin => "Synthetic mole",
            Self::Breast => "Synthetic breast scan",
            Self::FetalHead => "Synthetic fetal scan",
        }
    }
}
