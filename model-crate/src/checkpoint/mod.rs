//! The tensors of a PyTorch checkpoint, in the zip format or the one before PyTorch 1.6.

mod pickle;
#[cfg(test)]
pub(crate) mod tests;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::io::{Cursor, Read};

use safetensors::Dtype;
use zip::{CompressionMethod, ZipArchive};

use self::pickle::{Id, Pickle, Value};
use crate::file::{count_weights, decode_values, read_arrays};
use crate::{Array, Arrays, Error};

/// Where training scripts keep the weights, beside an optimiser's tensors.
const WRAPPERS: [&str; 3] = ["state_dict", "model", "model_state_dict"];
/// A module that was saved whole keeps its tensors and its parts under these.
const MEMBERS: [&str; 3] = ["_modules", "_parameters", "_buffers"];
/// Names are no longer than this, and no tensor has more axes than the other.
const LONGEST_NAME: usize = 512;
const MOST_AXES: usize = 8;

type Storages<'a> = BTreeMap<String, Cow<'a, [u8]>>;

/// The tensors of a PyTorch checkpoint or a safetensors file, if they have no more than `most_weights` values. No code
/// in a checkpoint is run.
pub fn read_checkpoint(bytes: &[u8], most_weights: usize) -> Result<Arrays, Error> {
    let refusal = |reason: &str| Error::Checkpoint(reason.into());
    let unzipped;
    let (pickle, storages) = match bytes {
        // A safetensors file is a length and then a JSON object.
        [_, _, _, _, _, _, _, _, b'{', ..] => {
            return count_weights(bytes, most_weights).and_then(|_| read_arrays(bytes));
        }
        [b'P', b'K', ..] => {
            let mut storages = unzip(bytes).ok_or_else(|| refusal("its archive is damaged or cut short"))?;
            unzipped = storages.remove("data.pkl").unwrap_or_default();
            (
                Pickle::read(&mut &*unzipped).ok_or_else(|| refusal("its list of tensors is missing or damaged"))?,
                storages,
            )
        }
        [0x80, ..] => unchain(bytes).ok_or_else(|| refusal("it is damaged or cut short"))?,
        _ => return Err(refusal("it does not begin as one")),
    };

    let entries =
        |id: Id| pickle.items(id).as_chunks().0.iter().filter_map(|&[key, value]| Some((pickle.text(key)?, value)));
    let weights = entries(pickle.root).find(|&(key, value)| WRAPPERS.contains(&key) && !pickle.items(value).is_empty());
    let mut waiting = vec![(String::new(), weights.map_or(pickle.root, |(_, value)| value))];
    // Views can claim far more values than their storage has.
    let (mut arrays, mut seen, mut allowance) = (Arrays::new(), HashSet::new(), 2 * bytes.len());
    let mut room = most_weights;
    while let Some((path, id)) = waiting.pop() {
        if let Some(view) = View::of(&pickle, id) {
            // Training on several GPUs wraps the network.
            let name = path[..path.len().saturating_sub(1)].trim_start_matches("module.");
            let count = view.shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
            room = room.checked_sub(count.min(allowance)).ok_or(Error::ManyWeights(most_weights as f64 / 1e6))?;
            let array = view.read(&storages, &mut allowance).ok_or_else(|| Error::DamagedTensor(name.into()))?;
            arrays.insert(name.into(), array);
        } else if seen.insert(id) {
            let inner = entries(id).filter(|(key, _)| path.len() + key.len() < LONGEST_NAME);
            waiting.extend(inner.map(|(key, value)| {
                (if MEMBERS.contains(&key) { path.clone() } else { format!("{path}{key}.") }, value)
            }));
        }
    }
    if arrays.is_empty() { Err(refusal("it holds no weights")) } else { Ok(arrays) }
}

/// `NAME/data.pkl`, and `NAME/data/KEY` for each storage. One that is damaged is left empty.
fn unzip(bytes: &[u8]) -> Option<Storages<'_>> {
    let (mut archive, mut storages) = (ZipArchive::new(Cursor::new(bytes)).ok()?, Storages::new());
    // Weights hardly compress, so an archive that would grow by more than this holds something else.
    let mut room = 3 * bytes.len() as u64;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).ok()?;
        room = room.checked_sub(entry.size())?;
        let content = if entry.compression() == CompressionMethod::Stored {
            // As PyTorch writes it, and so read in place. It can be told to leave the checksum at zero.
            let [start, length] = [entry.data_start()?, entry.size()].map(|number| usize::try_from(number).ok());
            let content = bytes.get(start?..)?.get(..length?)?;
            (entry.crc32() == 0 || entry.crc32() == crc32fast::hash(content)).then_some(content.into())
        } else {
            let (mut content, most) = (Vec::new(), entry.size() + 1);
            (&mut entry).take(most).read_to_end(&mut content).ok().map(|_| content.into())
        };
        let name = String::from_utf8_lossy(entry.name_raw().rsplit(|&byte| byte == b'/').next()?);
        storages.insert(name.into(), content.unwrap_or_default());
    }
    Some(storages)
}

