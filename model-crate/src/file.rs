//! A model file: one safetensors file whose metadata is its card. docs/models.md describes the format.

use std::collections::{BTreeMap, HashMap};

use half::{bf16, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::{Card, Error};

const FORMAT_KEY: &str = "limn.format";
const FORMAT: &str = "1";
const CARD_KEY: &str = "limn.card";
/// Ends the name of the tensor that holds an 8-bit tensor's step size for each output channel.
const STEP_SUFFIX: &str = ".step";

/// A tensor in memory, laid out as PyTorch does it.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

/// Tensors under the names that a network's authors gave them.
pub type Arrays = BTreeMap<String, Array>;

/// How weights are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Bits32,
    Bits16,
    /// For the large kernels only; small ones take 16 bits.
    Bits8,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ModelFile {
    pub card: Card,
    pub arrays: Arrays,
}

impl ModelFile {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Ok(Self { card: read_card(bytes)?, arrays: read_arrays(bytes)? })
    }

    pub fn to_bytes(&self, precision: Precision) -> Vec<u8> {
        write_arrays(&self.arrays, precision, &self.card)
    }

    /// The file with another card, and its weights bit for bit as they were.
    pub fn replace_card(bytes: &[u8], card: &Card) -> Result<Vec<u8>, Error> {
        Ok(safetensors::serialize(SafeTensors::deserialize(bytes)?.iter(), Some(metadata(card)))?)
    }
}

fn metadata(card: &Card) -> HashMap<String, String> {
    let card = serde_json::to_string(card).expect("a card is plain data");
    HashMap::from([(FORMAT_KEY.into(), FORMAT.into()), (CARD_KEY.into(), card)])
}

fn read_card(bytes: &[u8]) -> Result<Card, Error> {
    let (_, header) = SafeTensors::read_metadata(bytes)?;
    let entry = |key| header.metadata().as_ref().and_then(|entries| entries.get(key)).ok_or(Error::NoCard);
    if entry(FORMAT_KEY)? != FORMAT {
        return Err(Error::NewerFormat(entry(FORMAT_KEY)?.clone()));
    }
    let card: Card = serde_json::from_str(entry(CARD_KEY)?).map_err(|error| Error::Card(error.to_string()))?;
    card.check()?;
    Ok(card)
}

/// `None` for a type that holds no weights, such as batch norm's counter.
pub(crate) fn decode_values(dtype: Dtype, bytes: &[u8]) -> Option<Vec<f32>> {
    Some(match dtype {
        Dtype::F32 => bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect(),
        Dtype::F16 => bytes.as_chunks().0.iter().map(|&value| f16::from_le_bytes(value).to_f32()).collect(),
        Dtype::BF16 => bytes.as_chunks().0.iter().map(|&value| bf16::from_le_bytes(value).to_f32()).collect(),
        Dtype::I8 => bytes.iter().map(|&value| f32::from(value.cast_signed())).collect(),
        _ => return None,
    })
}

pub(crate) fn read_arrays(bytes: &[u8]) -> Result<Arrays, Error> {
    let tensors = SafeTensors::deserialize(bytes)?;
    let mut arrays = Arrays::new();
    for (name, view) in tensors.iter().filter(|(name, _)| !name.ends_with(STEP_SUFFIX)) {
        let Some(mut values) = decode_values(view.dtype(), view.data()) else { continue };
        if view.dtype() == Dtype::I8 {
            let steps = tensors.tensor(&format!("{name}{STEP_SUFFIX}"))?;
            let steps = decode_values(steps.dtype(), steps.data())
                .filter(|steps| !values.is_empty() && view.shape().first() == Some(&steps.len()))
                .ok_or_else(|| Error::NotNumbers(name.into()))?;
            let length = values.len() / steps.len();
            for (row, step) in values.chunks_mut(length).zip(steps) {
                row.iter_mut().for_each(|value| *value *= step);
            }
        }
        arrays.insert(name.into(), Array { shape: view.shape().to_vec(), values });
    }
    Ok(arrays)
}

