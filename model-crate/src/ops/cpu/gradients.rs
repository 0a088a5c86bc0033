use burn::backend::Flex;
use burn::backend::flex::FlexTensor;
use burn::backend::ops::FloatTensorOps;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::bands::{Bands, Patches};
use super::convolve::{Ending, Packing};
use super::registers::{Register, for_each_panel, load, multiply_add, store};
use super::resample::{max_pool, near_and_far};
use super::{Dense, Grouping, LANES, Lanes, add_to, filled, sum_over, tensor};
use crate::ops::training::KernelGradients;
use crate::ops::{Activation, INPUT_GROUP, Window};

impl KernelGradients for Flex {
    fn convolve_input_gradient(
        gradient: FlexTensor,
        kernel: FlexTensor,
        shape: [usize; 4],
        window: Window,
    ) -> FlexTensor {
        let (gradient, channels) = (Dense::of(gradient), shape[3]);
        let convolve = |kernel: FlexTensor, outputs: usize, window| {
            let ending =
                Ending { bias: &vec![[0.0; LANES]; outputs / LANES], activation: Activation::Identity, skip: None };
            Packing::default().convolve(&gradient, gradient.dims(), &|| Dense::of(kernel.clone()), window, &ending)
        };
        let taps = window.side.pow(2);
        let values = if window.stride == 1 {
            // The same convolution, with the kernel turned half way round.
            let kernel = Dense::of(kernel);
            let turned = kernel.rchunks(kernel.len() / taps).collect::<Vec<_>>().concat();
            convolve(tensor(turned, kernel.dims::<4>()), channels, window)
        } else if window.depthwise {
            let (gradient, kernel) = (&*gradient, &*Dense::of(kernel));
            scatter(shape, window, |pixel, tap, sums| {
                let products = gradient[pixel * channels..].iter().zip(&kernel[tap * channels..]);
                sums.iter_mut().zip(products).for_each(|(sum, (gradient, weight))| *sum += gradient * weight);
            })
        } else {
            let shares = convolve(Flex::float_permute(kernel, &[2, 0, 1, 3]), taps * channels, Window::POINT);
            scatter(shape, window, |pixel, tap, sums| add_to(sums, &shares[(pixel * taps + tap) * channels..]))
        };
        tensor(values, shape)
    }

    fn convolve_kernel_gradient(gradient: FlexTensor, input: FlexTensor, window: Window) -> FlexTensor {
        let (gradient, input) = (Dense::of(gradient), Dense::of(input));
        let ([.., inputs], [.., outputs]) = (input.dims::<4>(), gradient.dims::<4>());
        let shape = [window.side, window.side, if window.depthwise { 1 } else { inputs }, outputs];
        let bands = Bands::new(&input, input.dims(), window, 64);
        let (all, each) = bands.pixels();
        let sums = sum_over(all, each, shape.iter().product(), |pixels, sums| {
            let (band, gradient) = (bands.get(pixels.start / each), gradient[pixels.start * outputs..].as_chunks().0);
            let correlation =
                Correlation { patches: &band.patches(band.input), gradient, vectors: outputs / LANES, window };
            let sums = sums.as_chunks_mut().0;
            dispatch!(Level::new(), simd => {
                for_each_panel!(simd, outputs / LANES, |first, R, V| correlation.add_to::<_, R<_>, V>(simd, first, sums));
            });
        });
        tensor(sums, shape)
    }

    fn upsample_gradient(gradient: FlexTensor) -> FlexTensor {
        let gradient = Dense::of(gradient);
        let [batch, height, width, channels] = gradient.dims();
        let (image_length, length) = (height * width * channels, width / 2 * channels);
        let share = |sums: &mut [f32], step: usize, (near, far): (usize, usize), values: &[f32]| {
            for (at, weight) in [(near, 0.75), (far, 0.25)] {
                sums[at * step..].iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
            }
        };
        let output = filled(gradient.len() / 4, image_length / 4, |image, output| {
            for (y, row) in gradient[image * image_length..][..image_length].chunks(2 * length).enumerate() {
                let mut line = vec![0.0; length];
                for (x, pixel) in row.chunks(channels).enumerate() {
                    share(&mut line, channels, near_and_far(x, width / 2), pixel);
                }
                share(output, length, near_and_far(y, height / 2), &line);
            }
        });
        tensor(output, [batch, height / 2, width / 2, channels])
    }

