//! What every optimiser in the list must do.
#![cfg(test)]

use std::sync::Mutex;

use ids_core::{FitError, Run, Seed};
use ids_metaheur::{Bounds, OptimiserName, Outcome, Search, Stop, TestFunction};

fn square(population: usize, iterations: usize) -> Search {
    Search::new(Bounds::cube(2, -1.0, 1.0).unwrap(), population, iterations)
}

/// Each optimiser's outcome, after checking it against what the objective saw.
fn outcomes(search: &Search, objective: impl Fn(&[f64]) -> f64 + Sync) -> Vec<Outcome> {
    let outcome = |optimiser: &OptimiserName| {
        let seen = Mutex::new(Vec::new());
        let watched = |x: &[f64]| {
            assert!(search.bounds.contains(x), "{optimiser} left the box");
            seen.lock().unwrap().push(objective(x));
            objective(x)
        };
        let outcome = search.minimise(optimiser, &Run::new(1), watched).unwrap();
        let seen = seen.into_inner().unwrap();
        assert_eq!(outcome.evaluations, seen.len(), "{optimiser}");
        assert_eq!(outcome.fitness, seen.into_iter().fold(f64::NAN, f64::min), "{optimiser}");
        assert_eq!(outcome.fitness, objective(&outcome.point), "{optimiser}");
        assert_eq!(outcome.history.len(), outcome.evaluations.div_ceil(search.population));
        assert_eq!(outcome.history.last(), Some(&outcome.fitness), "{optimiser}");
        assert!(outcome.history.is_sorted_by(|a, b| a >= b), "{optimiser}");
        outcome
    };
    OptimiserName::ALL.iter().map(outcome).collect()
}

fn bowl(x: &[f64]) -> f64 {
    (x[0] - 0.5).powi(2) + (x[1] + 0.25).powi(2)
}

#[test]
fn the_budget_is_spent_exactly() {
    for (population, iterations) in [(1, 1), (1, 9), (2, 7), (3, 5), (10, 1), (10, 2), (50, 7)] {
        for outcome in outcomes(&square(population, iterations), bowl) {
            assert_eq!(
                (outcome.evaluations, outcome.stop),
                (population * iterations, Stop::Budget)
            );
        }
    }
}

#[test]
fn all_start_from_the_same_population() {
    let outcomes = outcomes(&square(10, 3), bowl);
    assert!(outcomes.iter().all(|outcome| outcome.history[0] == outcomes[0].history[0]));
}

#[test]
fn ranges_may_differ_by_far_or_be_a_single_value() {
    let bounds = Bounds::new([(1e-9, 2e-9), (7.0, 7.0), (-1e12, 3e12)]).unwrap();
    let objective = |x: &[f64]| (x[0] * 1e9 - 1.2).powi(2) + (x[2] / 4e12 - 0.5).powi(2);
    for outcome in outcomes(&Search::new(bounds, 20, 100), objective) {
        assert!(outcome.fitness < 2e-3 && outcome.point[1] == 7.0, "{outcome:?}");
    }
}

#[test]
fn negative_huge_and_tiny_fitness_is_minimised() {
    for (scale, offset) in [(1.0, -100.0), (1.0, -0.5), (4e307, -2.0), (1e-310, 0.0)] {
        for outcome in outcomes(&square(20, 100), |x| scale * (bowl(x) + offset)) {
            assert!(bowl(&outcome.point) < 0.01, "{scale}, {offset}: {:?}", outcome.point);
        }
    }
}

#[test]
fn nan_and_infinity_lose_and_do_not_spread() {
    for bad in [f64::NAN, -f64::NAN, f64::INFINITY] {
        let objective = |x: &[f64]| if x[0] < 0.3 { bad } else { bowl(x) };
        for outcome in outcomes(&square(20, 100), objective) {
            assert!(outcome.fitness < 0.01, "{outcome:?}");
        }
    }
}

#[test]
fn a_first_population_of_nan_is_survived() {
    let search = Search { starts: vec![vec![0.0, 0.0]; 10], ..square(10, 100) };
    for outcome in outcomes(&search, |x| if x[0].abs() < 0.1 { f64::NAN } else { bowl(x) }) {
        assert!(outcome.history[0] == f64::INFINITY && outcome.fitness < 0.02, "{outcome:?}");
    }
}

#[test]
fn nan_loses_to_infinity_and_alone_is_an_error() {
    for outcome in outcomes(&square(10, 5), |x| if x[0] < 0.8 { f64::NAN } else { f64::INFINITY }) {
        assert!(outcome.point[0] >= 0.8);
    }
    for optimiser in OptimiserName::ALL {
        let result = square(10, 5).minimise(optimiser, &Run::new(1), |_| f64::NAN);
        assert!(matches!(result, Err(FitError::Numerical(_))), "{optimiser}");
    }
}

#[test]
fn flat_fitness_spends_the_budget_or_the_patience() {
    for level in [0.0, -3.0, 3.0, f64::INFINITY] {
        for outcome in outcomes(&square(10, 20), |_| level) {
            assert_eq!(outcome.stop, Stop::Budget);
        }
        for outcome in outcomes(&Search { patience: Some(3), ..square(10, 20) }, |_| level) {
            assert!(outcome.stop == Stop::Stalled && (31..=42).contains(&outcome.evaluations));
        }
    }
}

#[test]
fn a_target_or_minus_infinity_ends_the_search() {
    let reached = outcomes(&Search { target: 0.01, ..square(10, 500) }, bowl);
    let bottomless = |x: &[f64]| if bowl(x) < 0.01 { f64::NEG_INFINITY } else { bowl(x) };
    for outcome in [reached, outcomes(&square(10, 500), bottomless)].concat() {
        assert!(outcome.stop == Stop::Target && outcome.evaluations < 5000);
        assert!(bowl(&outcome.point) <= 0.01);
    }
}

#[test]
fn a_starting_point_is_scored_exactly() {
    let needle = vec![0.1, -1e-20];
    let search = Search { starts: vec![vec![1.0, -1.0], needle.clone()], ..square(5, 4) };
    for outcome in outcomes(&search, |x| if x == needle { 0.0 } else { 1.0 }) {
        assert_eq!(outcome.point, needle);
    }
}

#[test]
fn the_seed_decides_the_outcome_and_the_thread_count_does_not() {
    for dimensions in [3, 9001] {
        let function = TestFunction::Sphere;
        let search = Search::new(function.bounds(dimensions).unwrap(), 24, 8);
        let objective = function.shifted(dimensions, Seed(0));
        for optimiser in OptimiserName::ALL {
            let outcome = |threads, seed| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                pool.install(|| {
                    search.minimise(optimiser, &Run::new(Seed(seed)), &objective).unwrap()
                })
            };
            assert!(outcome(1, 5) == outcome(3, 5), "{optimiser}");
            assert!(outcome(1, 5) != outcome(1, 6), "{optimiser}");
        }
    }
}

#[test]
fn settings_hold_an_optimiser_as_its_name() {
    let error = serde_json::from_str::<OptimiserName>("\"wolf\"").unwrap_err().to_string();
    for &optimiser in OptimiserName::ALL {
        let name = serde_json::Value::from(optimiser.name());
        assert_eq!(serde_json::to_value(optimiser).unwrap(), name);
        assert_eq!(serde_json::from_value::<OptimiserName>(name).unwrap(), optimiser);
        assert!(error.contains(optimiser.name()), "{error}");
    }
}
