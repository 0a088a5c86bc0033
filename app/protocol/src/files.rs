//! Requests to the worker that reads and writes every kind of file. Blobs travel beside a message, as attachments.

use limn_imaging::{Label, Runs};
use serde::{Deserialize, Serialize};

use crate::pictures::{self, Input};

#[derive(Serialize, Deserialize)]
pub enum Request {
    Pictures(pictures::Request),
    /// Gives `()`, and attaches the attached case's `Volume`, encoded, so that it need not pass through the page.
    Volume(Input),
    /// Reads the attached zip or project. Gives a list of [`Member`]s, and attaches their files.
    Unpack,
    /// Tells images from masks among new files. The open cases are attached first, and then those. Gives [`Sorted`].
    Sort {
        open: Vec<Named>,
        new: Vec<String>,
    },
    /// Reads mask files onto a case, which is attached before them. A lone picture goes on `frame`. Gives [`Masks`].
    ReadMasks {
        case: Named,
        frame: u32,
        files: Vec<MaskSource>,
        chosen: Option<Vec<usize>>,
    },
    /// The cases are attached in order. Gives [`Exported`], and attaches the file.
    Export {
        format: Format,
        cases: Vec<Outlined>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Named {
    pub name: String,
    pub input: Input,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct MaskSource {
    pub name: String,
    /// The same for as long as the attachment is.
    pub key: String,
}

#[derive(Serialize, Deserialize)]
pub struct Exported {
    pub name: String,
    /// What could not be exported, and why.
    pub remarks: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Outlined {
    pub case: Named,
    /// In its stored form.
    pub document: String,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    /// As in [`Input`].
    pub parts: Vec<u64>,
    /// In its stored form.
    pub document: Option<String>,
    /// Why the file could not be read, in which case its attachment is empty.
    pub fault: Option<String>,
}

/// New files are named by their places in the request.
#[derive(Default, Serialize, Deserialize)]
pub struct Sorted {
    /// Each with its name.
    pub cases: Vec<(String, Vec<usize>)>,
    /// A case's place among the open ones and then the new ones, and the files with masks for it.
    pub masks: Vec<(usize, Vec<usize>)>,
    /// Masks whose image is not known.
    pub strays: Vec<usize>,
    /// Each with why it is neither.
    pub passed_over: Vec<(usize, String)>,
}

#[derive(Serialize, Deserialize)]
pub enum Masks {
    Read {
        frames: Vec<Runs>,
        labels: Vec<ImportedLabel>,
    },
    /// A pixel holds one label, so the user must choose among these segments.
    Overlapping(Vec<Segment>),
    /// The file at this place has a mask's name, but is a picture in its own right.
    Picture(usize),
}

#[derive(Serialize, Deserialize)]
pub struct ImportedLabel {
    pub value: Label,
    pub name: Option<String>,
    pub colour: Option<[u8; 3]>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    pub name: String,
    /// The places of the others that it shares a pixel with.
    pub overlaps: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    Masks,
    Overlay,
    Measurements,
    Lesions,
    Report,
    Coco,
    LabelMe,
    Yolo,
    DataSet,
    Nifti,
    DicomSeg,
    Project,
}
