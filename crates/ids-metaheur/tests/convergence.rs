//! How well the optimisers search. Optima are shifted, and budgets are equal.
#![cfg(test)]

use approx::assert_abs_diff_eq;
use ids_core::{Run, Seed};
use ids_metaheur::OptimiserName::{FruitFly, Krill, Random};
use ids_metaheur::TestFunction::{Ackley, Rastrigin, Rosenbrock, Sphere};
use ids_metaheur::optimisers::krill::{KrillHerd, Mate};
use ids_metaheur::{Bounds, Optimiser, Search, TestFunction};

/// The best fitness for each seed. The size is dimensions, population and iterations.
fn results(
    optimiser: &dyn Optimiser,
    function: TestFunction,
    (dimensions, population, iterations): (usize, usize, usize),
    seeds: u64,
) -> Vec<f64> {
    let search = Search::new(function.bounds(dimensions).unwrap(), population, iterations);
    let result = |run: Run| {
        search.minimise(optimiser, &run, function.shifted(dimensions, run.seed())).unwrap().fitness
    };
    (0..seeds).map(Run::new).map(result).collect()
}

fn wins(results: &[f64], rivals: &[f64]) -> usize {
    results.iter().zip(rivals).filter(|(result, rival)| result < rival).count()
}

#[test]
fn the_test_functions_have_their_textbook_values() {
    for function in TestFunction::ALL {
        assert_abs_diff_eq!(function.at(&[0.0; 5]), 0.0);
    }
    assert_abs_diff_eq!(Sphere.at(&[3.0, -4.0]), 25.0);
    assert_abs_diff_eq!(Rastrigin.at(&[0.5, 1.0]), 21.25);
    assert_abs_diff_eq!(Ackley.at(&[1.0, 1.0]), 3.625384938, epsilon = 1e-9);
    // Rosenbrock's own starting point, (-1.2, 1), as an offset from (1, 1).
    assert_abs_diff_eq!(Rosenbrock.at(&[-2.2, 0.0]), 24.2, epsilon = 1e-9);
}

#[test]
fn krill_and_flies_beat_random_search_at_every_seed() {
    let size = (20, 30, 200);
    for (function, enough) in
        [(Sphere, 0.01), (Rastrigin, 40.0), (Ackley, 3.0), (Rosenbrock, 200.0)]
    {
        let random = results(&Random, function, size, 5);
        let krill = results(&Krill, function, size, 5);
        assert!(krill.iter().all(|&fitness| fitness < enough), "{function:?}: {krill:?}");
        assert_eq!(wins(&krill, &random), 5, "{function:?}");
        assert_eq!(wins(&results(&FruitFly, function, size, 5), &random), 5, "{function:?}");
    }
}

#[test]
fn krill_beat_random_search_on_small_budgets() {
    for function in TestFunction::ALL {
        for (size, enough) in [((4, 10, 6), 26), ((5, 10, 50), 36)] {
            let [krill, random] = [Krill, Random].map(|name| results(&name, function, size, 40));
            assert!(wins(&krill, &random) >= enough, "{function:?}: {}", wins(&krill, &random));
        }
    }
}

#[test]
fn the_motions_converge_without_the_other_operators() {
    let plain =
        KrillHerd { crossover: 0.0, mutation: 0.0, orthogonal_runs: 0, ..KrillHerd::default() };
    for herd in [plain, KrillHerd { mate: Mate::Random, ..KrillHerd::default() }] {
        let found = results(&herd, Sphere, (10, 30, 200), 3);
        assert!(found.iter().all(|&fitness| fitness < 0.01), "{herd:?}: {found:?}");
    }
}

/// Averaging random points reaches the centre of the box for nothing, so that is the mark to beat.
#[test]
fn krill_make_progress_in_thousands_of_dimensions() {
    let centre = Sphere.shifted(2000, Seed(0))(&[0.0; 2000]);
    let found = results(&Krill, Sphere, (2000, 50, 300), 1)[0];
    assert!(found < 0.6 * centre, "{found} against {centre}");
}

#[test]
fn krill_choose_a_mask_from_a_stepped_fitness() {
    let search = Search::new(Bounds::cube(41, 0.0, 1.0).unwrap(), 20, 25);
    let mistakes = |x: &[f64]| (0..41).filter(|&k| (x[k] > 0.5) != (k % 3 == 0)).count() as f64;
    let [krill, random] = [Krill, Random].map(|name| -> Vec<f64> {
        let result = |run| search.minimise(&name, &run, mistakes).unwrap().fitness;
        (0..10).map(Run::new).map(result).collect()
    });
    assert_eq!(wins(&krill, &random), 10, "{krill:?} against {random:?}");
}
