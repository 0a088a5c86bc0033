//! Each kernel, and each of its gradients, against the same thing made of burn's own operations on the CPU.

use burn::tensor::activation::relu;
use burn::tensor::module::{conv2d, interpolate, max_pool2d};
use burn::tensor::ops::{ConvOptions, InterpolateMode, InterpolateOptions, MaxPoolOptions};
use burn::tensor::{Device, Tensor, TensorData};

use super::*;
use crate::engine::test_engines;

const ACTIVATIONS: [Activation; 7] = {
    use Activation::*;
    [Identity, Relu, HardSigmoid, HardSwish, Sigmoid, Swish, Gelu]
};

fn noise(shape: [usize; 4], seed: usize, device: &Device) -> Tensor<4> {
    use rand::prelude::*;
    let mut random = StdRng::seed_from_u64(seed as u64);
    let values: Vec<f32> = (0..shape.iter().product()).map(|_| random.random_range(-2.0..2.0)).collect();
    Tensor::from_data(TensorData::new(values, shape), device)
}

type Operation<'a, const N: usize> = &'a dyn Fn([Tensor<4>; N]) -> Tensor<4>;

/// The plain output, the output under autodiff, and the gradient of each input.
fn results<const N: usize>(shapes: [[usize; 4]; N], operation: Operation<N>, device: &Device) -> Vec<Vec<f32>> {
    let plain: [_; N] = std::array::from_fn(|index| noise(shapes[index], index, device));
    let tracked = plain.clone().map(|input| input.autodiff().require_grad());
    let output = operation(tracked.clone());
    let gradients = (output.clone() * noise(output.dims(), 99, device).autodiff()).sum().backward();
    let all = [operation(plain), output].into_iter().chain(tracked.iter().map(|input| input.grad(&gradients).unwrap()));
    all.map(|tensor| tensor.into_data().iter().collect()).collect()
}

fn assert_agree<const N: usize>(case: &str, shapes: [[usize; 4]; N], ours: Operation<N>, reference: Operation<N>) {
    COMPOSED.set(true);
    let expected = results(shapes, reference, &Device::flex());
    COMPOSED.set(false);
    for engine in test_engines() {
        for (index, (found, expected)) in results(shapes, ours, engine.device()).iter().zip(&expected).enumerate() {
            assert_eq!(found.len(), expected.len());
            let scale = expected.iter().fold(1.0f32, |most, value| most.max(value.abs()));
            let wrong = found.iter().zip(expected).position(|(a, b)| (a - b).abs() > 1e-4 * scale || a.is_nan());
            assert_eq!(wrong, None, "{case}: result {index} on {engine:?}");
        }
    }
}

fn channels_first(map: Tensor<4>) -> Tensor<4> {
    map.permute([0, 3, 1, 2])
}

fn channels_last(map: Tensor<4>) -> Tensor<4> {
    map.permute([0, 2, 3, 1])
}

