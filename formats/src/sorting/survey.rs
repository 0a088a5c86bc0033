//! What a file is, from as little of it as will tell.

use limn_imaging::Size;

use crate::dicom::series::Member;
use crate::identify::{Format, identify};
use crate::masks::coco;
use crate::names::Name;
use crate::placement::{Placement, Vector};
use crate::source::{self, ReadSeek};
use crate::{DecodeError, dicom, nifti};

/// A file with one of these is opened whatever it holds, so that a broken one is reported.
const IMAGE_EXTENSIONS: [&str; 15] = [
    ".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".dcm", ".dicom", ".nii", ".nii.gz", ".mp4",
    ".webm", ".mov",
];

pub enum Survey {
    Picture,
    Nifti(Option<Grid>),
    Dicom {
        uid: String,
        frame_of_reference: String,
        grid: Option<Grid>,
        slice: Option<Box<Member>>,
    },
    Segmentation {
        references: Vec<String>,
        frame_of_reference: String,
    },
    Coco(Vec<Name>),
    /// A clip, or an image that opening will find fault with.
    Other,
    PassedOver(String),
}

impl Survey {
    pub fn of(path: &str, file: &mut dyn ReadSeek) -> Self {
        let path = path.to_lowercase();
        match Self::read(file) {
            _ if path.ends_with("_superpixels.png") => Self::PassedOver("it is ISIC's map of superpixels".into()),
            Ok(survey) => survey,
            Err(DecodeError::Empty | DecodeError::UnknownFormat)
                if IMAGE_EXTENSIONS.iter().any(|end| path.ends_with(end)) =>
            {
                Self::Other
            }
            Err(error @ (DecodeError::Empty | DecodeError::UnknownFormat | DecodeError::NoImage)) => {
                Self::PassedOver(error.to_string())
            }
            Err(_) => Self::Other,
        }
    }

    fn read(file: &mut dyn ReadSeek) -> Result<Self, DecodeError> {
        let head = source::head(file)?;
        if coco::may_be(&head) {
            return Ok(coco::image_names(&source::whole(file)?)
                .map_or_else(|error| Self::PassedOver(error.to_string()), Self::Coco));
        }
        Ok(match identify(&head)? {
            Format::Photo(..) => Self::Picture,
            Format::Nifti => {
                let header = nifti::Reader::new(file)?.header;
                Self::Nifti(
                    header.geometry.placement(header.frames).map(|placement| Grid::new(header.size, &placement)),
                )
            }
            Format::Dicom => {
                let header = dicom::Header::read(file)?;
                let frame_of_reference = header.frame_of_reference().into();
                if header.is_segmentation() {
                    let references = header.references().into_iter().map(String::from).collect();
                    return Ok(Self::Segmentation { references, frame_of_reference });
                }
                let grid = header.placement().map(|placement| Grid::new(header.size, &placement));
                Self::Dicom {
                    uid: header.uid().into(),
                    frame_of_reference,
                    grid,
                    slice: Member::of(&header).map(Box::new),
                }
            }
        })
    }
}

/// What two volumes on one grid share, whatever the order of their axes.
#[derive(Clone, Copy)]
pub struct Grid {
    sides: [u32; 3],
    centre: Vector,
    pub size: Size,
}

impl Grid {
    pub fn new(size: Size, placement: &Placement) -> Self {
        let poses = placement.poses();
        let (first, last) = (poses[0], poses[poses.len() - 1]);
        let far = last.origin + last.across * f64::from(size.width - 1) + last.down * f64::from(size.height - 1);
        let mut sides = [size.width, size.height, poses.len() as u32];
        sides.sort_unstable();
        Self { sides, centre: (first.origin + far) * 0.5, size }
    }

    pub fn matches(self, other: Self) -> bool {
        self.sides == other.sides && (self.centre - other.centre).length() < 0.1
    }
}
