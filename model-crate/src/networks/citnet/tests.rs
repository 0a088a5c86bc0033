//! Each part against a plainer way to compute it.

use burn::tensor::Device;
use rand::prelude::*;

use super::acam::{Branch, HEAD_WIDTH, windows};
use super::*;
use crate::engine::test_engines;
use crate::ops::MULTIPLY_ADDS;
use crate::weights::{ConvWeights, Folded, NormSlots, Role, Slot, flat_tensor};
use crate::{Array, Arrays};

fn noise(count: usize, seed: usize) -> Vec<f32> {
    let mut random = StdRng::seed_from_u64(seed as u64);
    (0..count).map(|_| random.random_range(-1.0..1.0)).collect()
}

fn map(shape: [usize; 4], seed: usize, device: &Device) -> Tensor<4> {
    flat_tensor(noise(shape.iter().product(), seed), device).reshape(shape)
}

fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().iter().collect()
}

fn assert_close(found: &[f32], expected: &[f32], what: &str) {
    assert_eq!(found.len(), expected.len());
    let scale = expected.iter().fold(1.0f32, |most, value| most.max(value.abs()));
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4 * scale), "{what}");
}

/// Makes up each tensor that is asked for, and keeps it. One of them may be moved a step along a fixed direction.
struct MadeUp {
    device: Device,
    given: Vec<(Slot, Tensor<1>)>,
    moved: Option<(usize, f32)>,
}

impl MadeUp {
    fn on(device: &Device) -> Self {
        Self { device: device.clone(), given: Vec::new(), moved: None }
    }

    fn direction(slot: &Slot, index: usize) -> Vec<f32> {
        slot.pack(&noise(slot.shape.iter().product::<usize>() * slot.stored_names().len(), index))
    }
}

impl Weights for MadeUp {
    fn device(&self) -> &Device {
        &self.device
    }

    fn take(&mut self, slot: Slot) -> Result<Tensor<1>, Error> {
        let index = self.given.len();
        let step = self.moved.filter(|moved| moved.0 == index).map_or(0.0, |moved| moved.1);
        let scale = if slot.role == Role::Gain { 1.0 } else { 0.3 };
        let [start, direction] =
            [1000 + index, index].map(|seed| flat_tensor(Self::direction(&slot, seed), &self.device));
        let tensor = (start * scale + direction * step).detach();
        let tensor = if self.device.is_autodiff() { tensor.require_grad() } else { tensor };
        self.given.push((slot, tensor.clone()));
        Ok(tensor)
    }

    fn take_conv(&mut self, kernel: Slot, bias: Option<Slot>, norm: Option<NormSlots>) -> Result<ConvWeights, Error> {
        let (kernel, bias) = (self.take(kernel)?, bias.map(|bias| self.take(bias)).transpose()?);
        norm.map(|norm| self.take(norm.affine)).transpose()?;
        Ok(ConvWeights { kernel, steps: None, bias, norm: None })
    }
}

#[test]
fn both_sizes_keep_within_the_papers_budget() {
    let device = Device::flex();
    for (config, most_parameters, most_work) in
        [(CitNetConfig::TINY, 11.58e6, 4.53e9), (CitNetConfig::BASE, 21.24e6, 13.29e9)]
    {
        let mut weights = MadeUp::on(&device);
        let network = config.build(224, 3, &mut weights).unwrap();
        let count = |(slot, _): &(Slot, _)| slot.shape.iter().product::<usize>() * slot.stored_names().len();
        let parameters: usize = weights.given.iter().map(count).sum();
        MULTIPLY_ADDS.set(0);
        let logits = network.decode(&network.encode(map([1, 224, 224, 4], 0, &device)), None).logits;
        println!("{parameters} parameters, {} multiply-adds", MULTIPLY_ADDS.get());
        assert_eq!(logits.dims(), [1, 112, 112, 3]);
        assert!(parameters as f64 <= most_parameters && MULTIPLY_ADDS.get() as f64 <= most_work);
    }
}

#[test]
fn ddconv_with_one_expert_and_no_offsets_is_a_plain_convolution() {
    let array =
        |shape: &[usize], values: &dyn Fn(usize) -> Vec<f32>| Array::new(shape.into(), values(shape.iter().product()));
    let zeros = |shape: &[usize]| array(shape, &|count| vec![0.0; count]);
    let arrays = Arrays::from([
        ("d.offsets.weight".into(), zeros(&[18, 8, 3, 3])),
        ("d.offsets.bias".into(), zeros(&[18])),
        ("d.gate.weight".into(), zeros(&[1, 8])),
        ("d.gate.bias".into(), array(&[1], &|_| vec![30.0])),
        ("d.experts.0.weight".into(), array(&[16, 8, 3, 3], &|count| noise(count, 1))),
    ]);
    for engine in test_engines() {
        let (weights, input) =
            (&mut Folded { arrays: &arrays, device: engine.device() }, map([2, 5, 7, 8], 0, engine.device()));
        let plain =
            ConvConfig::new("d.experts.0", [8, 16], Window::dense(3, 1)).with_bias(false).build(weights).unwrap();
        let deformed = DdConv::new(weights, "d", [8, 16], 1).unwrap().forward(input.clone());
        assert_close(&values(deformed), &values(plain.forward(input)), "DDConv");
    }
}

#[cfg(feature = "import")]
#[test]
fn ddconv_matches_torchvision() {
    let arrays = crate::read_checkpoint(&crate::checkpoint::tests::fixture("ddconv"), usize::MAX).unwrap();
    for engine in test_engines() {
        let input = flat_tensor(arrays["ddconv.input"].values.clone(), engine.device()).reshape([2, 8, 6, 5]);
        let layer =
            DdConv::new(&mut Folded { arrays: &arrays, device: engine.device() }, "ddconv", [8, 16], 3).unwrap();
        let output = layer.forward(input.permute([0, 2, 3, 1])).permute([0, 3, 1, 2]);
        assert_close(&values(output), &arrays["ddconv.output"].values, "DDConv");
    }
}

