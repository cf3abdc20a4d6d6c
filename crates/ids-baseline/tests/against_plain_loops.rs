//! Each learner against a plain reference, or the equations that define it.
#![cfg(test)]

use approx::assert_abs_diff_eq;
use ids_baseline::*;
use ids_core::conformance::{accuracy, clusters};
use ids_core::*;

/// Random labels on a grid of `levels` values a number, with some unknown categories.
fn grid(rows: usize, levels: usize, seed: u64) -> Dataset {
    let mut random = Seed(seed).stream("grid");
    let numbers = (0..3 * rows).map(|_| random.below(levels) as f32 / 4.0).collect();
    let codes = (0..2 * rows).map(|_| [0, 1, 2, UNKNOWN_CATEGORY][random.below(4)]).collect();
    let features = Features::new(Layout::new(3, vec![3, 4]), numbers, codes).unwrap();
    Dataset::new(features, (0..rows).map(|_| random.below(3) as u32).collect(), 3).unwrap()
}

fn curve(run: &Run, name: &str) -> Vec<f64> {
    let Some(Finding::Curve(curve)) = run.finding(name) else { panic!("no curve {name}") };
    curve
}

#[test]
fn knn_matches_a_search_of_all_rows() {
    for (levels, k) in [(2, 5), (16, 1), (16, 5), (200, 70)] {
        let (train, test) = (grid(3000, levels, 1), grid(100, levels + 2, 2));
        let model = Knn { k, ..Knn::default() }.fit(&train, &Run::new(0)).unwrap();
        let scores = model.scores(test.rows()).unwrap();
        let dense = train.rows().one_hot::<f64>();
        for (at, query) in test.rows().one_hot::<f64>().chunks(10).enumerate() {
            let distance = |row: &[f64]| row.iter().zip(query).map(|(x, y)| (x - y).powi(2)).sum();
            let mut all: Vec<(f64, &u32)> =
                dense.chunks(10).map(distance).zip(train.labels()).collect();
            all.sort_by(|a, b| a.0.total_cmp(&b.0));
            let radius = all[k - 1].0;
            let inside = all.iter().filter(|row| row.0 < radius).count();
            let tied = all.iter().filter(|row| row.0 == radius).count();
            let mut votes = [0.0; 3];
            for (rank, &(_, &label)) in all[..inside + tied].iter().enumerate() {
                let places = if rank < inside { 1.0 } else { (k - inside) as f32 / tied as f32 };
                votes[label as usize] += places / k as f32;
            }
            assert_abs_diff_eq!(scores.row(at), &votes[..], epsilon = 1e-5);
        }
    }
}

#[test]
fn logistic_regression_ends_where_the_gradient_vanishes() {
    let (data, run) = (clusters(5000, 6, Seed(1)), Run::new(0));
    let model = Logistic { c: 0.05, ..Logistic::default() }.fit(&data, &run).unwrap();
    assert_eq!(run.finding("stop_reason"), Some(Finding::Text("converged".into())));

    let mut gradient: Vec<f64> = model.layers()[0].values().iter().map(|&w| w.into()).collect();
    gradient[12 * 6..].fill(0.0);
    let scores = model.scores(data.rows()).unwrap();
    for (row, cells) in data.rows().one_hot::<f64>().chunks(12).enumerate() {
        for (class, probability) in scores.probabilities(row).into_iter().enumerate() {
            let error = probability - f64::from(data.labels()[row] as usize == class);
            for (input, x) in cells.iter().chain(&[1.0]).enumerate() {
                gradient[input * 6 + class] += 0.05 * error * x;
            }
        }
    }
    assert!(gradient.iter().all(|slope| slope.abs() / (0.05 * 5000.0) < 1.01e-4));
}

#[test]
fn solvers_say_when_they_ran_out_of_steps() {
    let data = clusters(300, 3, Seed(1));
    let (logistic, svm) = (Run::new(0), Run::new(0));
    Logistic { max_iterations: 2, ..Logistic::default() }.fit(&data, &logistic).unwrap();
    Svm { max_iterations: 2, ..Svm::default() }.fit(&data, &svm).unwrap();
    for (run, steps) in [(logistic, 2.0), (svm, 6.0)] {
        assert_eq!(run.finding("stop_reason"), Some(Finding::Text("iteration limit".into())));
        assert_eq!(run.finding("iterations"), Some(Finding::Number(steps)));
    }
}

