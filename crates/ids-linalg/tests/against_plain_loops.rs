//! Each routine against plain loops, the standard library, or the equations that define it.
#![cfg(test)]

use std::convert::Infallible;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ids_linalg::*;

/// Entries that look random, between -1 and 1.
fn scrambled(rows: usize, cols: usize) -> Matrix<f64> {
    Matrix::from_fn(rows, cols, |i, j| {
        (((i * 7919 + j * 104_729 + i * j) as f64).sin() * 1e4).fract()
    })
}

fn plain_product(left: &Matrix<f64>, right: &Matrix<f64>) -> Matrix<f64> {
    Matrix::from_fn(left.rows(), right.cols(), |i, j| {
        (0..left.cols()).map(|k| left[(i, k)] * right[(k, j)]).sum()
    })
}

fn transpose(matrix: &Matrix<f64>) -> Matrix<f64> {
    Matrix::from_fn(matrix.cols(), matrix.rows(), |i, j| matrix[(j, i)])
}

#[track_caller]
fn assert_close(left: &Matrix<f64>, right: &Matrix<f64>, epsilon: f64) {
    assert_eq!((left.rows(), left.cols()), (right.rows(), right.cols()));
    left.values()
        .iter()
        .zip(right.values())
        .for_each(|(a, b)| assert_abs_diff_eq!(a, b, epsilon = epsilon));
}

fn with_threads<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[test]
fn products_match_plain_loops() {
    for (rows, inner, cols) in [(1, 1, 1), (3, 0, 2), (600, 17, 5), (40, 300, 70)] {
        let (left, right) = (scrambled(rows, inner), scrambled(inner, cols));
        let expected = plain_product(&left, &right);
        assert_close(&product(left.view(), right.view()), &expected, 1e-12);
        let single = product(left.cast::<f32>().view(), right.cast().view());
        assert_close(&single.cast(), &expected, 1e-4);
    }
}

#[test]
fn an_upper_product_leaves_the_lower_triangle_alone() {
    let tall = scrambled(90, 50);
    let mut out = Matrix::from_fn(50, 50, |_, _| 9.0);
    multiply_upper(out.view_mut(), Update::Subtract, tall.view().transposed(), tall.view());
    let gram = plain_product(&transpose(&tall), &tall);
    let expected = Matrix::from_fn(50, 50, |i, j| if i <= j { 9.0 - gram[(i, j)] } else { 9.0 });
    assert_close(&out, &expected, 1e-12);
}

fn gram_sums<T: Real>(
    tall: &Matrix<f64>,
    rows: &[WeightedRow],
    grouping: Grouping,
    entries: Entries,
) -> GramSums {
    let tall = tall.cast::<T>();
    let fill = |rows: &[WeightedRow], out: &mut [T]| {
        for (row, out) in rows.iter().zip(out.chunks_mut(tall.cols())) {
            out.copy_from_slice(tall.row(row.index));
        }
    };
    let mut sums = GramSums::new(tall.cols(), 3, grouping);
    let Ok(()) = sums.add(rows.to_vec(), entries, fill, |_| Ok::<_, Infallible>(()));
    sums
}

#[test]
fn the_pass_matches_plain_sums_at_any_thread_count() {
    let tall = scrambled(9000, 37);
    let rows: Vec<_> = (0..tall.rows())
        .map(|index| WeightedRow { index, class: index % 7 / 3, weight: (index % 4) as f64 })
        .collect();
    for grouping in [Grouping::Pooled, Grouping::PerClass] {
        let mut grams = vec![Matrix::zeros(37, 37); grouping.groups(3)];
        let mut column_sums = Matrix::zeros(3, 37);
        for row in &rows {
            let h = tall.row(row.index);
            for i in 0..37 {
                column_sums[(row.class, i)] += row.weight * h[i];
                (i..37).for_each(|j| {
                    grams[grouping.group(row.class)][(i, j)] += row.weight * h[i] * h[j]
                });
            }
        }
        let single = |entries| {
            let sums = || gram_sums::<f32>(&tall, &rows, grouping, entries);
            assert_eq!(with_threads(1, sums), with_threads(3, sums));
            sums()
        };
        let double = gram_sums::<f64>(&tall, &rows, grouping, Entries::Exact);
        // Rounding errors of 1.4e-4, times weights near 2, over 9,000 rows: 0.025 is typical.
        let cases =
            [(single(Entries::Exact), 2e-3), (single(Entries::Roundable), 0.12), (double, 1e-9)];
        for (sums, epsilon) in cases {
            assert_close(sums.column_sums(), &column_sums, epsilon);
            sums.grams().iter().zip(&grams).for_each(|(a, b)| assert_close(a, b, epsilon));
        }
    }
}

#[test]
fn tiled_cholesky_solves_at_any_thread_count() {
    let tall = scrambled(1000, 900);
    let gram = product(tall.view().transposed(), tall.view());
    let upper = Matrix::from_fn(900, 900, |i, j| if i <= j { gram[(i, j)] } else { f64::NAN });
    let expected = scrambled(900, 3);
    let right = plain_product(&gram, &expected);
    let solve = || Cholesky::new(upper.clone()).unwrap().solve(&right);
    let solution = with_threads(1, solve);
    assert_close(&solution, &expected, 1e-8);
    assert_eq!(solution, with_threads(3, solve));
}

