//! Ties each kernel to its gradients in burn's automatic differentiation.

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::ops::FloatTensorOps;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, AutodiffBackend, Backend, TensorMetadata};

use super::training::{BatchNorm, KernelGradients};
use super::{Activation, Kernels, OUTPUT_GROUP, Optional, Packing, Window};

/// Given the output's gradient and which inputs want one, returns theirs.
type Rule<B, const N: usize> = dyn FnOnce(FloatTensor<B>, [bool; N]) -> [Option<FloatTensor<B>>; N] + Send;

struct Step<B: Backend, const N: usize>(Box<Rule<B, N>>);

impl<B: Backend, const N: usize> std::fmt::Debug for Step<B, N> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Step")
    }
}

impl<B: Backend, const N: usize> Backward<B, N> for Step<B, N> {
    type State = ();

    fn backward(self, ops: Ops<(), N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let results = self.0(gradients.consume::<B>(&ops.node), ops.parents.each_ref().map(Option::is_some));
        for (parent, result) in ops.parents.into_iter().zip(results) {
            if let Some((parent, result)) = parent.zip(result) {
                gradients.register::<B>(parent.id, result);
            }
        }
    }
}

pub(super) fn record<B: Backend, C: CheckpointStrategy, const N: usize>(
    inputs: [&FloatTensor<Autodiff<B, C>>; N],
    output: FloatTensor<B>,
    rule: impl FnOnce(FloatTensor<B>, [bool; N]) -> [Option<FloatTensor<B>>; N] + Send + 'static,
) -> FloatTensor<Autodiff<B, C>> {
    match Step::<B, N>(Box::new(rule)).prepare::<C>(inputs.map(|input| input.node())).compute_bound().stateful() {
        OpsKind::Tracked(step) => step.finish((), output),
        OpsKind::UnTracked(step) => step.finish(output),
    }
}

/// The activation and the skip are not fused here; see [`super::unfused`].
impl<B: KernelGradients, C: CheckpointStrategy> Kernels for Autodiff<B, C> {
    fn convolve(
        input: FloatTensor<Self>,
        kernel: FloatTensor<Self>,
        bias: Optional<Self>,
        _skip: Optional<Self>,
        window: Window,
        _activation: Activation,
        packing: Packing,
    ) -> FloatTensor<Self> {
        let (x, weights) = (input.primitive().clone(), kernel.primitive().clone());
        let bias = bias.get();
        let offsets = bias.as_ref().map_or(Optional::Absent, |bias| Optional::Given(bias.primitive().clone()));
        let output =
            B::convolve(x.clone(), weights.clone(), offsets, Optional::Absent, window, Activation::Identity, packing);
        let gradients = move |gradient: FloatTensor<B>, wanted: [bool; 2]| {
            let swapped = if window.depthwise { weights } else { B::float_swap_dims(weights, 2, 3) };
            [
                wanted[0].then(|| input_gradient::<B>(gradient.clone(), swapped, x.shape().dims(), window)),
                wanted[1].then(|| B::convolve_kernel_gradient(gradient, x, window)),
            ]
        };
        match bias {
            None => record::<B, C, 2>([&input, &kernel], output, gradients),
            Some(bias) => record::<B, C, 3>([&input, &kernel, &bias], output, |gradient, [input, kernel, bias]| {
                let [input, kernel] = gradients(gradient.clone(), [input, kernel]);
                [input, kernel, bias.then(|| channel_sums::<B>(gradient))]
            }),
        }
    }

    fn upsample(input: FloatTensor<Self>, _skip: Optional<Self>, _activation: Activation) -> FloatTensor<Self> {
        let output = B::upsample(input.primitive().clone(), Optional::Absent, Activation::Identity);
        record::<B, C, 1>([&input], output, |gradient, _| [Some(B::upsample_gradient(gradient))])
    }

    fn multiply(left: FloatTensor<Self>, right: FloatTensor<Self>) -> FloatTensor<Self> {
        Self::float_matmul(left, right)
    }

    fn max_pool(input: FloatTensor<Self>) -> FloatTensor<Self> {
        let x = input.primitive().clone();
        record::<B, C, 1>([&input], B::max_pool(x.clone()), |gradient, _| [Some(B::max_pool_gradient(gradient, x))])
    }
}

/// A kernel writes whole groups of channels, so an input with half a group over gets some spare ones for a moment.
fn input_gradient<B: KernelGradients>(
    gradient: FloatTensor<B>,
    kernel: FloatTensor<B>,
    [batch, height, width, channels]: [usize; 4],
    window: Window,
) -> FloatTensor<B> {
    let first =
        |tensor, count: usize| B::float_slice(tensor, &[(..).into(), (..).into(), (..).into(), (..count).into()]);
    match channels % OUTPUT_GROUP {
        0 => B::convolve_input_gradient(gradient, kernel, [batch, height, width, channels], window),
        spare => {
            let kernel = B::float_cat(vec![kernel.clone(), first(kernel, spare)], 3);
            first(
                B::convolve_input_gradient(gradient, kernel, [batch, height, width, channels + spare], window),
                channels,
            )
        }
    }
}

/// By way of the means, whose kernel suits many rows of few channels far better than a general sum does.
fn channel_sums<B: KernelGradients>(input: FloatTensor<B>) -> FloatTensor<B> {
    let [batch, height, width, channels] = input.shape().dims();
    let moments = B::float_reshape(B::batch_moments(input), [2 * channels].into());
    B::float_mul_scalar(B::float_slice(moments, &[(0..channels).into()]), ((batch * height * width) as f32).into())
}

impl<B: KernelGradients, C: CheckpointStrategy> BatchNorm for Autodiff<B, C> {
    fn batch_moments(input: FloatTensor<Self>) -> FloatTensor<Self> {
        Self::from_inner(B::batch_moments(input.primitive().clone()))
    }

    fn normalise(
        input: FloatTensor<Self>,
        moments: FloatTensor<Self>,
        affine: FloatTensor<Self>,
        activation: Activation,
    ) -> FloatTensor<Self> {
        let (x, moments, pair) = (input.primitive().clone(), moments.into_primitive(), affine.primitive().clone());
        let output = B::normalise(x.clone(), moments.clone(), pair.clone(), activation);
        record::<B, C, 2>([&input, &affine], output, move |gradient, _| {
            B::normalise_gradients(gradient, x, moments, pair, activation).map(Some)
        })
    }
}
