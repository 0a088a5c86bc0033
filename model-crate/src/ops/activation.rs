/// A non-linearity that a kernel can apply as it writes its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activation {
    Identity,
    Relu,
    HardSigmoid,
    HardSwish,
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
            Self::Gelu => values.iter_mut().for_each(|value| *value *= normal_share(*value)),
        }
    }

    /// Replaces each input by the derivative there.
    #[cfg(feature = "train")]
    pub(super) fn differentiate(self, values: &mut [f32]) {
        let ramp_slope = |value: f32| if value.abs() < 3.0 { 1.0 / 6.0 } else { 0.0 };
        match self {
            Self::Identity => values.fill(1.0),
            Self::Relu => values.iter_mut().for_each(|value| *value = if *value > 0.0 { 1.0 } else { 0.0 }),
            Self::HardSigmoid => values.iter_mut().for_each(|value| *value = ramp_slope(*value)),
            Self::HardSwish => values.iter_mut().for_each(|v| *v = hard_sigmoid(*v) + *v * ramp_slope(*v)),
            Self::Gelu => {
                values.iter_mut().for_each(|v| *v = normal_share(*v) + *v * (-0.5 * *v * *v).exp() * NORMAL_PEAK)
            }
        }
    }
}
