//! A folder of `images/` and `masks/`, with or without an `index.csv`.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use limn_formats::masks::{MaskFile, Target, import};
use limn_formats::{decode_image, decode_mask, without_extension};
use limn_imaging::Voxels;
use limn_model::Card;
use limn_model::evaluate::{Example, LabelledImage, LabelledVolume};

use crate::files;
use crate::inputs::Input;

const SPLITS: [&str; 4] = ["train", "val", "test", "external"];
const MASK_SUFFIXES: [&str; 3] = ["", "_mask", "_segmentation"];

/// An index's cells, by the lower-case name of their column.
type Row = BTreeMap<String, String>;

pub struct Entry {
    pub id: String,
    image: PathBuf,
    mask: PathBuf,
    row: Row,
}

impl Entry {
    pub fn split(&self) -> Option<&str> {
        self.row.get("split").map(String::as_str)
    }

    /// The patient or lesion that it shares with other entries.
    pub fn group(&self) -> &str {
        self.row.get("group").filter(|group| !group.is_empty()).unwrap_or(&self.id)
    }

    pub fn column(&self, name: &str) -> Result<&str> {
        Ok(self
            .row
            .get(&name.to_lowercase())
            .with_context(|| format!("the data set's index has no column `{name}`"))?)
    }

    /// As a volume for a model that takes those, and else as an image.
    pub fn load(&self, card: &Card) -> Result<Example> {
        if card.takes_volumes() { self.volume().map(Example::Volume) } else { self.image().map(Example::Image) }
    }

    fn volume(&self) -> Result<LabelledVolume> {
        let (input, name) = (Input::of_file(&self.image), files::named(&self.mask));
        let mut stack = input.open()?;
        let (layout, origin) = (&stack.layout().clone(), &stack.origin().clone());
        ensure!(layout.is_volume(), "{}: the model is for volumes, and this is not one", input.name());
        let file = files::parse(&self.mask, |bytes| MaskFile::read(&name, &mut Cursor::new(bytes)))?;
        let frames = import(&[&file], Target { name: &input.name(), layout, origin, frame: 0 })
            .context(name)?
            .combined(|_| true);
        let truth = Voxels::upright(layout, |[column, row, frame]| frames[frame as usize].get(column, row));
        Ok(LabelledVolume { volume: stack.volume().with_context(|| input.name())?, truth })
    }

    fn image(&self) -> Result<LabelledImage> {
        let (image, truth) = (files::parse(&self.image, decode_image)?, files::parse(&self.mask, decode_mask)?);
        ensure!(
            image.size() == truth.size(),
            "{}: the mask is {} pixels, and its image {}",
            self.mask.display(),
            truth.size(),
            image.size()
        );
        Ok(LabelledImage { image, truth })
    }
}

pub fn name(folder: &Path) -> Result<String> {
    Ok(folder.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().into())
}

pub fn open(folder: &Path) -> Result<Vec<Entry>> {
    let (images, masks) = (by_stem(&folder.join("images"))?, by_stem(&folder.join("masks"))?);
    let index = folder.join("index.csv");
    let rows = if index.exists() {
        files::parse(&index, read_index)?
    } else {
        images.keys().map(|id| Row::from([("id".into(), id.clone())])).collect()
    };
    ensure!(!rows.is_empty(), "{} has no images", folder.display());
    let entry = |row: Row| {
        let id = row["id"].clone();
        let image =
            images.get(&id).with_context(|| format!("{} lists `{id}`, which is not in images/", index.display()))?;
        let mask = MASK_SUFFIXES.iter().find_map(|suffix| masks.get(&format!("{id}{suffix}")));
        let mask = mask
            .with_context(|| format!("{} has no mask in masks/; a normal scan needs an empty one", image.display()))?;
        Ok(Entry { id, image: image.clone(), mask: mask.clone(), row })
    };
    rows.into_iter().map(entry).collect()
}

fn by_stem(folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let mut found = BTreeMap::new();
    for entry in folder.read_dir().with_context(|| files::named(folder))? {
        let path = entry?.path();
        let stem = without_extension(&path.file_name().unwrap_or_default().to_string_lossy()).to_owned();
        if path.is_file()
            && !files::is_clutter(&path)
            && let Some(other) = found.insert(stem, path.clone())
        {
            bail!("{} and {} have one name, so they cannot be told apart", other.display(), path.display());
        }
    }
    Ok(found)
}

/// Takes what spreadsheets save: any of three separators, a title above the header, padding and empty rows.
fn read_index(bytes: &[u8]) -> Result<Vec<Row>> {
    for separator in *b",;\t" {
        let mut reader = csv::ReaderBuilder::new();
        let reader = reader.delimiter(separator).has_headers(false).flexible(true).from_reader(bytes);
        let tidy = |record: csv::ByteRecord| -> (u64, Vec<String>) {
            let cells = record.iter().map(|cell| String::from_utf8_lossy(cell).trim().into());
            (record.position().map_or(0, csv::Position::line), cells.collect())
        };
        let mut records = reader.into_byte_records().flatten().map(tidy);
        let Some((_, header)) = records.find(|(_, cells)| cells.iter().any(|cell| cell.eq_ignore_ascii_case("id")))
        else {
            continue;
        };
        let mut ids = std::collections::BTreeSet::new();
        let row = |(line, cells): (u64, Vec<String>)| {
            let cells = cells.into_iter().chain(std::iter::repeat(String::new()));
            let mut row: Row = header.iter().map(|name| name.to_lowercase()).zip(cells).collect();
            ensure!(ids.insert(row["id"].clone()), "line {line}: the id `{}` is listed twice", row["id"]);
            if let Some(split) = row.get_mut("split") {
                *split = split.to_lowercase();
                ensure!(
                    SPLITS.contains(&&split[..]),
                    "line {line}: the split `{split}` is none of {}",
                    SPLITS.join(", ")
                );
            }
            Ok(row)
        };
        return records.filter(|(_, cells)| cells.iter().any(|cell| !cell.is_empty())).map(row).collect();
    }
    bail!("there is no column named `id`; save the index as CSV in UTF-8, with a header row")
}
