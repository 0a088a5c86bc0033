/// The weights that best turn each row of terms into its value. They are not numbers where the rows leave them open.
pub fn least_squares<const N: usize>(rows: impl Iterator<Item = ([f64; N], f64)>) -> [f64; N] {
    let mut equations = [([0.0; N], 0.0); N];
    let add = |(sums, total): &mut ([f64; N], f64), factor: f64, (terms, value): ([f64; N], f64)| {
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
        *total += factor * value;
    };
    for row in rows {
        equations.iter_mut().zip(row.0).for_each(|(equation, factor)| add(equation, factor, row));
    }
    // Gauss-Jordan elimination. Normal equations are positive definite, so they need no pivoting.
    for step in 0..N {
        let (terms, value) = equations[step];
        let pivot = (terms.map(|term| term / terms[step]), value / terms[step]);
        for equation in &mut equations {
            add(equation, -equation.0[step], pivot);
        }
        equations[step] = pivot;
    }
    equations.map(|(_, value)| value)
}
