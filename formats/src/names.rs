//! File names: how Limn makes them, and how data sets pair masks with images by them.

/// What follows an image's stem in its mask's, after `_`, `-` or `.`, in any data set.
const MASK_WORDS: [&str; 5] = ["mask", "masks", "segmentation", "seg", "gt"];
/// Words that an image's own name may end in too.
const LOOSE_MASK_WORDS: [&str; 5] = ["label", "labels", "lesion", "tumor", "roi"];
const MASK_FOLDERS: [&str; 5] = ["mask", "masks", "segmentations", "groundtruth", "gt"];
const LOOSE_MASK_FOLDERS: [&str; 8] =
    ["label", "labels", "labelstr", "labelsts", "annotations", "seg", "segmentation", "truth"];
const IMAGE_FOLDERS: [&str; 7] = ["image", "images", "imagestr", "imagests", "img", "imgs", "coco"];
const SPLIT_FOLDERS: [&str; 6] = ["train", "training", "val", "valid", "validation", "test"];
const FRAME: &str = "_frame";

/// A path without its extension. `.nii.gz` is one, and the numbers that end many DICOM files' names are none.
pub fn without_extension(path: &str) -> &str {
    let start = path.rfind(['/', '\\']).map_or(0, |slash| slash + 1);
    let Some((stem, extension)) = path.rsplit_once('.').filter(|(stem, _)| stem.len() > start) else { return path };
    if extension.eq_ignore_ascii_case("gz") {
        without_extension(stem)
    } else if extension.bytes().all(|byte| byte.is_ascii_digit()) {
        path
    } else {
        stem
    }
}

/// `STEM_mask.png`, for an image of the given file name.
pub fn mask_file_name(image_name: &str) -> String {
    format!("{}_mask.png", without_extension(image_name.rsplit(['/', '\\']).next().unwrap_or_default()))
}

/// The stem of one frame's files. Frames are numbered from 1 in names.
pub fn frame_stem(stem: &str, frame: u32) -> String {
    format!("{stem}{FRAME}{:04}", frame + 1)
}

/// Undoes [`frame_stem`].
pub fn split_frame(stem: &str) -> Option<(&str, u32)> {
    let (stem, number) = stem.rsplit_once(FRAME).filter(|(_, number)| number.len() == 4)?;
    Some((stem, number.parse::<u32>().ok()?.checked_sub(1)?))
}

/// A path in lower case, as many file systems compare them.
#[derive(Clone, Debug)]
pub struct Name {
    folders: Vec<String>,
    pub stem: String,
}

/// What a name says of being a mask.
pub struct MaskHint {
    /// The stem of the image that it would belong to.
    pub image: String,
    /// Whether it says so even where there is no such image.
    pub is_certain: bool,
}

/// How near two files lie. Greater is nearer.
pub type Nearness = (bool, usize, usize);

impl Name {
    pub fn new(path: &str) -> Self {
        let parts = without_extension(path).split(['/', '\\']).filter(|part| !["", "."].contains(part));
        let mut folders: Vec<String> = parts.map(str::to_lowercase).collect();
        Self { stem: folders.pop().unwrap_or_default(), folders }
    }

    pub fn mask_hint(&self) -> Option<MaskHint> {
        // BUSI numbers an image's further masks, and BrEaST does with no separator.
        let unnumbered = self.stem.trim_end_matches(|letter: char| letter.is_ascii_digit()).trim_end_matches('_');
        let (image, word) = unnumbered.rsplit_once(['_', '-', '.']).unwrap_or(("", unnumbered));
        let folder = self.folders.iter().rev().find(|folder| !SPLIT_FOLDERS.contains(&&folder[..]));
        let folder_word = folder.map_or("", |folder| folder.rsplit(['_', '-', ' ']).next().unwrap_or_default());
        let is_certain = MASK_WORDS.contains(&word) || MASK_FOLDERS.contains(&folder_word);
        if MASK_WORDS.contains(&word) || LOOSE_MASK_WORDS.contains(&word) {
            return Some(MaskHint { image: image.into(), is_certain });
        }
        (is_certain || LOOSE_MASK_FOLDERS.contains(&folder_word))
            .then(|| MaskHint { image: self.stem.clone(), is_certain })
    }

    /// Whether the two are in one folder but for those that only say what they hold, then how many folders agree from
    /// the end, and how many from the start.
    pub fn nearness(&self, other: &Self) -> Nearness {
        let [a, b] = [self, other].map(|name| {
            let says_content =
                |folder: &str| [&MASK_FOLDERS[..], &LOOSE_MASK_FOLDERS, &IMAGE_FOLDERS].concat().contains(&folder);
            name.folders.iter().filter(|folder| !says_content(folder)).collect::<Vec<_>>()
        });
        let from_end = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
        (a == b, from_end, a.iter().zip(&b).take_while(|(a, b)| a == b).count())
    }
}

/// Those of `candidates` with the greatest key.
pub fn best<T, K: Ord>(candidates: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut candidates: Vec<T> = candidates.into_iter().collect();
    let greatest = candidates.iter().map(&key).max();
    candidates.retain(|candidate| Some(key(candidate)) == greatest);
    candidates
}
