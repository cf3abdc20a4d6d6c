//! The growing, pruned and sequential ELMs against their papers' steps, taken row by row.
#![cfg(test)]

use approx::assert_abs_diff_eq;
use ids_core::conformance::{self, clusters};
use ids_core::{Classifier, Dataset, Finding, FitError, Learner, Run, Samples, Seed, Weighting};
use ids_elm::{
    Elm, ElmModel, ErrorMinimisedElm, Hidden, HiddenLayer, IncrementalElm, Precision, PrunedElm,
    Ridge, SequentialElm,
};

/// Columns: a value for each row.
type Columns = Vec<Vec<f64>>;

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

fn minus(left: &[f64], scale: f64, right: &[f64]) -> Vec<f64> {
    left.iter().zip(right).map(|(a, b)| a - scale * b).collect()
}

fn columns(layer: &HiddenLayer, data: &Dataset) -> Columns {
    let outputs = layer.cast::<f64>().unwrap().outputs(data.rows());
    (0..layer.nodes()).map(|at| (0..data.len()).map(|row| outputs[(row, at)]).collect()).collect()
}

fn first_nodes(hidden: usize, data: &Dataset) -> HiddenLayer {
    Elm { hidden, ..Elm::default() }.random_layer(data, &Run::new(3)).unwrap()
}

fn targets(data: &Dataset) -> Columns {
    let column =
        |class| data.labels().iter().map(|&at| if at == class { 1.0 } else { -1.0 }).collect();
    (0..3).map(column).collect()
}

fn rmse(errors: &Columns) -> f64 {
    (errors.iter().map(|e| dot(e, e)).sum::<f64>() / errors.concat().len() as f64).sqrt()
}

fn errors_of(model: &ElmModel, data: &Dataset) -> Columns {
    let scores = model.scores(data.rows()).unwrap();
    let misses = |(class, targets): (usize, Vec<f64>)| {
        (0..data.len()).map(|row| targets[row] - f64::from(scores.row(row)[class])).collect()
    };
    targets(data).into_iter().enumerate().map(misses).collect()
}

fn fit(learner: &impl Learner<Model = ElmModel>, data: &Dataset) -> (ElmModel, Run) {
    let run = Run::new(3);
    (learner.fit(data, &run).unwrap(), run)
}

fn curve(run: &Run, name: &str) -> Vec<f64> {
    let Some(Finding::Curve(values)) = run.finding(name) else { panic!("no {name}") };
    values
}

fn batch(hidden: usize, weighting: Weighting, ridge: f64) -> Elm {
    Elm {
        hidden,
        weighting,
        ridge: Ridge::Fixed(ridge),
        precision: Precision::F64,
        ..Elm::default()
    }
}

#[track_caller]
fn assert_same_scores(left: &ElmModel, right: &ElmModel, epsilon: f32) {
    let test = clusters(200, 3, Seed(2));
    let [left, right] = [left, right].map(|model| model.scores(test.rows()).unwrap());
    assert_abs_diff_eq!(left.values(), right.values(), epsilon = epsilon);
}

#[test]
fn the_incremental_elms_take_their_papers_steps_and_their_error_never_rises() {
    // More nodes than one round holds.
    let (data, hidden) = (clusters(400, 3, Seed(1)), 130);
    let wanted = targets(&data);
    for kind in [IncrementalElm::default(), IncrementalElm::convex(), IncrementalElm::enhanced()] {
        let (mut errors, mut expected) = (wanted.clone(), vec![1.0]);
        let nodes = columns(&first_nodes(hidden * kind.candidates, &data), &data);
        for candidates in nodes.chunks(kind.candidates) {
            let after = |g: &Vec<f64>| -> Columns {
                let step = |(e, t): (&Vec<f64>, &Vec<f64>)| {
                    let d = if kind.convex { minus(e, 1.0, &minus(t, 1.0, g)) } else { g.clone() };
                    minus(e, dot(e, &d) / dot(&d, &d), &d)
                };
                errors.iter().zip(&wanted).map(step).collect()
            };
            errors =
                candidates.iter().map(after).min_by(|a, b| rmse(a).total_cmp(&rmse(b))).unwrap();
            expected.push(rmse(&errors));
        }
        let (model, run) = fit(&IncrementalElm { hidden, ..kind }, &data);
        assert_abs_diff_eq!(curve(&run, "training_error")[..], expected[..], epsilon = 1e-4);
        assert_abs_diff_eq!(
            errors_of(&model, &data).concat()[..],
            errors.concat()[..],
            epsilon = 1e-3
        );
        assert!(curve(&run, "training_error").is_sorted_by(|a, b| a >= b));
    }
}

