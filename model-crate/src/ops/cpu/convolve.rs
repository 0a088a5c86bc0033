//! Chooses how each convolution is computed, and keeps its weights in the form that this takes.

use std::sync::{Arc, OnceLock};

use fearless_simd::{Level, dispatch};

use super::bands::{Band, Bands};
use super::direct::{self, Taps};
use super::integer::Levels;
use super::product::Panels;
use super::winograd::{self, Spectrum};
use super::{Dense, LANES, Lanes, add_to, filled};
use crate::ops::{Activation, Window};

/// About how many values a band reads or writes.
const BAND: usize = 8192;

/// One kernel's weights, rearranged when they are first used. Its clones share that work.
#[derive(Clone, Default)]
pub struct Packing(Arc<Forms>);

#[derive(Default)]
struct Forms {
    steps: Option<Vec<f32>>,
    taps: OnceLock<Taps>,
    spectrum: OnceLock<Spectrum>,
    levels: OnceLock<Levels>,
    panels: OnceLock<Panels<f32>>,
}

impl Packing {
    /// `steps`, if given, has for each output channel a number of which its weights are small whole multiples.
    pub fn new(steps: Option<Vec<f32>>) -> Self {
        // Arm takes more instructions for a pair of whole numbers than for two floats.
        Self(Arc::new(Forms { steps: steps.filter(|_| cfg!(not(target_arch = "aarch64"))), ..Forms::default() }))
    }

    /// Whether a kernel is computed in one way on a map of any size.
    pub fn has_one_form(window: Window) -> bool {
        !window.depthwise && window != winograd::WINDOW
    }

    /// Packs such a kernel now, after which its tensor is not read again.
    pub fn absorb(&self, kernel: &[f32], outputs: usize) {
        match &self.0.steps {
            Some(steps) => _ = self.0.levels.set(Levels::new(kernel, steps)),
            None => _ = self.0.panels.set(Panels::new(kernel, outputs)),
        }
    }

    pub(super) fn convolve(
        &self,
        input: &[f32],
        shape: [usize; 4],
        kernel: &dyn Fn() -> Dense,
        window: Window,
        ending: &Ending<'_>,
    ) -> Vec<f32> {
        let (forms, bias, side) = (&*self.0, ending.bias, window.side);
        let outputs = bias.len() * LANES;
        let bands = |pixels| Bands::new(input, shape, window, pixels);
        // The rows that neighbouring bands share are copied twice, so a large window wants tall bands.
        let pixels = (BAND / shape[3].max(outputs)).max(16).next_power_of_two() * side;
        if window.depthwise {
            let taps = forms.taps.get_or_init(|| Taps::new(&kernel(), side));
            ending.finish(&bands(pixels), &|band, output| {
                direct::depthwise(&band.patches(band.input.as_chunks().0), taps, bias, output);
            })
        } else if winograd::suits(shape, window) {
            let spectrum = forms.spectrum.get_or_init(|| Spectrum::new(&kernel(), outputs));
            ending.finish(&bands(winograd::BLOCK * shape[2]), &|band, output| {
                spectrum.run(&band.patches(band.input.as_chunks().0), bias, output);
            })
        } else if let Some(steps) = &forms.steps {
            let levels = forms.levels.get_or_init(|| Levels::new(&kernel(), steps));
            ending.finish(&bands(pixels), &|band, output| levels.run(band, side, bias, output))
        } else {
            let (panels, ones) =
                (forms.panels.get_or_init(|| Panels::new(&kernel(), outputs)), vec![[1.0; LANES]; bias.len()]);
            ending.finish(&bands(pixels), &|band, output| {
                direct::dense(&band.patches(band.input), side, panels, [&ones, bias], output);
            })
        }
    }
}

/// What follows a convolution's sums.
pub(super) struct Ending<'a> {
    pub bias: &'a [Lanes],
    pub activation: Activation,
    pub skip: Option<&'a [f32]>,
}

impl Ending<'_> {
    /// The whole output, given a function that computes a band's sums with their bias.
    fn finish(&self, bands: &Bands<'_>, compute: &(dyn Fn(&Band<'_>, &mut [Lanes]) + Sync)) -> Vec<f32> {
        let (outputs, (all, each)) = (self.bias.len() * LANES, bands.pixels());
        filled(all * outputs, each * outputs, |index, values| {
            compute(&bands.get(index), values.as_chunks_mut().0);
            dispatch!(Level::new(), _simd => {
                self.activation.apply(values);
                add_to(values, self.skip.map_or(&[], |skip| &skip[index * each * outputs..]));
            });
        })
    }
}