#[test]
fn the_mlp_curves_describe_the_model_before_each_step() {
    let (data, run) = (clusters(450, 3, Seed(1)), Run::new(0));
    let whole_batches = |epochs| Mlp { epochs, batch: 450, ..Mlp::default() };
    whole_batches(8).fit(&data, &run).unwrap();
    let (losses, accuracies) = (curve(&run, "loss"), curve(&run, "accuracy"));
    assert!(losses.len() == 8 && losses.is_sorted_by(|a, b| a > b));

    let scores = whole_batches(7).fit(&data, &Run::new(0)).unwrap().scores(data.rows()).unwrap();
    let loss = |row: usize| -scores.probabilities(row)[data.labels()[row] as usize].ln();
    assert_abs_diff_eq!(losses[7], (0..450).map(loss).sum::<f64>() / 450.0, epsilon = 1e-5);
    assert_abs_diff_eq!(accuracies[7], accuracy(&scores, &data), epsilon = 1e-9);
}

#[test]
fn adam_moves_a_weight_of_steady_slope_by_the_learning_rate() {
    let data = clusters(450, 3, Seed(1));
    let after = |epochs| {
        let learner = Mlp { layers: Vec::new(), epochs, batch: 450, ..Mlp::default() };
        learner.fit(&data, &Run::new(0)).unwrap().layers()[0].clone()
    };
    // The first two rows weigh the numbers that tell the classes apart.
    for (early, late) in after(1).values().iter().zip(after(4).values()).take(6) {
        assert_abs_diff_eq!((late - early).abs(), 3e-3, epsilon = 2e-5);
    }
}

#[test]
fn the_svm_cache_size_changes_nothing() {
    let data = grid(700, 50, 1);
    let fit = |cache_mb| Svm { cache_mb, ..Svm::default() }.fit(&data, &Run::new(0)).unwrap();
    assert_eq!(fit(0), fit(200));
}

#[test]
fn a_full_tree_gives_each_training_row_the_class_shares_of_its_copies() {
    let tree = Forest { trees: 1, bootstrap: false, ..Forest::default() };
    let neighbours = [1.0, 1f32.next_up(), 1f32.next_up().next_up(), -0.0, 0.0, f32::MAX, f32::MIN];
    let neighbours = Features::numeric(1, neighbours.to_vec()).unwrap();
    let neighbours = Dataset::new(neighbours, vec![0, 1, 2, 0, 1, 0, 2], 3).unwrap();
    for data in [grid(1500, 3, 1), grid(1500, 1000, 2), neighbours] {
        let rows = data.rows();
        let scores = tree.fit(&data, &Run::new(0)).unwrap().scores(rows).unwrap();
        for row in 0..rows.len() {
            let same = |&at: &usize| {
                rows.numbers(at) == rows.numbers(row) && rows.codes(at) == rows.codes(row)
            };
            let copies: Vec<usize> = (0..rows.len()).filter(same).collect();
            let mut shares = [0.0; 3];
            copies
                .iter()
                .for_each(|&at| shares[data.labels()[at] as usize] += 1.0 / copies.len() as f32);
            assert_abs_diff_eq!(scores.row(row), &shares[..], epsilon = 1e-5);
        }
    }
}

#[test]
fn the_seed_changes_the_random_learners() {
    let data = clusters(200, 3, Seed(1));
    let forest = |seed| Forest::default().fit(&data, &Run::new(seed)).unwrap();
    let mlp = |seed| Mlp::default().fit(&data, &Run::new(seed)).unwrap();
    assert!(forest(1) != forest(2) && mlp(1) != mlp(2));
}

#[test]
fn small_weights_do_not_starve_the_bootstrap() {
    let data = clusters(200, 3, Seed(1));
    let shares = data.clone().with_weights(vec![1.0 / 256.0; 200]).unwrap();
    let fit = |data| Forest::default().fit(data, &Run::new(0)).unwrap();
    assert_eq!(fit(&shares), fit(&data));
}