#[test]
fn em_elm_is_the_batch_solution_at_every_size() {
    let data = clusters(900, 3, Seed(1));
    for ridge in [0.0, 2.0] {
        let (model, run) =
            fit(&ErrorMinimisedElm { hidden: 60, ridge, ..Default::default() }, &data);
        let errors = curve(&run, "training_error");
        for hidden in [1, 2, 17, 60] {
            let (batch, _) = fit(&batch(hidden, Weighting::None, ridge), &data);
            assert_abs_diff_eq!(errors[hidden], rmse(&errors_of(&batch, &data)), epsilon = 1e-6);
        }
        assert_same_scores(&model, &fit(&batch(60, Weighting::None, ridge), &data).0, 1e-5);
        assert!(ridge > 0.0 || errors.is_sorted_by(|a, b| a >= b));
    }
    let weighted = ErrorMinimisedElm { hidden: 60, weighting: Weighting::W1, ..Default::default() };
    assert_same_scores(
        &fit(&weighted, &data).0,
        &fit(&batch(60, Weighting::W1, 0.0), &data).0,
        1e-5,
    );
}

#[test]
fn growth_stops_at_the_first_node_that_meets_the_target() {
    fn check<L: Learner<Model = ElmModel>>(with_target: impl Fn(f64) -> L) {
        let data = clusters(2000, 3, Seed(1));
        let (_, whole) = fit(&with_target(0.0), &data);
        assert_eq!(whole.finding("stop_reason"), Some(Finding::Text("node limit".into())));
        let errors = curve(&whole, "training_error");
        let (model, run) = fit(&with_target((errors[139] + errors[140]) / 2.0), &data);
        assert_eq!(run.finding("stop_reason"), Some(Finding::Text("target error".into())));
        assert_eq!(run.finding("nodes"), Some(Finding::Number(140.0)));
        assert_abs_diff_eq!(rmse(&errors_of(&model, &data)), errors[140], epsilon = 1e-4);
    }
    check(|target_error| IncrementalElm { hidden: 150, target_error, ..IncrementalElm::convex() });
    check(|target_error| ErrorMinimisedElm { hidden: 150, target_error, ..Default::default() });
}

#[test]
fn em_elm_learns_few_rows_by_heart_only_if_told_to() {
    let data = clusters(30, 3, Seed(1));
    let (_, run) = fit(&ErrorMinimisedElm::default(), &data);
    assert_eq!(run.finding("nodes"), Some(Finding::Number(3.0)));
    assert_eq!(run.finding("stop_reason"), Some(Finding::Text("too few rows".into())));
    let free = ErrorMinimisedElm { hidden: 50, rows_per_node: 0, ..Default::default() };
    assert!(rmse(&errors_of(&fit(&free, &data).0, &data)) < 1e-5);
}

/// The order of multiresponse sparse regression, with each step found by bisection.
fn plain_ranking(nodes: &Columns, wanted: &Columns, count: usize) -> Vec<usize> {
    let strength = |node: usize, errors: &Columns| {
        let squares: f64 = errors.iter().map(|e| dot(e, &nodes[node]).powi(2)).sum();
        squares / dot(&nodes[node], &nodes[node])
    };
    let (mut order, mut errors, mut least, mut rest) =
        (Vec::new(), wanted.clone(), wanted.clone(), nodes.clone());
    while order.len() < count {
        let strongest = |errors: &Columns, order: &[usize]| {
            let waiting = (0..nodes.len()).filter(|node| !order.contains(node));
            waiting.max_by(|&a, &b| strength(a, errors).total_cmp(&strength(b, errors))).unwrap()
        };
        let node = strongest(&errors, &order);
        order.push(node);
        let q = rest[node].clone();
        for column in least.iter_mut().chain(&mut rest) {
            *column = minus(column, dot(column, &q) / dot(&q, &q), &q);
        }
        for halving in 1..40 {
            let toward =
                |(e, l): (&Vec<f64>, &Vec<f64>)| minus(e, 0.5f64.powi(halving), &minus(e, 1.0, l));
            loop {
                let next: Columns = errors.iter().zip(&least).map(toward).collect();
                if strength(strongest(&next, &order), &next) > strength(node, &next) {
                    break;
                }
                errors = next;
            }
        }
    }
    order
}

