//! The networks against what their authors' code computes, and against their budgets.

use std::path::{Path, PathBuf};

use burn::tensor::Device;
use limn_imaging::{Image, Size};
use serde_json::Value;

use super::*;
use crate::engine::{read, test_engines};
use crate::file::read_arrays;
use crate::layers::enlarge;
use crate::ops::MULTIPLY_ADDS;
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

struct Fixture {
    folder: PathBuf,
    manifest: Value,
    arrays: Arrays,
    /// As it is read from the tensors.
    card: Card,
}

impl Fixture {
    fn open(folder: PathBuf) -> Self {
        let manifest: Value = serde_json::from_slice(&std::fs::read(folder.join("manifest.json")).unwrap()).unwrap();
        let tensors = manifest["tensors"].as_array().unwrap().iter().filter(|entry| entry.get("scale").is_some());
        let arrays: Arrays = tensors.map(|entry| (entry["name"].as_str().unwrap().into(), filled(entry))).collect();
        Self { card: Card::of_checkpoint(&arrays, "any").unwrap(), folder, manifest, arrays }
    }

    fn small(name: &str) -> Self {
        Self::open(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name))
    }

    fn input(&self, device: &Device) -> Tensor<4> {
        let Array { shape, values, .. } = filled(&self.manifest["input"]);
        let input =
            flat_tensor(values, device).reshape([shape[0] as i32, shape[1] as i32, -1, shape[shape.len() - 1] as i32]);
        let is_grey_image = shape[1] == 1 && shape.len() == 4;
        let input = input.repeat_dim(1, if is_grey_image { 3 } else { 1 }).permute([0, 2, 3, 1]);
        if shape.len() == 4 { Tensor::cat(vec![input.clone(), input.narrow(3, 0, 1).zeros_like()], 3) } else { input }
    }

    /// Returns the multiply-adds that were counted, as a share of those that PyTorch made.
    fn assert_parity(&self) -> f64 {
        let expected = read_arrays(&std::fs::read(self.folder.join("expected.safetensors")).unwrap()).unwrap();
        self.card.architecture.check().unwrap();
        for engine in test_engines() {
            let weights = &mut Folded { arrays: &self.arrays, device: engine.device() };
            let network = build(&self.card, weights).unwrap();
            MULTIPLY_ADDS.set(0);
            let features = network.encode(self.input(engine.device()));
            for (level, output) in self.manifest["outputs"].as_array().unwrap().iter().enumerate() {
                let logits = match &self.card.architecture {
                    Architecture::NnFormer(config) if level > 0 => config
                        .head(weights, level, self.card.output_channels())
                        .unwrap()
                        .forward(features.0[level].clone()),
                    // The pipeline enlarges logits itself.
                    Architecture::Segtran(_) => enlarge(network.decode(&features, None).logits, 2, false),
                    _ => network.decode(&features, None).logits,
                };
                let logits = pollster::block_on(read(logits.permute([0, 3, 1, 2]))).unwrap();
                let (key, stride) = (output["key"].as_str().unwrap(), output["stride"].as_u64().unwrap() as usize);
                assert_eq!(logits.len().div_ceil(stride), expected[key].values.len());
                let errors = logits.iter().step_by(stride).zip(&expected[key].values).map(|(a, b)| (a - b).abs());
                let worst = errors.fold(0.0, f32::max);
                println!("{} {key}: off by {worst:e} on {engine:?}", self.manifest["name"]);
                assert!(f64::from(worst) < self.manifest["tolerance_abs"].as_f64().unwrap());
            }
        }
        MULTIPLY_ADDS.get() as f64 / self.manifest["macs"]["total"].as_f64().unwrap()
    }
}

#[test]
fn unext_matches_its_authors() {
    for (name, published) in [("unext", UNeXtConfig::STANDARD), ("unext_s", UNeXtConfig::SMALL)] {
        let fixture = Fixture::small(name);
        assert_eq!(fixture.card.architecture, Architecture::UNeXt(published));
        assert!(fixture.assert_parity() >= 1.0);
    }
}

#[test]
fn a_small_segtran_matches_its_authors() {
    assert!(Fixture::small("segtran_r34_small").assert_parity() >= 1.0);
}

#[test]
fn a_small_nnformer_matches_its_authors() {
    let mut fixture = Fixture::small("nnformer_small");
    let Architecture::NnFormer(config) = &mut fixture.card.architecture else { panic!("another network") };
    config.crop = [32, 64, 96];
    assert!(fixture.assert_parity() >= 1.0);
}

#[test]
#[ignore = "the published sizes take a minute and 3 GB"]
fn the_published_sizes_match_their_authors() {
    let shared = PathBuf::from(std::env::var_os("LIMN_TEST_DATA").expect("LIMN_TEST_DATA names the fixtures' folder"));
    for name in ["transunet", "segtran_effb4", "segtran_r101", "nnformer_acdc", "nnformer_tumor", "nnformer_synapse"] {
        Fixture::open(shared.join("parity").join(name)).assert_parity();
    }
}

#[test]
fn a_checkpoint_that_does_not_fit_is_refused_by_a_tensors_name() {
    let Fixture { arrays, .. } = Fixture::small("segtran_r34_small");
    let refusal = |change: &dyn Fn(&mut Arrays)| {
        let mut arrays = arrays.clone();
        change(&mut arrays);
        let file = Card::of_checkpoint(&arrays, "any").and_then(|card| crate::ModelFile { card, arrays }.checked());
        file.err().unwrap().to_string()
    };
    let gap = refusal(&|arrays| arrays.retain(|name, _| !name.starts_with("backbone.layer2.1.")));
    assert_eq!(gap, "the tensor `backbone.layer2.1.conv1.weight` is missing");
    assert!(refusal(&|arrays| arrays.get_mut("in_gn4b.bias").unwrap().shape = vec![2, 256]).contains("`in_gn4b.bias`"));
    assert!(refusal(&|arrays| arrays.get_mut("out_conv.weight").unwrap().shape.clear()).contains("`out_conv.weight`"));
    assert!(
        refusal(&|arrays| arrays.get_mut("out_gn2b.bias").unwrap().values[3] = f32::NAN).contains("`out_gn2b.bias`")
    );
    assert!(refusal(&|arrays| arrays.retain(|name, _| name.starts_with("backbone."))).contains("`backbone.bn1.bias`"));
}

#[test]
fn the_default_model_takes_less_arithmetic_than_unext() {
    const UNEXT: usize = 562_003_968;
    let file = std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../public/models/limn.safetensors")).unwrap();
    let model = Model::load(&file, &Engine::cpu()).unwrap();
    MULTIPLY_ADDS.set(0);
    pollster::block_on(model.analyse(&Image::from_fn(Size::square(8), |_, _| [0; 3]), None)).unwrap();
    println!("{} multiply-adds", MULTIPLY_ADDS.get());
    assert!((UNEXT / 2..UNEXT).contains(&MULTIPLY_ADDS.get()));
}