#[test]
fn convolutions_match() {
    let cases = [
        (Window::POINT, [3, 7, 5, 24], 40, Activation::HardSwish),
        (Window::POINT, [2, 65, 63, 8], 16, Activation::Identity),
        (Window::dense(3, 1), [2, 9, 6, 16], 32, Activation::Relu),
        (Window::dense(3, 1), [1, 67, 63, 8], 32, Activation::Identity),
        // The CPU computes these two by Winograd's method.
        (Window::dense(3, 1), [2, 8, 32, 16], 40, Activation::Relu),
        (Window::dense(3, 1), [1, 4, 64, 8], 8, Activation::Identity),
        (Window::dense(3, 2), [2, 10, 7, 8], 8, Activation::HardSigmoid),
        (Window::dense(3, 1), [2, 5, 6, 12], 8, Activation::Gelu),
        (Window::dense(1, 2), [2, 7, 6, 4], 16, Activation::Swish),
        (Window::dense(7, 2), [1, 12, 9, 8], 8, Activation::Sigmoid),
        (Window::depthwise(3, 1), [2, 5, 9, 40], 40, Activation::Relu),
        (Window::depthwise(5, 2), [3, 12, 9, 16], 16, Activation::HardSwish),
        (Window::depthwise(5, 1), [1, 61, 59, 40], 40, Activation::Identity),
    ];
    for (window, input, outputs, activation) in cases {
        let (inputs, groups) = if window.depthwise { (1, outputs) } else { (input[3], 1) };
        let shapes = [
            input,
            [window.side, window.side, inputs, outputs],
            [1, 1, 1, outputs],
            window.output_shape(input, outputs),
        ];
        let options = ConvOptions::new([window.stride; 2], [window.side / 2; 2], [1; 2], groups);
        assert_agree(
            &format!("{window:?} on {input:?}"),
            shapes,
            &|[x, kernel, bias, skip]| {
                convolve(x, &Kernel::new(kernel, window, None), Some(bias.reshape([outputs])), Some(skip), activation)
            },
            &|[x, kernel, bias, skip]| {
                let plain = conv2d(channels_first(x), kernel.permute([3, 2, 0, 1]), None, options.clone());
                activate(channels_last(plain) + bias, activation) + skip
            },
        );
    }
}

#[test]
#[expect(clippy::disallowed_methods)]
fn products_match_with_ragged_repeated_and_transposed_factors() {
    for shapes in [[[2, 3, 7, 5], [2, 3, 5, 9]], [[1, 3, 1, 33], [2, 1, 33, 18]], [[1, 1, 16, 1], [1, 1, 1, 3]]] {
        assert_agree(&format!("{shapes:?}"), shapes, &|[a, b]| multiply(a, b), &|[a, b]| a.matmul(b));
    }
    let views = |[a, b]: [Tensor<4>; 2]| (a.swap_dims(1, 2).narrow(3, 2, 6), b.narrow(1, 1, 3).transpose());
    assert_agree(
        "views",
        [[2, 10, 3, 9], [2, 4, 13, 6]],
        &|factors| multiply(views(factors.clone()).0, views(factors).1),
        &|factors| views(factors.clone()).0.matmul(views(factors).1),
    );
}

#[test]
fn whole_numbers_give_what_floats_do_even_where_every_product_is_the_largest() {
    let device = Device::flex();
    let varied = |shape, seed| noise(shape, seed, &device);
    let cases = [
        (Window::dense(3, 2), varied([2, 9, 7, 12], 0), (varied([3, 3, 12, 24], 1) * 63.0).round()),
        (Window::POINT, varied([1, 1, 1, 64], 0) * 1e-6, (varied([1, 1, 64, 8], 1) * 63.0).round()),
        (Window::POINT, Tensor::full([1, 3, 3, 2048], -5.0, &device), Tensor::full([1, 1, 2048, 8], 127.0, &device)),
        (Window::POINT, Tensor::zeros([1, 2, 2, 8], &device), Tensor::ones([1, 1, 8, 8], &device)),
    ];
    for (window, input, levels) in cases {
        // Folding a batch norm in can make a step negative, or zero.
        let steps: Vec<f32> = (0..levels.dims()[3]).map(|output| (output as f32 - 3.0) / 70.0).collect();
        let weights = levels * Tensor::<1>::from_floats(&steps[..], &device).unsqueeze();
        let [whole, floats] = [Some(steps), None].map(|steps| {
            convolve(input.clone(), &Kernel::new(weights.clone(), window, steps), None, None, Activation::Identity)
        });
        let largest = |map: Tensor<4>| map.abs().max().into_scalar::<f32>();
        assert!(largest(whole - floats.clone()) <= 1e-4 * largest(floats), "{window:?} on {:?}", input.dims());
    }
}