#[test]
fn a_singular_system_gets_its_smallest_solution() {
    // x + y = 2, twice over.
    let gram = Matrix::from_vec(2, 2, vec![1.0; 4]);
    assert_eq!(Cholesky::new(gram.clone()).unwrap_err(), LinalgError::NotPositiveDefinite);
    let solution = solve_ridge(&gram, 0.0, &Matrix::from_vec(2, 1, vec![2.0, 2.0])).unwrap();
    assert_close(&solution, &Matrix::from_vec(2, 1, vec![1.0, 1.0]), 1e-12);
}

#[test]
fn infinite_entries_are_errors() {
    let matrix = Matrix::from_vec(2, 2, vec![1.0, f64::INFINITY, 0.0, f64::NAN]);
    assert_eq!(solve_ridge(&matrix, 1.0, &Matrix::identity(2)), Err(LinalgError::NotFinite));
    assert_eq!(pseudo_inverse(&matrix), Err(LinalgError::NotFinite));
}

#[test]
fn the_pseudo_inverse_meets_the_penrose_conditions() {
    for (rows, rank, cols) in [(30, 4, 12), (8, 8, 20)] {
        let matrix = plain_product(&scrambled(rows, rank), &scrambled(rank, cols));
        let inverse = pseudo_inverse(&matrix).unwrap();
        for (a, b) in [(&matrix, &inverse), (&inverse, &matrix)] {
            let projection = plain_product(a, b);
            assert_close(&plain_product(&projection, a), a, 1e-9);
            assert_close(&projection, &transpose(&projection), 1e-9);
        }
    }
}

#[test]
fn elementary_functions_match_the_standard_library() {
    for x in (-8000..=8000).map(|step| f64::from(step) / 100.0) {
        let (single, sigmoid) = (x as f32, 1.0 / (1.0 + (-x).exp()));
        assert_relative_eq!(x.fast_exp(), x.exp(), epsilon = 0.0, max_relative = 1e-15);
        assert_relative_eq!(single.fast_exp(), single.exp(), epsilon = 0.0, max_relative = 5e-7);
        assert_abs_diff_eq!(x.fast_tanh(), x.tanh(), epsilon = 1e-15);
        assert_abs_diff_eq!(single.fast_tanh(), single.tanh(), epsilon = 3e-7);
        assert_abs_diff_eq!(x.fast_sigmoid(), sigmoid, epsilon = 1e-13);
    }
    assert_eq!([f32::MAX.fast_tanh(), f32::MIN.fast_tanh()], [1.0, -1.0]);
    assert!(f32::NAN.fast_sigmoid().is_nan());
}

#[test]
fn the_signed_logarithm_matches_the_standard_library() {
    let inputs: Vec<f32> =
        (-400..380).map(|k| 10f32.powf(k as f32 / 10.0) * (k % 3 - 1) as f32 / 3.0).collect();
    let mut logs = inputs.clone();
    signed_log1p(&mut logs);
    for (x, log) in inputs.iter().zip(logs) {
        assert_relative_eq!(
            log,
            x.abs().ln_1p().copysign(*x),
            epsilon = 1e-38,
            max_relative = 4e-7
        );
    }
    let mut missing = [f32::NAN];
    signed_log1p(&mut missing);
    assert!(missing[0].is_nan());
}

#[test]
fn the_dot_product_covers_every_entry() {
    let values: Vec<f64> = (1..=100).map(f64::from).collect();
    assert_eq!(dot(&values, &values), 100.0 * 101.0 * 201.0 / 6.0);
}

#[test]
fn leverage_is_the_quadratic_form_of_the_inverse_and_averages_one() {
    // Wider than one strip of the factor, and no multiple of it.
    let (known, others, ridge) = (scrambled(400, 150), scrambled(7, 150), 0.01);
    let mut gram = plain_product(&transpose(&known), &known);
    gram.values_mut().iter_mut().for_each(|entry| *entry /= 400.0);
    let forms = |rows: &Matrix<f64>| -> Vec<f64> {
        let solved = plain_product(rows, &solve_ridge(&gram, ridge, &transpose(rows)).unwrap());
        (0..rows.rows()).map(|row| solved[(row, row)]).collect()
    };
    let mean = forms(&known).iter().sum::<f64>() / 400.0;
    let found = Leverage::new(&gram, ridge).unwrap().of(others.cast().view());
    for (found, form) in found.into_iter().zip(forms(&others)) {
        assert_relative_eq!(f64::from(found), form / mean, max_relative = 1e-4);
    }
}

#[test]
fn leverage_outlasts_sums_that_rounding_has_left_indefinite() {
    // Its eigenvalues are 2.001 along (1, 1), and -0.001 across.
    let gram = Matrix::from_vec(2, 2, vec![1.0, 1.001, 1.001, 1.0]);
    let rows = Matrix::from_vec(2, 2, vec![1.0, 1.0, 1.0, -1.0]);
    let found = Leverage::new(&gram, 2e-4).unwrap().of(rows.view());
    assert_relative_eq!(found[1] / found[0], 2003.0, max_relative = 1e-3);
    assert!(Leverage::new(&Matrix::from_vec(1, 1, vec![f64::NAN]), 1.0).is_err());
}
