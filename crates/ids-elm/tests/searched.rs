//! The searched ELM: its rows, its fitness, and that searching pays.
#![cfg(test)]

use approx::assert_relative_eq;
use ids_core::conformance::clusters;
use ids_core::{Classifier, Finding, Learner, Run, Samples, Seed, Weighting};
use ids_elm::{Elm, Fitness, Judge, Precision, Ridge, SearchedElm};
use ids_metaheur::OptimiserName;

fn small() -> SearchedElm {
    let (hidden, population, iterations, fitting_rows, held_out_rows) = (8, 20, 30, 300, 150);
    SearchedElm {
        hidden,
        population,
        iterations,
        fitting_rows,
        held_out_rows,
        ..SearchedElm::default()
    }
}

#[test]
fn held_out_rows_are_apart_and_classes_weigh_what_w2_gives_them() {
    let data = clusters(5000, 3, Seed(1));
    let judge = Judge::new(&small(), &data, &Run::new(0)).unwrap();
    let (fitting, judged) = judge.rows();
    assert_eq!((fitting.len(), judged.len()), (300, 150));
    let is_fitted =
        |row| (0..300).any(|at| fitting.rows().numbers(at) == judged.rows().numbers(row));
    assert!(!(0..150).any(is_fitted));
    // Classes 0 and 2 hold five ninths and one ninth of the rows.
    for weights in [fitting, judged].map(|part| part.class_weights().unwrap()) {
        assert_relative_eq!(weights[0] / weights[2], 0.618, max_relative = 1e-9);
        assert_relative_eq!(weights.iter().sum::<f64>(), 5000.0, max_relative = 1e-9);
    }
}

#[test]
fn the_papers_fitness_can_take_all_rows() {
    let all = SearchedElm { fitness: Fitness::Training, fitting_rows: 0, ..small() };
    let judge = Judge::new(&all, &clusters(700, 3, Seed(1)), &Run::new(0)).unwrap();
    assert_eq!(judge.rows().0.len(), 700);
    assert_eq!(judge.rows().0, judge.rows().1);
}

#[test]
fn the_fitness_is_the_error_of_an_elm_with_those_nodes() {
    let (ridge, run) = (Ridge::Fixed(2.0), Run::new(0));
    let judge =
        Judge::new(&SearchedElm { ridge, ..small() }, &clusters(900, 3, Seed(1)), &run).unwrap();
    let point: Vec<f64> = (0..judge.dimensions()).map(|at| (at as f64 * 1.7).sin()).collect();
    let layer = judge.layer(&point).unwrap();
    assert_eq!(
        [layer.weights()[(2, 1)], layer.biases()[1]],
        [point[13 + 2] as f32, point[13 + 12] as f32]
    );

    let (fitting, judged) = judge.rows();
    let elm =
        Elm { ridge, weighting: Weighting::None, precision: Precision::F64, ..Elm::default() };
    let scores = elm.fit_output(layer, fitting, &run).unwrap().scores(judged.rows()).unwrap();
    let mut squares = 0.0;
    for (at, &score) in scores.values().iter().enumerate() {
        let target = if judged.labels()[at / 3] as usize == at % 3 { 1.0 } else { -1.0 };
        squares += judged.weights()[at / 3] * (f64::from(score) - target).powi(2);
    }
    assert_relative_eq!(
        judge.error(&point).unwrap(),
        (squares / 900.0 / 3.0).sqrt(),
        max_relative = 1e-4
    );
}

#[test]
fn the_herd_beats_random_search_on_held_out_fitness() {
    let data = clusters(2000, 3, Seed(1));
    for seed in 0..3 {
        let [krill, random] = [OptimiserName::Krill, OptimiserName::Random].map(|optimiser| {
            let run = Run::new(seed);
            SearchedElm { optimiser, ..small() }.fit(&data, &run).unwrap();
            let Some(Finding::Curve(best)) = run.finding("best_fitness") else {
                panic!("no curve")
            };
            best[best.len() - 1]
        });
        assert!(krill < random, "seed {seed}: {krill} against {random}");
    }
}
