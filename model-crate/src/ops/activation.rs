/// A non-linearity that a kernel can apply as it writes its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activation {
    Identity,
    Relu,
    HardSigmoid,
    HardSwish,
}

/// A comparison compiles to one vector instruction, where `f32::max` takes several to honour NaN.
#[inline(always)]
pub(super) fn larger(a: f32, b: f32) -> f32 {
    if a < b { b } else { a }
}

#[inline(always)]
fn hard_sigmoid(value: f32) -> f32 {
    let ramp = larger(value * (1.0 / 6.0) + 0.5, 0.0);
    if 1.0 < ramp { 1.0 } else { ramp }
}

impl Activation {
    #[inline(always)]
    pub(super) fn apply(self, values: &mut [f32]) {
        match self {
            Self::Identity => {}
            Self::Relu => values.iter_mut().for_each(|value| *value = larger(*value, 0.0)),
            Self::HardSigmoid => values.iter_mut().for_each(|value| *value = hard_sigmoid(*value)),
            Self::HardSwish => values.iter_mut().for_each(|value| *value *= hard_sigmoid(*value)),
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
        }
    }
}
