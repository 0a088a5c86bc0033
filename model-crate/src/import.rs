use std::path::Path;

use pytorch_reader::{DType, PytorchReader};
use safetensors::Dtype;

use crate::file::{decode_values, read_arrays};
use crate::{Array, Arrays, Error};

/// The tensors of a PyTorch checkpoint or a safetensors file. No code in a checkpoint is run.
pub fn read_checkpoint(path: &Path) -> Result<Arrays, Error> {
    let unreadable = |error: &dyn std::error::Error| Error::Checkpoint(error.to_string());
    let bytes = std::fs::read(path).map_err(|error| unreadable(&error))?;
    // A safetensors file is a length and then a JSON object.
    if bytes.get(8) == Some(&b'{') {
        return read_arrays(&bytes);
    }
    let reader = PytorchReader::new(path).map_err(|error| unreadable(&error))?;
    let mut arrays = Arrays::new();
    for (name, tensor) in reader.tensors() {
        let dtype = match tensor.dtype() {
            DType::F32 => Dtype::F32,
            DType::F16 => Dtype::F16,
            DType::BF16 => Dtype::BF16,
            _ => continue,
        };
        // Training scripts nest the weights, and training on several GPUs wraps them again.
        let name = ["state_dict.", "model.", "module."]
            .iter()
            .fold(&name[..], |name, prefix| name.strip_prefix(prefix).unwrap_or(name));
        let values = decode_values(dtype, &tensor.read().map_err(|error| unreadable(&error))?);
        arrays.extend(values.map(|values| (name.into(), Array::new(tensor.shape().to_vec(), values))));
    }
    Ok(arrays)
}
