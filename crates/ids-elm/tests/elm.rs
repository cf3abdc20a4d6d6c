//! ELM against the papers' equations, written out in plain `f64` loops.
#![cfg(test)]

use approx::assert_abs_diff_eq;
use ids_core::conformance::{self, clusters};
use ids_core::{
    Classifier, Dataset, Finding, FitError, Learner, Rows, Run, Samples, Seed, Weighting,
};
use ids_elm::{
    Activation, Elm, ElmModel, Hidden, HiddenLayer, Init, NodeSource, NoveltyElm, Precision, Ridge,
};
use ids_linalg::{Matrix, dot, pseudo_inverse};

type Table = Vec<Vec<f64>>;

const ACTIVATIONS: [Activation; 5] = [
    Activation::Sigmoid,
    Activation::Tanh,
    Activation::Relu,
    Activation::Threshold,
    Activation::Rbf,
];

fn plain_outputs(layer: &HiddenLayer, rows: Rows<'_>) -> Table {
    let output = |x: &[f64], node: usize| {
        let pairs =
            || x.iter().enumerate().map(|(at, x)| (x, f64::from(layer.weights()[(at, node)])));
        let bias = f64::from(layer.biases()[node]);
        let z = pairs().map(|(x, w)| x * w).sum::<f64>() + bias;
        match layer.activation() {
            Activation::Sigmoid => 1.0 / (1.0 + (-z).exp()),
            Activation::Tanh => z.tanh(),
            Activation::Relu => z.max(0.0),
            Activation::Threshold => f64::from(z >= 0.0),
            Activation::Rbf => {
                (-bias.abs() * pairs().map(|(x, w)| (x - w).powi(2)).sum::<f64>()).exp()
            }
        }
    };
    let dense: Vec<f64> = rows.one_hot();
    let rows = dense.chunks(rows.layout().one_hot_width());
    rows.map(|x| (0..layer.nodes()).map(|node| output(x, node)).collect()).collect()
}

/// The weight of each row under W1 or W2, scaled to average one.
fn plain_weights(data: &Dataset, weighting: Weighting) -> Vec<f64> {
    let weight = |label: &u32| {
        let count = data.labels().iter().filter(|other| *other == label).count();
        match weighting {
            Weighting::None => 1.0,
            Weighting::W2 if count > data.len() / data.classes() => 0.618 / count as f64,
            _ => 1.0 / count as f64,
        }
    };
    let weights: Vec<f64> = data.labels().iter().map(weight).collect();
    let mean = weights.iter().sum::<f64>() / data.len() as f64;
    weights.iter().map(|weight| weight / mean).collect()
}

fn target(label: u32, class: usize) -> f64 {
    if label as usize == class { 1.0 } else { -1.0 }
}

/// `(HᵀWH + λI)⁻¹HᵀWT` for three classes, by Gauss-Jordan elimination.
fn plain_solve(outputs: &Table, labels: &[u32], weights: &[f64], ridge: f64) -> Table {
    let nodes = outputs[0].len();
    let mut system = vec![vec![0.0; nodes + 3]; nodes];
    for ((h, &label), weight) in outputs.iter().zip(labels).zip(weights) {
        let extended: Vec<f64> =
            h.iter().copied().chain((0..3).map(|c| target(label, c))).collect();
        for (equation, h) in system.iter_mut().zip(h) {
            equation.iter_mut().zip(&extended).for_each(|(sum, other)| *sum += weight * h * other);
        }
    }
    (0..nodes).for_each(|at| system[at][at] += ridge);
    for pivot in 0..nodes {
        let unit: Vec<f64> = system[pivot].iter().map(|x| x / system[pivot][pivot]).collect();
        for equation in &mut system {
            let factor = equation[pivot];
            equation.iter_mut().zip(&unit).for_each(|(x, unit)| *x -= factor * unit);
        }
        system[pivot] = unit;
    }
    system.into_iter().map(|equation| equation[nodes..].to_vec()).collect()
}

fn plain_score(h: &[f64], output: &Table, class: usize) -> f64 {
    h.iter().zip(output).map(|(h, row)| h * row[class]).sum()
}

