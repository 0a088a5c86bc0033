/// A non-linearity that a kernel can apply as it writes its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activation {
    Identity,
    Relu,
    HardSigmoid,
    HardSwish,
    Sigmoid,
    Swish,
    Gelu,
}

/// A comparison compiles to one vector instruction, where `f32::max` takes several to honour NaN.
#[inline(always)]
pub(super) fn larger(a: f32, b: f32) -> f32 {
    if a < b { b } else { a }
}

/// Negative floats have negative bits. Written with a comparison, this compiles to a masked store, which is slow.
#[inline(always)]
fn positive_part(value: f32) -> f32 {
    f32::from_bits(value.to_bits().cast_signed().max(0).cast_unsigned())
}

#[inline(always)]
fn hard_sigmoid(value: f32) -> f32 {
    let ramp = larger(value * (1.0 / 6.0) + 0.5, 0.0);
    if 1.0 < ramp { 1.0 } else { ramp }
}

/// To within a few parts in ten million, in a form that compiles to vector instructions: a power of two, made from its
/// bits, times a short series for the rest.
#[inline(always)]
pub(super) fn exponential(value: f32) -> f32 {
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    /// Few enough bits of ln 2 that a whole multiple is exact, and the remainder.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    let value = -larger(-larger(value, -80.0), -80.0);
    let rounded = value * std::f32::consts::LOG2_E + ROUNDER;
    let rest = LN_2.iter().fold(value, |rest, part| rest - (rounded - ROUNDER) * part);
    let series =
        [120.0, 24.0, 6.0, 2.0, 1.0, 1.0].iter().fold(1.0 / 720.0, |sum, factorial| sum * rest + 1.0 / factorial);
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

#[inline(always)]
pub fn sigmoid(logit: f32) -> f32 {
    (1.0 + exponential(-logit)).recip()
}

/// With these, erf(x) is 1 − (1 + a₁x + … + a₆x⁶)⁻¹⁶ to within a millionth (Abramowitz and Stegun, 7.1.28). They run
/// from a₆ down to 1.
const ERF: [f32; 7] = [4.30638e-5, 2.765672e-4, 1.520143e-4, 9.270527e-3, 4.228201e-2, 7.052308e-2, 1.0];

/// The standard normal density at zero.
#[cfg(feature = "train")]
pub(super) const NORMAL_PEAK: f32 = 0.398_942_3;

/// The standard normal distribution's share below `value`, in a form that compiles to vector instructions.
#[inline(always)]
fn normal_share(value: f32) -> f32 {
    let x = value.abs() * std::f32::consts::FRAC_1_SQRT_2;
    let base = ERF.iter().fold(0.0, |sum, coefficient| sum * x + coefficient);
    0.5 + (0.5 - 0.5 / (0..4).fold(base, |power, _| power * power)).copysign(value)
}

impl Activation {
    #[inline(always)]
    pub(super) fn apply(self, values: &mut [f32]) {
        match self {
            Self::Identity => {}
            Self::Relu => values.iter_mut().for_each(|value| *value = positive_part(*value)),
            Self::HardSigmoid => values.iter_mut().for_each(|value| *value = hard_sigmoid(*value)),
            Self::HardSwish => values.iter_mut().for_each(|value| *value *= hard_sigmoid(*value)),
            Self::Sigmoid => values.iter_mut().for_each(|value| *value = sigmoid(*value)),
            Self::Swish => values.iter_mut().for_each(|value| *value *= sigmoid(*value)),
            Self::Gelu => values.iter_mut().for_each(|value| *value *= normal_share(*value)),
        }
    }

    /// Replaces each input by the derivative there.
    #[cfg(feature = "train")]
    #[inline(always)]
    pub(super) fn differentiate(self, values: &mut [f32]) {
        let ramp_slope = |value: f32| if value.abs() < 3.0 { 1.0 / 6.0 } else { 0.0 };
        match self {
            Self::Identity => values.fill(1.0),
            Self::Relu => values.iter_mut().for_each(|value| *value = if *value > 0.0 { 1.0 } else { 0.0 }),
            Self::HardSigmoid => values.iter_mut().for_each(|value| *value = ramp_slope(*value)),
            Self::HardSwish => values.iter_mut().for_each(|v| *v = hard_sigmoid(*v) + *v * ramp_slope(*v)),
            Self::Sigmoid => values.iter_mut().for_each(|v| *v = sigmoid(*v) * sigmoid(-*v)),
            Self::Swish => values.iter_mut().for_each(|v| *v = sigmoid(*v) * (1.0 + *v * sigmoid(-*v))),
            Self::Gelu => values
                .iter_mut()
                .for_each(|v| *v = normal_share(*v) + *v * exponential(larger(-0.5 * *v * *v, -40.0)) * NORMAL_PEAK),
        }
    }
}

#[cfg(test)]
#[test]
fn the_exponential_is_as_close_as_it_says() {
    for value in (-4000..4000).map(|step| step as f32 / 50.0) {
        assert!((exponential(value) / value.exp() - 1.0).abs() < 5e-7, "at {value}");
    }
    assert!(sigmoid(f32::MIN) < 1e-30 && sigmoid(f32::MAX) == 1.0);
}