#[test]
fn each_attention_branch_matches_a_naive_loop() {
    const SIDE: usize = 6;
    const WINDOW: usize = 4;
    const CHANNELS: usize = 2 * HEAD_WIDTH;
    let projected = noise(SIDE * SIDE * 3 * CHANNELS, 0);
    let at = |part: usize, [y, x, channel]: [usize; 3]| projected[((y * SIDE + x) * 3 + part) * CHANNELS + channel];
    let places: Vec<[usize; 3]> = crate::layers::Grid([SIDE, SIDE, CHANNELS]).places().collect();
    for (branch, shift) in Branch::ALL.into_iter().flat_map(|branch| [(branch, 0), (branch, WINDOW / 2)]) {
        // Of rows, columns and channels, those that tell tokens apart. The others tell a token's features apart.
        let (is_token, features) = match branch {
            Branch::Spatial => ([true, true, false], HEAD_WIDTH),
            Branch::Channel => ([false, false, true], WINDOW * WINDOW),
            Branch::ChannelAndHeight => ([true, false, true], WINDOW),
            Branch::ChannelAndWidth => ([false, true, true], WINDOW),
        };
        let pair = |token: [usize; 3], feature: [usize; 3]| {
            [0, 1, 2].map(|axis| if is_token[axis] { token } else { feature }[axis])
        };
        let block = |[y, x, channel]: [usize; 3]| [(y + shift) / WINDOW, (x + shift) / WINDOW, channel / HEAD_WIDTH];
        let naive = |&place: &[usize; 3]| {
            let near = || places.iter().copied().filter(|&other| block(other) == block(place));
            let (mut sum, mut total) = (0.0, 0.0);
            for key in near().filter(|&other| pair(other, place) == other) {
                let score: f32 =
                    near().filter(|&own| pair(place, own) == own).map(|own| at(0, own) * at(1, pair(key, own))).sum();
                let weight = (score / (features as f32).sqrt()).exp();
                (sum, total) = (sum + weight * at(2, key), total + weight);
            }
            sum / total
        };
        let expected: Vec<f32> = places.iter().map(naive).collect();
        for engine in test_engines() {
            let windows = windows(SIDE, WINDOW, shift > 0);
            let cut =
                windows.cut(flat_tensor(projected.clone(), engine.device()).reshape([1, SIDE, SIDE, 3 * CHANNELS]));
            let found = windows.join(branch.attend(cut, windows.regions().as_ref()));
            assert_close(&values(found), &expected, &format!("{branch:?} shifted by {shift}"));
        }
    }
}

#[test]
fn shifted_windows_reach_past_plain_ones_and_never_across_the_wrap() {
    let device = Device::flex();
    let changed_by = |pixel: usize, shifted: bool| -> Vec<usize> {
        let acam = Acam::new(&mut MadeUp::on(&device), "acam", 16, [16, 8], shifted).unwrap();
        let plain = map([1, 16, 16, 16], 0, &device);
        let marked =
            plain.clone().slice_assign([0..1, pixel..pixel + 1, pixel..pixel + 1], map([1, 1, 1, 16], 1, &device));
        let change = values((acam.forward(marked) - acam.forward(plain)).abs().sum_dim(3));
        // The rows and the columns in which anything changed.
        (0..16).filter(|line| (0..16).any(|at| change[line * 16 + at] + change[at * 16 + line] > 1e-6)).collect()
    };
    assert_eq!(changed_by(6, false), Vec::from_iter(0..8));
    assert_eq!(changed_by(6, true), Vec::from_iter(4..12));
    assert_eq!(changed_by(0, true), Vec::from_iter(0..4));
    assert_eq!(changed_by(15, true), Vec::from_iter(12..16));
}

#[test]
fn gradients_match_finite_differences() {
    const STEP: f32 = 1e-3;
    let device = Device::flex().autodiff();
    let loss = |moved| {
        let weights = &mut MadeUp { moved, ..MadeUp::on(&device) };
        let input = weights.take(Slot::new("input", &[2 * 6 * 6 * 8], Role::Gain)).unwrap().reshape([2, 6, 6, 8]);
        let hidden = DdConv::new(weights, "ddconv", [8, 16], 2).unwrap().forward(input);
        let hidden = Acam::new(weights, "acam", 16, [6, 4], true).unwrap().forward(hidden);
        let output = Lpm::new(weights, "lpm", 16).unwrap().forward(hidden) * map([2, 6, 6, 16], 99, &device);
        (output, std::mem::take(&mut weights.given))
    };
    let (output, given) = loss(None);
    let gradients = output.sum().backward();
    for (index, (slot, tensor)) in given.iter().enumerate() {
        let gradient = values(tensor.grad(&gradients).unwrap());
        let slope: f32 = gradient.iter().zip(MadeUp::direction(slot, index)).map(|(a, b)| a * b).sum();
        let [after, before] = [STEP, -STEP].map(|step| loss(Some((index, step))).0);
        let measured = (after - before).sum().into_scalar::<f32>() / (2.0 * STEP);
        // Bilinear sampling has a kink at every whole offset, and a step crosses a few.
        let size = gradient.iter().map(|value| value * value).sum::<f32>().sqrt();
        assert!(
            size > 0.05 && (slope - measured).abs() < 0.02 * size + 0.005,
            "{}: {slope} against {measured}",
            slot.name
        );
    }
}