#[test]
fn op_elm_ranks_by_sparse_regression_and_keeps_what_is_best_when_rows_are_really_left_out() {
    let data = clusters(60, 3, Seed(1));
    let (model, run) =
        fit(&PrunedElm { hidden: 40, rows_per_node: 0, ..PrunedElm::default() }, &data);
    let (left_out, errors) = (curve(&run, "leave_one_out"), curve(&run, "training_error"));
    let ElmModel::Double(network) = &model else { panic!("it should work in f64") };
    let (kept, all) = (network.hidden().cast::<f32>().unwrap(), first_nodes(40, &data));
    let nodes = kept.nodes();
    assert!((2..40).contains(&nodes) && left_out.iter().all(|&error| error >= left_out[nodes]));
    assert_eq!((left_out.len(), errors.len()), (41, nodes + 1));
    assert_abs_diff_eq!(errors[nodes], rmse(&errors_of(&model, &data)), epsilon = 1e-6);

    let order = plain_ranking(&columns(&all, &data), &targets(&data), nodes);
    assert_eq!(kept.biases(), order.iter().map(|&at| all.biases()[at]).collect::<Vec<_>>());

    let without = |row: usize| {
        let others = data.select((0..60).filter(|&other| other != row));
        let model = batch(nodes, Weighting::None, 0.0).fit_output(kept.clone(), &others, &run);
        errors_of(&model.unwrap(), &data.select([row])).concat()
    };
    assert_abs_diff_eq!(left_out[nodes], rmse(&(0..60).map(without).collect()), epsilon = 1e-5);
}

#[test]
fn os_elm_is_the_batch_solution_in_chunks_of_any_size() {
    let data = clusters(1200, 3, Seed(1));
    for (chunk, weighting, ridge) in
        [(1, Weighting::None, 0.0), (33, Weighting::W1, 1.0), (5000, Weighting::W2, 0.01)]
    {
        let os = SequentialElm {
            hidden: 70,
            initial: 200,
            chunk,
            weighting,
            ridge,
            ..Default::default()
        };
        assert_same_scores(&fit(&os, &data).0, &fit(&batch(70, weighting, ridge), &data).0, 1e-5);
    }
}

#[test]
fn os_elm_stays_accurate_after_100_000_single_rows() {
    let (data, run) = (clusters(100_200, 3, Seed(1)), Run::new(3));
    let (first, os) =
        (data.select(0..200), SequentialElm { hidden: 40, ridge: 0.0, ..Default::default() });
    let mut sequence = os.start(&first, &run).unwrap();
    (200..data.len()).for_each(|row| sequence.learn(&data.select([row])).unwrap());
    let batch = batch(40, Weighting::None, 0.0).fit_output(first_nodes(40, &first), &data, &run);
    assert_same_scores(&sequence.model(), &batch.unwrap(), 1e-6);
}

#[test]
fn bad_settings_are_refused_by_name() {
    fn refused(learner: impl Learner) -> &'static str {
        match learner.fit(&clusters(100, 3, Seed(1)), &Run::new(0)) {
            Err(FitError::Setting { name, .. }) => name,
            Err(FitError::Memory { .. }) => "memory",
            Err(FitError::Numerical(_)) => "numerical",
            _ => "not refused",
        }
    }
    for hidden in [0, usize::MAX] {
        assert_eq!(refused(IncrementalElm { hidden, ..Default::default() }), "hidden");
    }
    for (hidden, name) in [(0, "hidden"), (1_000_000, "memory")] {
        assert_eq!(
            refused(ErrorMinimisedElm { hidden, rows_per_node: 0, ..Default::default() }),
            name
        );
        assert_eq!(refused(PrunedElm { hidden, ..Default::default() }), name);
        assert_eq!(refused(SequentialElm { hidden, ..Default::default() }), name);
    }
    assert_eq!(refused(IncrementalElm { candidates: 0, ..Default::default() }), "candidates");
    assert_eq!(
        refused(IncrementalElm { target_error: -1.0, ..Default::default() }),
        "target_error"
    );
    assert_eq!(refused(PrunedElm { ridge: f64::NAN, ..Default::default() }), "ridge");
    assert_eq!(refused(SequentialElm { chunk: 0, ..Default::default() }), "chunk");
    assert_eq!(refused(SequentialElm { ridge: 0.0, ..Default::default() }), "numerical");
}

#[test]
fn the_defaults_conform() {
    conformance::check(&IncrementalElm::default()).unwrap();
    conformance::check(&IncrementalElm::convex()).unwrap();
    conformance::check(&IncrementalElm::enhanced()).unwrap();
    conformance::check(&ErrorMinimisedElm::default()).unwrap();
    conformance::check(&PrunedElm::default()).unwrap();
    conformance::check(&SequentialElm::default()).unwrap();
}

#[test]
fn op_elm_does_not_learn_few_rows_by_heart() {
    let (_, run) = fit(&PrunedElm::default(), &clusters(120, 3, Seed(1)));
    assert!(matches!(run.finding("nodes"), Some(Finding::Number(2.0..=12.0))));
}