#[test]
fn the_kernel_gradient_of_a_first_layer_matches() {
    let (window, options) = (Window::dense(3, 2), ConvOptions::new([2; 2], [1; 2], [1; 2], 1));
    let image = |kernel: &Tensor<4>| noise([2, 14, 10, INPUT_GROUP], 7, &kernel.device());
    assert_agree(
        "first layer",
        [[3, 3, INPUT_GROUP, 16]],
        &|[kernel]| convolve(image(&kernel), &Kernel::new(kernel, window, None), None, None, Activation::Identity),
        &|[kernel]| {
            channels_last(conv2d(channels_first(image(&kernel)), kernel.permute([3, 2, 0, 1]), None, options.clone()))
        },
    );
}

#[test]
fn upsampling_matches() {
    let options =
        InterpolateOptions::new(InterpolateMode::Bilinear).with_align_corners(false).with_output_size([6, 10]);
    assert_agree(
        "upsample",
        [[2, 3, 5, 8], [2, 6, 10, 8]],
        &|[x, skip]| upsample(x, Some(skip), Activation::Relu),
        &|[x, skip]| relu(channels_last(interpolate(channels_first(x), options.clone()))) + skip,
    );
}

#[test]
fn pooling_matches() {
    assert_agree("max pool", [[2, 6, 10, 8]], &|[x]| max_pool(x), &|[x]| {
        channels_last(max_pool2d(channels_first(x), MaxPoolOptions::new([2; 2]).with_stride([2; 2])))
    });
}

#[test]
fn batch_norm_matches() {
    for activation in ACTIVATIONS {
        assert_agree(
            &format!("batch norm with {activation:?}"),
            [[3, 21, 19, 24], [2, 1, 1, 24]],
            &|[x, affine]| normalise(x.clone(), batch_moments(x), affine.reshape([2, 24]), activation),
            &|[x, affine]| {
                let mean = |map: Tensor<4>| map.mean_dim(0).mean_dim(1).mean_dim(2);
                let centred = x.clone() - mean(x);
                let standard = centred.clone() / (mean(centred.square()) + EPSILON).sqrt();
                activate(standard * affine.clone().narrow(0, 1, 1) + affine.narrow(0, 0, 1), activation)
            },
        );
    }
}

#[test]
fn enlarging_matches_with_either_alignment() {
    for corners in [false, true] {
        let options =
            InterpolateOptions::new(InterpolateMode::Bilinear).with_align_corners(corners).with_output_size([12, 20]);
        assert_agree(
            "enlarge",
            [[2, 3, 5, 6]],
            &|[x]| Blend::bilinear([3, 5], [12, 20], corners).apply(x, 20),
            &|[x]| channels_last(interpolate(channels_first(x), options.clone())),
        );
    }
}

/// The reference is the same operation, composed.
fn assert_as_composed<const N: usize>(case: &str, shapes: [[usize; 4]; N], operation: Operation<N>) {
    assert_agree(case, shapes, operation, operation);
}

#[test]
fn fused_operations_match_their_composed_forms() {
    assert_as_composed("layer norm", [[19, 5, 3, 12], [2, 1, 1, 12]], &|[x, affine]| {
        layer_norm(x, affine.flatten(1, 3), 1e-3)
    });
    for (groups, activation) in [(1, Activation::Identity), (4, Activation::Relu), (24, Activation::Swish)] {
        assert_as_composed("group norm", [[3, 9, 11, 24], [2, 1, 1, 24]], &|[x, affine]| {
            group_norm(x, affine.flatten(1, 3), groups, 1e-3, activation)
        });
    }
    assert_as_composed("attention", [[2, 1, 16, 48]], &|[x]| attend(x, 1, None, None));
    assert_as_composed("attention in regions", [[7, 3, 11, 36], [1, 2, 11, 11]], &|[x, bias]| {
        attend(x, 2, Some(bias.flatten(0, 1)), Some((0..33).map(|token| token / 15).collect()))
    });
    assert_as_composed("copying", [[2, 2, 2, 1]], &|[x]| Blend::copying([Some(3), None, Some(3), Some(0)]).apply(x, 2));
    assert_as_composed("deforming", [[2, 5, 4, 8], [2, 5, 4, 18]], &|[x, offsets]| {
        sample_deformed(x, offsets * 2.0).unsqueeze()
    });
}