/// Three pickles of preamble, the object's, and one that lists the storages; then each of those after its length.
fn unchain(mut bytes: &[u8]) -> Option<(Pickle<'_>, Storages<'_>)> {
    let [.., object, keys] = [(); 5].map(|()| Pickle::read(&mut bytes));
    let (object, keys, mut storages) = (object?, keys?, Storages::new());
    let kinds: BTreeMap<&str, Dtype> = object.persistent().filter_map(|id| storage(&object, id)).collect();
    for &key in keys.items(keys.root) {
        let (key, count) = (keys.text(key)?, u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?));
        let length = usize::try_from(count).ok()?.checked_mul(kinds.get(key)?.bitsize() / 8)?;
        // What is cut off is reported by the name of its tensor.
        let Some(content) = bytes.split_off(..length) else { break };
        storages.insert(key.into(), content.into());
    }
    Some((object, storages))
}

/// The key and the type in `("storage", class, key, device, length)`.
fn storage<'a>(pickle: &Pickle<'a>, id: Id) -> Option<(&'a str, Dtype)> {
    let &[_, class, key, ..] = pickle.items(id) else { return None };
    let kind = match pickle.text(class)?.strip_suffix("Storage")? {
        "Float" => Dtype::F32,
        "Half" => Dtype::F16,
        "BFloat16" => Dtype::BF16,
        "Double" => Dtype::F64,
        "Long" => Dtype::I64,
        "Int" => Dtype::I32,
        "Short" => Dtype::I16,
        _ => Dtype::U8,
    };
    Some((pickle.text(key)?, kind))
}

/// Where a tensor's values lie in a storage.
struct View<'a> {
    key: &'a str,
    kind: Dtype,
    offset: usize,
    shape: Vec<usize>,
    strides: Vec<usize>,
}

impl<'a> View<'a> {
    /// `None` for anything but a tensor of real numbers. Those of whole numbers are counters and indices.
    fn of(pickle: &Pickle<'a>, id: Id) -> Option<Self> {
        let call = |id: Id, function: &str| match *pickle.get(id) {
            Value::Call { callee, arguments, .. } if pickle.text(callee)?.starts_with(function) => {
                Some(pickle.items(arguments))
            }
            _ => None,
        };
        let tensor = call(id, "_rebuild_parameter").and_then(<[Id]>::first).map_or(id, |&tensor| tensor);
        let &[source, offset, shape, strides, ..] = call(tensor, "_rebuild_tensor")? else { return None };
        let Value::Persistent(source) = *pickle.get(source) else { return None };
        let (key, kind) = storage(pickle, source)
            .filter(|(_, kind)| [Dtype::F64, Dtype::F32, Dtype::F16, Dtype::BF16].contains(kind))?;
        let sizes =
            |id: Id| pickle.items(id).iter().take(MOST_AXES).map(|&size| pickle.size(size)).collect::<Option<_>>();
        Some(Self { key, kind, offset: pickle.size(offset)?, shape: sizes(shape)?, strides: sizes(strides)? })
    }

    /// `allowance` is how many more values may be read.
    fn read(self, storages: &Storages<'_>, allowance: &mut usize) -> Option<Array> {
        let count = self.shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size))?;
        if count == 0 {
            return Some(Array::new(self.shape, Vec::new()));
        }
        let axes = || self.shape.iter().copied().zip(self.strides.iter().copied());
        let span = axes().try_fold(1usize, |span, (size, stride)| span.checked_add((size - 1).checked_mul(stride)?))?;
        *allowance = allowance.checked_sub(count.max(span)).filter(|_| self.shape.len() == self.strides.len())?;
        let width = self.kind.bitsize() / 8;
        let bytes = storages.get(self.key)?.get(self.offset.checked_mul(width)?..)?.get(..span.checked_mul(width)?)?;
        let stored = decode_values(self.kind, bytes)?;
        let in_order =
            axes().rev().try_fold(1, |step, (size, stride)| (size == 1 || stride == step).then_some(step * size));
        if in_order.is_some() {
            return Some(Array::new(self.shape, stored));
        }
        let place = |index: usize| {
            axes().rev().fold((index, 0), |(rest, at), (size, stride)| (rest / size, at + rest % size * stride)).1
        };
        let values = (0..count).map(|index| stored[place(index)]).collect();
        Some(Array::new(self.shape, values))
    }
}
