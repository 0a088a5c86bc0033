//! Requests to the worker that reads and writes files. Blobs and bitmaps travel beside a message, as attachments.

use limn_imaging::{Image, Size};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Decodes the attached file. Gives [`Decoded`] with an image small enough for tools to search, and attaches
    /// bitmaps to draw: the picture, then halves of it.
    Open { key: String },
    /// Decodes the attached file, unless it is the last one again. Gives [`Decoded`] with an image of this size.
    Reduce { key: String, size: Size },
    /// Gives a file name, and attaches the file.
    Mask(Outlined),
    /// Gives a file name, and attaches a zip of the masks.
    Masks(Vec<Outlined>),
    /// Gives a file name, and attaches a project of these cases, whose images are attached in the same order.
    Project(Vec<Outlined>),
    /// Reads the attached zip or project. Gives a list of [`Member`]s, and attaches their files.
    Unpack,
    /// Gives a file name, and attaches a synthetic picture.
    Sample(Sample),
}

#[derive(Serialize, Deserialize)]
pub struct Decoded {
    /// Of the whole picture.
    pub size: Size,
    pub image: Image,
    /// A `data:` URL.
    pub thumbnail: String,
}

#[derive(Serialize, Deserialize)]
pub struct Outlined {
    /// The image's.
    pub name: String,
    /// In its stored form.
    pub document: String,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    /// In its stored form.
    pub document: Option<String>,
    /// Why the file could not be read, in which case its attachment is empty.
    pub fault: Option<String>,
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

/// Whether a path in a folder or a zip is one of the files that systems leave there, which nobody means to open.
pub fn is_clutter(path: &str) -> bool {
    let hidden = |part: &str| part.starts_with('.') && !matches!(part, "." | "..");
    path.split('/').any(|part| hidden(part) || ["__MACOSX", "Thumbs.db", "desktop.ini"].contains(&part))
}
