use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

/// What a network's output channels mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outputs {
    /// One for each label, above zero where that label is.
    #[default]
    Sigmoid,
    /// The background's and then one for each label, of which the highest wins.
    Softmax,
    /// One that is not used and then one for each label, above zero where that label or a later one is.
    Nested,
}

impl Outputs {
    pub(crate) fn channels(self, labels: usize) -> usize {
        labels + usize::from(self != Self::Sigmoid)
    }

    /// The outputs as [`Self::Sigmoid`] would have them.
    pub(crate) fn by_label(self, outputs: Tensor<4>) -> Tensor<4> {
        let channels = outputs.dims()[3];
        let margin = |label: usize| {
            let own = outputs.clone().narrow(3, label, 1);
            let highest = |rivals: std::ops::Range<usize>| {
                (!rivals.is_empty()).then(|| outputs.clone().narrow(3, rivals.start, rivals.len()).max_dim(3))
            };
            let later = highest(label + 1..channels);
            match self {
                Self::Nested => later.into_iter().fold(own, |own, later| own.min_pair(later.neg())),
                _ => {
                    own - highest(0..label)
                        .into_iter()
                        .chain(later)
                        .reduce(Tensor::max_pair)
                        .expect("there is a background")
                }
            }
        };
        if self == Self::Sigmoid { outputs } else { Tensor::cat((1..channels).map(margin).collect(), 3) }
    }
}

#[cfg(test)]
#[test]
fn each_kind_of_output_marks_the_label_that_it_means() {
    let marked = |outputs: Outputs, values: [f32; 3]| -> Vec<bool> {
        let values = crate::weights::flat_tensor(values.into(), &burn::tensor::Device::flex()).unsqueeze();
        outputs.by_label(values).into_data().iter::<f32>().map(|logit| logit > 0.0).collect()
    };
    assert_eq!(marked(Outputs::Softmax, [-3.0, -2.0, -2.5]), [true, false]);
    assert_eq!(marked(Outputs::Softmax, [5.0, 4.0, 4.5]), [false, false]);
    assert_eq!(marked(Outputs::Nested, [9.0, 4.0, 0.5]), [false, true]);
    assert_eq!(marked(Outputs::Nested, [9.0, 4.0, -0.5]), [true, false]);
}