#[track_caller]
fn assert_matches_the_equations(elm: &Elm, rows: usize, epsilon: f64) {
    let (train, test, run) = (clusters(rows, 3, Seed(1)), clusters(50, 3, Seed(2)), Run::new(3));
    let scores = elm.fit(&train, &run).unwrap().scores(test.rows()).unwrap();
    let Some(Finding::Number(ridge)) = run.finding("ridge") else { panic!("no ridge") };
    let layer = elm.random_layer(&train, &run).unwrap();
    let weights = plain_weights(&train, elm.weighting);
    let output = plain_solve(&plain_outputs(&layer, train.rows()), train.labels(), &weights, ridge);
    for (row, h) in plain_outputs(&layer, test.rows()).iter().enumerate() {
        for (class, &score) in scores.row(row).iter().enumerate() {
            assert_abs_diff_eq!(
                f64::from(score),
                plain_score(h, &output, class),
                epsilon = epsilon
            );
        }
    }
}

#[test]
fn every_node_and_weighting_matches_the_equations_in_both_forms() {
    for activation in ACTIVATIONS {
        for weighting in [Weighting::None, Weighting::W1, Weighting::W2] {
            let (init, ridge) = (Init::Uniform, Ridge::Fixed(0.5));
            let elm = Elm { hidden: 40, activation, weighting, init, ridge, ..Elm::default() };
            assert_matches_the_equations(&elm, 3000, 2e-3);
            assert_matches_the_equations(&elm, 25, 1e-6);
            assert_matches_the_equations(&Elm { precision: Precision::F64, ..elm }, 300, 1e-6);
        }
    }
}

#[test]
fn the_defaults_match_the_equations() {
    assert_matches_the_equations(&Elm { hidden: 100, ..Elm::weighted() }, 3000, 2e-3);
}

#[test]
fn no_ridge_is_least_squares_in_double_precision() {
    let elm = Elm { hidden: 30, ridge: Ridge::Fixed(0.0), ..Elm::default() };
    assert_matches_the_equations(&elm, 500, 1e-6);
    assert!(matches!(elm.fit(&clusters(500, 3, Seed(1)), &Run::new(0)), Ok(ElmModel::Double(_))));
}

/// Huang's first theorem: as many nodes as distinct rows learn them without error.
#[test]
fn the_pseudo_inverse_interpolates() {
    let distinct = clusters(20, 3, Seed(1));
    let elm = Elm { hidden: 30, ridge: Ridge::Fixed(0.0), ..Elm::default() };
    // The copies make `N ≥ L`, with a singular `HᵀH`.
    for data in [distinct.select((0..100).map(|row| row % 20)), distinct] {
        let scores = elm.fit(&data, &Run::new(0)).unwrap().scores(data.rows()).unwrap();
        for (at, &score) in scores.values().iter().enumerate() {
            assert_abs_diff_eq!(
                f64::from(score),
                target(data.labels()[at / 3], at % 3),
                epsilon = 1e-5
            );
        }
    }
}

#[test]
fn the_automatic_ridge_is_near_the_best_when_rows_are_really_left_out() {
    for (rows, weighting) in [(150, Weighting::None), (150, Weighting::W1), (35, Weighting::W1)] {
        let (data, run) = (clusters(rows, 3, Seed(4)), Run::new(5));
        let elm = Elm { hidden: 40, weighting, ..Elm::default() };
        elm.fit(&data, &run).unwrap();
        let Some(Finding::Number(chosen)) = run.finding("ridge") else { panic!("no ridge") };
        let outputs = plain_outputs(&elm.random_layer(&data, &run).unwrap(), data.rows());
        let error = |ridge: f64| -> f64 {
            let left_out = |row: usize| {
                let mut weights = plain_weights(&data, weighting);
                let weight = std::mem::take(&mut weights[row]);
                let output = plain_solve(&outputs, data.labels(), &weights, ridge);
                let miss =
                    |c| plain_score(&outputs[row], &output, c) - target(data.labels()[row], c);
                weight * (0..3).map(|class| miss(class).powi(2)).sum::<f64>()
            };
            (0..rows).map(left_out).sum()
        };
        let errors = [0.001, 0.01, 0.1, 1.0, 10.0, 100.0].map(error);
        let best = errors.into_iter().fold(f64::INFINITY, f64::min);
        assert!(
            error(chosen) < 1.05 * best,
            "{chosen} gives {}, against {errors:?}",
            error(chosen)
        );
        assert!(errors[0] > 1.1 * best && errors[5] > 1.1 * best, "the ridge should matter here");
    }
}

