//! Muon (Jordan et al., 2024): a kernel's step is its momentum with every singular value brought near to one. In runs
//! of a few thousand steps from random weights, that learns faster than Adam's step does.

use burn::tensor::Tensor;

use crate::ops::multiply;

/// Five rounds of this odd polynomial take any singular value from 0.003 to 1 into about 0.7 to 1.2.
const POLYNOMIAL: [f32; 3] = [3.4445, -4.7750, 2.0315];
const ROUNDS: usize = 5;
/// The root mean square of Adam's steps is about this, so one rate serves both.
const SIZE: f32 = 0.2;

pub fn orthogonalised(matrix: Tensor<2>) -> Tensor<2> {
    let [rows, columns] = matrix.dims();
    if rows < columns {
        return orthogonalised(matrix.transpose()).transpose();
    }
    let [a, b, c] = POLYNOMIAL;
    let identity = Tensor::eye(columns, &matrix.device()) * a;
    let norm = matrix.clone().square().sum().sqrt().unsqueeze() + 1e-12;
    let round = |matrix: Tensor<2>, _| {
        let gram = multiply(matrix.clone().transpose(), matrix.clone());
        multiply(matrix, multiply(gram.clone(), gram.clone()) * c + gram * b + identity.clone())
    };
    (0..ROUNDS).fold(matrix / norm, round) * (SIZE * (rows as f32).sqrt())
}

#[cfg(test)]
#[test]
fn directions_of_very_different_sizes_come_out_alike() {
    let values = vec![0.0, 50.0, 0.0, -0.5, 0.0, 0.0];
    let matrix = crate::weights::flat_tensor(values, &burn::tensor::Device::flex()).reshape([2, 3]);
    let step: Vec<f32> = (orthogonalised(matrix) / (SIZE * 3f32.sqrt())).into_data().iter().collect();
    assert!([step[1], -step[3]].iter().all(|size| (0.65..1.25).contains(size)), "{step:?}");
    assert_eq!([step[0], step[2], step[4], step[5]], [0.0; 4]);
}