    /// Values that tie for the largest all get the gradient, as they do on the GPU.
    fn max_pool_gradient(gradient: FlexTensor, input: FlexTensor) -> FlexTensor {
        let (gradient, input) = (Dense::of(gradient), Dense::of(input));
        let largest = Dense::of(max_pool(&input));
        let [_, _, width, channels] = input.dims();
        let (values, gradient, largest, length) = (&*input, &*gradient, &*largest, width * channels);
        let output = filled(values.len(), length, |row, output| {
            for (x, (output, values)) in
                output.chunks_mut(channels).zip(values[row * length..].chunks(channels)).enumerate()
            {
                let at = row / 2 * length / 2 + x / 2 * channels;
                for ((output, value), (largest, gradient)) in
                    output.iter_mut().zip(values).zip(largest[at..].iter().zip(&gradient[at..]))
                {
                    *output = f32::from(value == largest) * gradient;
                }
            }
        });
        tensor(output, input.dims::<4>())
    }

    fn normalise_gradients(
        gradient: FlexTensor,
        input: FlexTensor,
        moments: FlexTensor,
        affine: FlexTensor,
        activation: Activation,
    ) -> [FlexTensor; 2] {
        let [gradient, input, moments, affine] = [gradient, input, moments, affine].map(Dense::of);
        let [of_input, of_affine] =
            Grouping::of_batch_norm(&input).gradients(&gradient, &input, &moments, &affine, activation);
        [tensor(of_input, input.dims::<4>()), tensor(of_affine, affine.dims::<2>())]
    }
}

/// The gradient of a strided convolution's input. `add(output pixel, tap, sums)` adds what flows back through one tap.
fn scatter(shape: [usize; 4], window: Window, add: impl Fn(usize, usize, &mut [f32]) + Sync) -> Vec<f32> {
    let ([batch, height, width, channels], [_, rows, columns, _]) = (shape, window.output_shape(shape, 1));
    let (side, stride, margin) = (window.side, window.stride, window.side / 2);
    filled(batch * height * width * channels, width * channels, |line, sums| {
        let (image, y) = (line / height, line % height);
        for down in (0..side.min(y + margin + 1)).filter(|down| (y + margin - down).is_multiple_of(stride)) {
            let row = (y + margin - down) / stride;
            for column in (0..columns).filter(|_| row < rows) {
                for across in 0..side {
                    if let Some(x) = (column * stride + across).checked_sub(margin).filter(|&x| x < width) {
                        add(
                            (image * rows + row) * columns + column,
                            down * side + across,
                            &mut sums[x * channels..][..channels],
                        );
                    }
                }
            }
        }
    })
}

/// The products of some pixels' windows and their gradients.
struct Correlation<'a> {
    patches: &'a Patches<'a, f32>,
    gradient: &'a [Lanes],
    vectors: usize,
    window: Window,
}

impl Correlation<'_> {
    /// Adds them to `V` registers of the kernel's output channels, from `first` on.
    #[inline(always)]
    fn add_to<S: Simd, R: Register<S>, const V: usize>(&self, simd: S, first: usize, kernel: &mut [Lanes]) {
        let Self { patches, vectors, window, .. } = *self;
        let pixels = patches.origins.iter().zip(self.gradient.chunks_exact(vectors));
        for (y, kernel) in kernel.chunks_mut(kernel.len() / window.side).enumerate() {
            let values = &patches.values[y * patches.row_length..];
            if window.depthwise {
                for at in (first..kernel.len()).step_by(vectors) {
                    let mut sums = load::<S, R, V>(simd, &kernel[at..]);
                    for (origin, gradient) in pixels.clone() {
                        let values = &values.as_chunks().0[origin / LANES + at..];
                        multiply_add(&mut sums, load(simd, values), load(simd, &gradient[first..]));
                    }
                    store(sums, &mut kernel[at..]);
                }
                continue;
            }
            for (group, kernel) in kernel.chunks_mut(INPUT_GROUP * vectors).enumerate() {
                let mut sums = [[R::splat(simd, 0.0); V]; INPUT_GROUP];
                for (input, sums) in sums.iter_mut().enumerate() {
                    *sums = load(simd, &kernel[input * vectors + first..]);
                }
                for (origin, gradient) in pixels.clone() {
                    let gradient = load::<S, R, V>(simd, &gradient[first..]);
                    for (sums, value) in sums.iter_mut().zip(&values[origin + group * INPUT_GROUP..][..INPUT_GROUP]) {
                        multiply_add(sums, [R::splat(simd, *value); V], gradient);
                    }
                }
                for (input, sums) in sums.into_iter().enumerate() {
                    store(sums, &mut kernel[input * vectors + first..]);
                }
            }
        }
    }
}
