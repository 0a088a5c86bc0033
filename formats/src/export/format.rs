use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    /// A PNG for each frame, or one NIfTI file for a volume.
    Mask,
    Overlay,
    Coco,
    LabelMe,
    Yolo,
    Nifti,
    DicomSeg,
    /// A row for each mask.
    Measurements,
    /// A row for each connected part of a label.
    Lesions,
    Report,
    DataSet,
}

impl Format {
    pub const ALL: [Self; 11] = {
        use Format::*;
        [Mask, Overlay, Coco, LabelMe, Yolo, Nifti, DicomSeg, Measurements, Lesions, Report, DataSet]
    };

    /// As the command spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mask => "mask",
            Self::Overlay => "overlay",
            Self::Coco => "coco",
            Self::LabelMe => "labelme",
            Self::Yolo => "yolo",
            Self::Nifti => "nifti",
            Self::DicomSeg => "dicom-seg",
            Self::Measurements => "measurements",
            Self::Lesions => "lesions",
            Self::Report => "report",
            Self::DataSet => "data-set",
        }
    }
}

impl std::str::FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(name));
        known.ok_or_else(|| format!("`{name}` is none of {}", Self::ALL.map(Self::name).join(", ")))
    }
}