#[test]
fn nodes_come_in_the_same_order_however_they_are_drawn() {
    let data = clusters(50, 3, Seed(1));
    let source = || NodeSource::new(&data, Activation::Tanh, Init::Centred, Seed(0)).unwrap();
    let mut in_parts = source();
    let parts = [in_parts.draw(2).unwrap().biases(), in_parts.draw(3).unwrap().biases()].concat();
    assert_eq!(parts, source().draw(5).unwrap().biases());
}

#[test]
fn absurd_settings_are_refused_by_name() {
    let error = |elm: Elm| elm.fit(&clusters(5000, 3, Seed(1)), &Run::new(0)).unwrap_err();
    assert!(matches!(
        error(Elm { hidden: 0, ..Elm::default() }),
        FitError::Setting { name: "hidden", .. }
    ));
    assert!(matches!(error(Elm { hidden: usize::MAX, ..Elm::default() }), FitError::Memory { .. }));
    let negative = Elm { ridge: Ridge::Fixed(-1.0), ..Elm::default() };
    assert!(matches!(error(negative), FitError::Setting { name: "ridge", .. }));
}

#[test]
fn every_kind_of_node_conforms() {
    for activation in ACTIVATIONS {
        conformance::check(&Elm { hidden: 100, activation, ..Elm::weighted() }).unwrap();
    }
}

/// The weighted mean of `h hᵀ`, with a ridge that is a `share` of its mean diagonal.
fn ridged_gram(outputs: &Table, weights: &[f64], share: f64) -> Matrix<f64> {
    let (nodes, total) = (outputs[0].len(), weights.iter().sum::<f64>());
    let entry = |i, j| outputs.iter().zip(weights).map(|(h, w)| w * h[i] * h[j] / total).sum();
    let mut gram = Matrix::from_fn(nodes, nodes, entry);
    gram.add_to_diagonal(share * gram.trace() / nodes as f64);
    gram
}

#[test]
fn the_novelty_elm_adds_the_log_of_leverage_to_the_weighted_margin() {
    let (train, test, run) = (clusters(900, 3, Seed(1)), clusters(50, 4, Seed(2)), Run::new(1));
    let model = NoveltyElm { hidden: 30, ..NoveltyElm::default() }.fit(&train, &run).unwrap();
    let mut nodes = NodeSource::new(&train, Activation::Tanh, Init::Sparse, run.seed()).unwrap();
    let layer = nodes.draw(30).unwrap();
    let known = plain_outputs(&layer, train.rows());
    let inverse = |weights: &[f64], share| pseudo_inverse(&ridged_gram(&known, weights, share));
    let form = |inverse: &Matrix<f64>, left: &[f64], right: &[f64]| -> f64 {
        (0..30).map(|at| left[at] * dot(inverse.row(at), right)).sum()
    };

    let is_normal: Vec<f64> = train.labels().iter().map(|&label| f64::from(label == 0)).collect();
    let normal = inverse(&is_normal, 1e-4).unwrap();
    let leverages: Vec<f64> = known.iter().map(|h| form(&normal, h, h)).collect();
    let usual = dot(&leverages, &is_normal) / is_normal.iter().sum::<f64>();
    // Under W1 each class has a third. Here the normal class has a half.
    let weights = plain_weights(&train, Weighting::W1).into_iter().zip(&is_normal);
    let weights: Vec<f64> =
        weights.map(|(weight, normal)| 0.75 * weight * (1.0 + normal)).collect();
    let all = inverse(&weights, 1e-3).unwrap();
    let score = |h: &[f64], class: usize| -> f64 {
        let term = |row: usize| weights[row] * target(train.labels()[row], class) / 900.0;
        (0..900).map(|row| term(row) * form(&all, h, &known[row])).sum()
    };

    let (scores, mut floored) = (model.scores(test.rows()).unwrap(), 0);
    for (row, h) in plain_outputs(&layer, test.rows()).iter().enumerate() {
        let margin = score(h, 1).max(score(h, 2)) - score(h, 0);
        let expected = 3.0 * margin.max(-0.5) + (form(&normal, h, h) / usual / 4.5).ln();
        floored += usize::from(margin < -0.5);
        let found = f64::from(model.scale().margin(scores.row(row)));
        assert_abs_diff_eq!(found, expected, epsilon = 0.02);
    }
    assert!((5..45).contains(&floored), "rows must lie on both sides of the floor");
}
