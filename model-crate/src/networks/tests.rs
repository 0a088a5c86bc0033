//! The networks against what their authors' code computes, and against their budgets.

use std::path::Path;

use limn_imaging::{Image, Size};
use serde_json::Value;

use super::*;
use crate::engine::{read, test_engines};
use crate::file::read_arrays;
use crate::ops::{INPUT_GROUP, MULTIPLY_ADDS};
use crate::weights::{Folded, flat_tensor};
use crate::{Array, Arrays, Engine, Model};

/// The fixtures' rule for making a tensor from its name: FNV-1a, then SplitMix64.
fn filled(entry: &Value) -> Array {
    let shape: Vec<usize> = serde_json::from_value(entry["shape"].clone()).unwrap();
    let [centre, scale] = ["center", "scale"].map(|key| entry[key].as_f64().unwrap() as f32);
    let name = entry["name"].as_str().unwrap().bytes();
    let seed = name.fold(0xcbf29ce484222325u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100000001b3));
    let value = |index: u64| {
        let z = seed.wrapping_add(index.wrapping_mul(0x9E3779B97F4A7C15));
        let z = (z ^ (z >> 30)).wrapping_mul(0xBF58476D1CE4E5B9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94D049BB133111EB);
        centre + scale * (((z ^ (z >> 31)) >> 40) as f32 / 8388608.0 - 1.0)
    };
    let values = (1..=shape.iter().product::<usize>() as u64).map(value).collect();
    Array::new(shape, values)
}

fn assert_parity(fixture: &str, published: UNeXtConfig) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(fixture);
    let manifest: Value = serde_json::from_slice(&std::fs::read(folder.join("manifest.json")).unwrap()).unwrap();
    let expected = read_arrays(&std::fs::read(folder.join("expected.safetensors")).unwrap()).unwrap();
    let tensors = manifest["tensors"].as_array().unwrap().iter().filter(|entry| entry["kind"] != "computed");
    let arrays: Arrays = tensors.map(|entry| (entry["name"].as_str().unwrap().into(), filled(entry))).collect();
    let (config, labels) = UNeXtConfig::of_checkpoint(&arrays).unwrap();
    assert_eq!(config, published);

    let Array { shape, values, .. } = filled(&manifest["input"]);
    for engine in test_engines() {
        let network = config.build(labels, &mut Folded { arrays: &arrays, device: engine.device() }).unwrap();
        let input = flat_tensor(values.clone(), engine.device())
            .reshape([shape[0], 3, shape[2], shape[3]])
            .permute([0, 2, 3, 1]);
        let padding = input.clone().narrow(3, 0, INPUT_GROUP - 3).zeros_like();
        let logits = network.decode(&network.encode(Tensor::cat(vec![input, padding], 3)), None).logits;
        let logits = pollster::block_on(read(logits.permute([0, 3, 1, 2]))).unwrap();
        assert_eq!(logits.len(), expected["logits"].values.len());
        let worst = logits.iter().zip(&expected["logits"].values).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        assert!(f64::from(worst) < manifest["tolerance_abs"].as_f64().unwrap(), "off by {worst} on {engine:?}");
    }
}

#[test]
fn unext_matches_its_authors() {
    assert_parity("unext", UNeXtConfig::STANDARD);
}

#[test]
fn unext_s_matches_its_authors() {
    assert_parity("unext_s", UNeXtConfig::SMALL);
}

#[test]
fn the_default_model_takes_less_arithmetic_than_unext() {
    const UNEXT: usize = 562_003_968;
    let file = std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../public/models/limn.safetensors")).unwrap();
    let model = Model::load(&file, &Engine::cpu()).unwrap();
    let Architecture::Limn(config) = &model.card().architecture else { panic!("another network") };
    // Attention's two products are all the arithmetic that is not a convolution.
    let attention = 2 * (model.card().preprocessing.side as usize / 32).pow(4) * config.widths[2];
    MULTIPLY_ADDS.set(attention);
    pollster::block_on(model.analyse(&Image::from_fn(Size::square(8), |_, _| [0; 3]), None)).unwrap();
    println!("{} multiply-adds", MULTIPLY_ADDS.get());
    assert!((UNEXT / 2..UNEXT).contains(&MULTIPLY_ADDS.get()));
}
