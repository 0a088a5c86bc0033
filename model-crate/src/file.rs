//! A model file: one safetensors file whose metadata is its card. docs/models.md describes the format.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use half::{bf16, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::familiarity::WHITENING;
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
    /// For a tensor that was stored as whole numbers, the size of one in each row.
    pub(crate) steps: Option<Vec<f32>>,
}

impl Array {
    pub fn new(shape: Vec<usize>, values: Vec<f32>) -> Self {
        Self { shape, values, steps: None }
    }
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
    /// Bytes too, but with fewer levels in the largest tensors, so that a weight compresses to under 6 bits.
    Bits6,
}

impl Precision {
    /// The highest level of a tensor that is stored as whole numbers.
    fn top_level(self, name: &str, Array { shape, values, .. }: &Array) -> Option<f32> {
        let count = values.len();
        match self {
            _ if shape.len() < 2 || shape[0] == 1 => None,
            Self::Bits8 if count >= 2048 => Some(127.0),
            Self::Bits6 if name == WHITENING => Some(127.0),
            // Rounding errors average out over a large layer, so most of the damage is done in the small ones.
            Self::Bits6 if count >= 5000 => Some((1.5e6 / count as f32).round().clamp(7.0, 127.0)),
            _ => None,
        }
    }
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

/// How many values a safetensors file holds, unless that is more than `most`. Only its header is read.
pub fn count_weights(bytes: &[u8], most: usize) -> Result<usize, Error> {
    let tensors = SafeTensors::deserialize(bytes)?;
    let weights = tensors.iter().filter(|(name, _)| !name.ends_with(STEP_SUFFIX));
    let count = weights.map(|(_, view)| view.shape().iter().product::<usize>()).sum();
    if count > most { Err(Error::ManyWeights(most as f64 / 1e6)) } else { Ok(count) }
}

pub(crate) fn read_card(bytes: &[u8]) -> Result<Card, Error> {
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
        Dtype::F64 => bytes.as_chunks().0.iter().map(|&value| f64::from_le_bytes(value) as f32).collect(),
        Dtype::F16 => bytes.as_chunks().0.iter().map(|&value| f16::from_le_bytes(value).to_f32()).collect(),
        Dtype::BF16 => bytes.as_chunks().0.iter().map(|&value| bf16::from_le_bytes(value).to_f32()).collect(),
        Dtype::I8 => bytes.iter().map(|&value| f32::from(value.cast_signed())).collect(),
        _ => return None,
    })
}

/// Where tensors are found by name.
pub(crate) trait Store {
    fn find(&self, name: &str) -> Result<Option<Cow<'_, Array>>, Error>;
}

impl Store for Arrays {
    fn find(&self, name: &str) -> Result<Option<Cow<'_, Array>>, Error> {
        Ok(self.get(name).map(Cow::Borrowed))
    }
}

/// A file's tensors, each decoded when it is asked for, so that a model is never in memory twice.
pub(crate) struct Encoded<'a> {
    tensors: SafeTensors<'a>,
    has_levels: bool,
}

impl<'a> Encoded<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, Error> {
        let tensors = SafeTensors::deserialize(bytes)?;
        let has_levels = tensors.iter().any(|(_, view)| view.dtype() == Dtype::I8);
        Ok(Self { tensors, has_levels })
    }
}

impl Store for Encoded<'_> {
    fn find(&self, name: &str) -> Result<Option<Cow<'_, Array>>, Error> {
        let Ok(view) = self.tensors.tensor(name) else { return Ok(None) };
        let Some(mut values) = decode_values(view.dtype(), view.data()) else { return Ok(None) };
        let shape = view.shape().to_vec();
        let steps = if view.dtype() == Dtype::I8 {
            let steps = self.tensors.tensor(&format!("{name}{STEP_SUFFIX}"))?;
            let steps = decode_values(steps.dtype(), steps.data())
                .filter(|steps| !values.is_empty() && shape.first() == Some(&steps.len()))
                .ok_or_else(|| Error::NotNumbers(name.into()))?;
            let length = values.len() / steps.len();
            for (row, step) in values.chunks_mut(length).zip(&steps) {
                row.iter_mut().for_each(|value| *value *= step);
            }
            Some(steps)
        } else {
            // Beside 8-bit kernels, rounding the few of 16 bits to 13 costs nothing, and lets all be computed alike.
            (self.has_levels && shape.len() > 1 && !values.is_empty()).then(|| steps_of(&values, &shape, 4095.0))
        };
        Ok(Some(Cow::Owned(Array { shape, values, steps })))
    }
}

pub(crate) fn read_arrays(bytes: &[u8]) -> Result<Arrays, Error> {
    let (encoded, mut arrays) = (Encoded::new(bytes)?, Arrays::new());
    for name in encoded.tensors.names().into_iter().filter(|name| !name.ends_with(STEP_SUFFIX)) {
        arrays.extend(encoded.find(name)?.map(|array| (name.into(), array.into_owned())));
    }
    Ok(arrays)
}

/// For each row, the step at which its largest value is `top` steps from zero.
fn steps_of(values: &[f32], shape: &[usize], top: f32) -> Vec<f32> {
    let largest = |row: &[f32]| row.iter().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs()));
    values.chunks(values.len() / shape[0]).map(|row| largest(row) / top).collect()
}

/// A batch norm's mean can be far larger than the deviation that is measured from it.
fn needs_all_bits(name: &str, values: &[f32]) -> bool {
    name.ends_with("running_mean") || values.iter().any(|value| value.abs() > f16::MAX.to_f32())
}

fn write_arrays(arrays: &Arrays, precision: Precision, card: &Card) -> Vec<u8> {
    let full = |values: &[f32]| -> Vec<u8> { values.iter().flat_map(|value| value.to_le_bytes()).collect() };
    let mut stored: Vec<(String, Dtype, Vec<usize>, Vec<u8>)> = Vec::new();
    for (name, array @ Array { shape, values, .. }) in arrays {
        let (dtype, bytes) = if precision == Precision::Bits32 || needs_all_bits(name, values) {
            (Dtype::F32, full(values))
        } else if let Some(top) = precision.top_level(name, array) {
            let rows = values.chunks(values.len() / shape[0]);
            let steps = steps_of(values, shape, top);
            stored.push((format!("{name}{STEP_SUFFIX}"), Dtype::F32, vec![steps.len()], full(&steps)));
            let levels = rows.zip(&steps).flat_map(|(row, step)| row.iter().map(move |v| (v / step).round() as i8));
            (Dtype::I8, levels.map(i8::cast_unsigned).collect())
        } else {
            (Dtype::F16, values.iter().flat_map(|&value| f16::from_f32(value).to_le_bytes()).collect())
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
        ModelFile { card, arrays: Arrays::from([("kernel".into(), Array::new(vec![4, 1024], values))]) }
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
    fn six_bits_leave_a_large_tensor_few_levels() {
        let values = (0..100_000).map(|index| (index as f32).sin()).collect();
        let large =
            ModelFile { arrays: Arrays::from([("kernel".into(), Array::new(vec![4, 25_000], values))]), ..file() };
        let read = ModelFile::from_bytes(&large.to_bytes(Precision::Bits6)).unwrap();
        let (read, written) = (&read.arrays["kernel"].values, &large.arrays["kernel"].values);
        assert_eq!(
            read[..25_000].iter().map(|value| value.to_bits()).collect::<std::collections::HashSet<_>>().len(),
            31
        );
        assert!(read.iter().zip(written).all(|(a, b)| (a - b).abs() < 0.034));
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
