//! Values taken from scikit-learn 1.9.1, on the one-hot form of the same rows.
#![cfg(test)]

use std::ops::Range;

use approx::assert_abs_diff_eq;
use ids_baseline::*;
use ids_core::*;

/// Two numbers and a category of three values, in three classes that overlap.
fn made_up(rows: Range<u32>) -> Dataset {
    let (mut numbers, mut codes, mut labels) = (Vec::new(), Vec::new(), Vec::new());
    for row in rows {
        let [a, b] = [row * 37 % 101, row * row * 13 % 103].map(|n| f64::from(n) / 25.0 - 2.0);
        let code = row * row % 7 % 3;
        let level = a + 0.5 * b + 0.5 * f64::from(code) + f64::from(row * 29 % 11) / 5.0 - 1.0;
        numbers.extend([a as f32, b as f32]);
        codes.push(code);
        labels.push(u32::from(level > -0.45) + u32::from(level > 1.15));
    }
    Dataset::new(Features::new(Layout::new(2, vec![3]), numbers, codes).unwrap(), labels, 3)
        .unwrap()
}

fn plain() -> Dataset {
    made_up(0..60)
}

fn weighted() -> Dataset {
    plain().with_weights([1.0, 2.0, 3.0].repeat(20)).unwrap()
}

fn weighted_binary() -> Dataset {
    weighted().with_labels(plain().labels().iter().map(|&y| y.min(1)).collect(), 2).unwrap()
}

fn scores(learner: &impl Learner, train: &Dataset) -> Scores {
    learner.fit(train, &Run::new(0)).unwrap().scores(made_up(60..64).rows()).unwrap()
}

#[track_caller]
fn assert_rows<const N: usize>(found: impl Fn(usize) -> Vec<f64>, expected: [[f64; N]; 4]) {
    for (row, expected) in expected.iter().enumerate() {
        assert_abs_diff_eq!(found(row)[..], expected[..], epsilon = 1e-3);
    }
}

#[track_caller]
fn assert_scores(scores: &Scores, expected: [[f64; 3]; 4]) {
    assert_rows(|row| scores.row(row).iter().map(|&x| x.into()).collect(), expected);
}

fn logistic() -> Logistic {
    Logistic { tolerance: 1e-6, ..Logistic::default() }
}

fn svm() -> Svm {
    Svm { tolerance: 1e-5, ..Svm::default() }
}

#[test]
fn multinomial_logistic_regression() {
    let scores = scores(&logistic(), &plain());
    assert_rows(
        |row| scores.probabilities(row),
        [
            [0.0, 0.0489, 0.9511],
            [0.0765, 0.7554, 0.1681],
            [0.0054, 0.9375, 0.0572],
            [0.2232, 0.6679, 0.1089],
        ],
    );
}

#[test]
fn balanced_logistic_regression() {
    let scores = scores(&Logistic { weighting: Weighting::W1, ..logistic() }, &plain());
    assert_rows(
        |row| scores.probabilities(row),
        [
            [0.0, 0.0448, 0.9552],
            [0.1577, 0.6114, 0.2308],
            [0.007, 0.8999, 0.0932],
            [0.4748, 0.3919, 0.1333],
        ],
    );
}

#[test]
fn binary_logistic_regression_with_row_weights() {
    let scores = scores(&Logistic { c: 0.3, ..logistic() }, &weighted_binary());
    assert_rows(|row| vec![scores.attack_score(row)], [[0.9988], [0.9129], [0.9797], [0.8301]]);
}

#[test]
fn gaussian_svm_with_scaled_gamma() {
    assert_scores(
        &scores(&svm(), &plain()),
        [
            [-0.2151, 0.9037, 2.23],
            [-0.2171, 2.2145, 1.0201],
            [-0.2291, 2.2479, 0.8621],
            [-0.1902, 2.2076, 0.9188],
        ],
    );
}

#[test]
fn binary_svm_with_row_weights() {
    let scores = scores(&Svm { c: 5.0, gamma: 0.7, ..svm() }, &weighted_binary());
    let margin = |row| vec![f64::from(scores.row(row)[1] - scores.row(row)[0])];
    assert_rows(margin, [[0.9336], [2.7885], [1.0786], [0.6291]]);
}

#[test]
fn balanced_linear_svm() {
    assert_scores(
        &scores(&Svm { kernel: SvmKernel::Linear, weighting: Weighting::W1, ..svm() }, &plain()),
        [
            [-0.3092, 1.2808, 2.2939],
            [0.8439, 2.2224, -0.1765],
            [-0.2847, 2.2897, 0.8535],
            [2.1642, 1.0485, -0.1776],
        ],
    );
}

#[test]
fn one_tree_with_row_weights() {
    let max_features = SplitFeatures::All;
    let tree =
        Forest { trees: 1, max_features, max_depth: 2, bootstrap: false, ..Forest::default() };
    assert_scores(
        &scores(&tree, &weighted()),
        [[0.0, 0.2414, 0.7586], [0.0267, 0.76, 0.2133], [0.0267, 0.76, 0.2133], [1.0, 0.0, 0.0]],
    );

    let run = Run::new(0);
    tree.fit(&weighted(), &run).unwrap();
    let Some(Finding::Importance(importance)) = run.finding("feature_ranking") else { panic!() };
    // The two numbers tie for one split, and scikit-learn too gives it to either, by its seed.
    let first_wins = importance[1] == 0.0;
    let expected = if first_wins { [0.6049, 0.0, 0.3951] } else { [0.5924, 0.0125, 0.3951] };
    assert_abs_diff_eq!(importance[..], expected[..], epsilon = 1e-3);
}