/// A batch norm's mean can be far larger than the deviation that is measured from it.
fn needs_all_bits(name: &str, values: &[f32]) -> bool {
    name.ends_with("running_mean") || values.iter().any(|value| value.abs() > f16::MAX.to_f32())
}

fn write_arrays(arrays: &Arrays, precision: Precision, card: &Card) -> Vec<u8> {
    const LARGE: usize = 2048;
    let full = |values: &[f32]| -> Vec<u8> { values.iter().flat_map(|value| value.to_le_bytes()).collect() };
    let mut stored: Vec<(String, Dtype, Vec<usize>, Vec<u8>)> = Vec::new();
    for (name, Array { shape, values }) in arrays {
        let (dtype, bytes) = if precision == Precision::Bits32 || needs_all_bits(name, values) {
            (Dtype::F32, full(values))
        } else if precision == Precision::Bits16 || values.len() < LARGE || shape.len() < 2 || shape[0] == 1 {
            (Dtype::F16, values.iter().flat_map(|&value| f16::from_f32(value).to_le_bytes()).collect())
        } else {
            let rows = values.chunks(values.len() / shape[0]);
            let largest = |row: &[f32]| row.iter().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs()));
            let steps: Vec<f32> = rows.clone().map(|row| largest(row) / 127.0).collect();
            stored.push((format!("{name}{STEP_SUFFIX}"), Dtype::F32, vec![steps.len()], full(&steps)));
            let levels = rows.zip(&steps).flat_map(|(row, step)| row.iter().map(move |v| (v / step).round() as i8));
            (Dtype::I8, levels.map(i8::cast_unsigned).collect())
        };
        stored.push((name.clone(), dtype, shape.clone(), bytes));
    }
    let fits = "an array's values fill its shape";
    let views = stored
        .iter()
        .map(|(name, dtype, shape, bytes)| (name, TensorView::new(*dtype, shape.clone(), bytes).expect(fits)));
    safetensors::serialize(views, Some(metadata(card))).expect(fits)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Architecture, UNeXtConfig};

    fn file() -> ModelFile {
        // Rows of very different sizes, which one step for the whole tensor could not hold.
        let values = (0..4096).map(|index| (index as f32).sin() * 10f32.powi(index / 1024 - 2)).collect();
        let card = Card::new("test", Architecture::UNeXt(UNeXtConfig::SMALL), vec!["skin".into()], 1);
        ModelFile { card, arrays: Arrays::from([("kernel".into(), Array { shape: vec![4, 1024], values })]) }
    }

    #[test]
    fn each_precision_keeps_every_row_to_its_own_scale() {
        for (precision, bytes, tolerance) in
            [(Precision::Bits32, 4, 0.0), (Precision::Bits16, 2, 0.0005), (Precision::Bits8, 1, 0.004)]
        {
            let stored = file().to_bytes(precision);
            assert!(stored.len() < 4096 * bytes + 1024);
            let read = ModelFile::from_bytes(&stored).unwrap();
            assert_eq!((&read.card, read.arrays.len()), (&file().card, 1));
            for (index, (a, b)) in (0..).zip(read.arrays["kernel"].values.iter().zip(&file().arrays["kernel"].values)) {
                assert!((a - b).abs() <= tolerance * 10f32.powi(index / 1024 - 2), "{precision:?} at {index}");
            }
        }
    }

    #[test]
    fn a_cut_file_a_newer_one_and_an_impossible_card_are_refused() {
        let bytes = file().to_bytes(Precision::Bits8);
        assert!(matches!(ModelFile::from_bytes(&bytes[..bytes.len() - 1]), Err(Error::Container(_))));

        let newer = HashMap::from([(FORMAT_KEY.to_string(), "2".to_string())]);
        let newer = safetensors::serialize(SafeTensors::deserialize(&bytes).unwrap().iter(), Some(newer)).unwrap();
        assert!(matches!(ModelFile::from_bytes(&newer), Err(Error::NewerFormat(_))));

        let mut card = file().card;
        card.preprocessing.side = 100;
        assert!(matches!(ModelFile::from_bytes(&ModelFile::replace_card(&bytes, &card).unwrap()), Err(Error::Card(_))));
    }
}
