//! The contract's own parts, and that the conformance suite catches a learner that breaks it.
#![cfg(test)]

use std::ops::ControlFlow;
use std::sync::Arc;

use approx::assert_abs_diff_eq;
use ids_core::conformance::{check, clusters};
use ids_core::*;

/// Nearest class mean, with a fault that can be switched on.
#[derive(Clone, Copy, PartialEq)]
enum Means {
    Sound,
    IgnoresWeights,
    CountsThreads,
    CountsTheBatch,
}

struct FittedMeans {
    layout: Layout,
    means: Vec<Vec<f32>>,
    kind: Means,
}

impl Learner for Means {
    type Model = FittedMeans;

    fn traits(&self) -> Traits {
        Traits::supervised(RowWeights::Exact)
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<FittedMeans, FitError> {
        let data = collect(samples)?;
        run.stage("means", 1).advance(1)?;
        let totals = data.class_weights()?;
        let mut means = vec![vec![0.0; data.layout().numbers()]; data.classes()];
        for (row, &label) in data.labels().iter().enumerate() {
            let weight = if *self == Means::IgnoresWeights { 1.5 } else { data.weights()[row] };
            for (mean, x) in means[label as usize].iter_mut().zip(data.rows().numbers(row)) {
                *mean += x * (weight / totals[label as usize]) as f32;
            }
        }
        if *self == Means::CountsThreads {
            means[0][0] += 1e-5 * rayon::current_num_threads() as f32;
        }
        Ok(FittedMeans { layout: data.layout().clone(), means, kind: *self })
    }
}

impl Classifier for FittedMeans {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn classes(&self) -> usize {
        self.means.len()
    }

    fn scale(&self) -> Scale {
        Scale::Logit
    }

    fn is_consistent(&self) -> bool {
        true
    }

    fn score_block(&self, rows: Rows<'_>, scores: &mut [f32]) {
        let shift = if self.kind == Means::CountsTheBatch { rows.len() as f32 } else { 0.0 };
        for (at, score) in scores.iter_mut().enumerate() {
            let pairs =
                rows.numbers(at / self.classes()).iter().zip(&self.means[at % self.classes()]);
            *score = shift - pairs.map(|(x, mean)| (x - mean).powi(2)).sum::<f32>();
        }
    }
}

#[test]
fn the_suite_passes_a_sound_learner_and_names_each_fault() {
    check(&Means::Sound).unwrap();
    let faults = [
        (Means::IgnoresWeights, "weights and copies"),
        (Means::CountsThreads, "thread count"),
        (Means::CountsTheBatch, "batch size"),
    ];
    for (learner, fault) in faults {
        let violation = check(&learner).unwrap_err().to_string();
        assert!(violation.contains(fault), "{violation}");
    }
}

#[test]
fn scores_turn_into_probabilities_by_softmax() {
    let means = vec![vec![0.0], vec![1.0], vec![3.0]];
    let model = FittedMeans { layout: Layout::numeric(1), means, kind: Means::Sound };
    // The scores are -1, 0, -4 and then a tie of -0.25 between normal and an attack.
    let scores = model.scores(Features::numeric(1, vec![1.0, 0.5]).unwrap().rows()).unwrap();
    assert_eq!(scores.verdicts(), [1, 0]);
    assert_abs_diff_eq!(
        &scores.probabilities(0)[..],
        &[0.265388, 0.721399, 0.013213][..],
        epsilon = 1e-6
    );
    assert_abs_diff_eq!(scores.attack_score(0), 0.731059, epsilon = 1e-6);
    assert_eq!(scores.attack_score(1), 0.5);
}

#[test]
fn a_watcher_can_cancel() {
    struct Impatient;
    impl Progress for Impatient {
        fn begin(&self, _: &str, _: u64) {}
        fn advance(&self, _: u64) -> ControlFlow<()> {
            ControlFlow::Break(())
        }
        fn end(&self) {}
    }
    let run = Run::new(0).watched_by(Arc::new(Impatient));
    assert!(matches!(Means::Sound.fit(&clusters(9, 2, Seed(0)), &run), Err(FitError::Cancelled)));
}

#[test]
fn bad_rows_are_refused_with_their_place() {
    let layout = Layout::new(2, vec![3]);
    let error = |numbers: &[f32], codes: &[u32]| Rows::new(&layout, numbers, codes).unwrap_err();
    let infinite = InputError::NotFinite { row: 1, feature: 0, value: f32::INFINITY };
    assert_eq!(error(&[0.0, 0.0, f32::INFINITY, 0.0], &[0, 0]), infinite);
    assert_eq!(error(&[0.0; 4], &[0, 3]), InputError::Category { row: 1, code: 3, values: 3 });
    assert!(matches!(error(&[0.0; 3], &[0]), InputError::Length { found: 3, .. }));
    let weights = clusters(2, 2, Seed(0)).with_weights(vec![1.0, -1.0]);
    assert_eq!(weights, Err(InputError::Weight { row: 1, weight: -1.0 }));
}

#[test]
fn categories_spell_out_as_one_hot_groups() {
    let layout = Layout::new(1, vec![2, 3]);
    let rows = Rows::new(&layout, &[7.0, 8.0], &[1, 2, UNKNOWN_CATEGORY, 0]).unwrap();
    assert_eq!(rows.one_hot::<f32>(), [7., 0., 1., 0., 0., 1., 8., 0., 0., 1., 0., 0.]);
    // Four of those six columns take two values one apart.
    assert_eq!(rows.total_variance(), 4.0 * 0.25);
}

#[test]
fn identical_rows_fold_unless_their_labels_differ() {
    let features = Features::numeric(1, vec![5.0, 6.0, 5.0, 5.0, 7.0]).unwrap();
    let data = Dataset::new(features, vec![0, 0, 0, 1, 1], 2).unwrap();
    let data = data.with_weights(vec![1.0, 1.0, 2.0, 1.0, 0.0]).unwrap();
    assert_eq!(data.distinct(), [(0, 3.0), (1, 1.0), (3, 1.0)]);
}

#[test]
fn picked_rows_do_not_depend_on_order_copies_or_blocks() {
    let data = clusters(300_000, 3, Seed(0));
    let twice = data.select((0..data.len()).rev().chain(0..data.len()));
    assert_eq!(blocks(&twice).count(), 2);
    let picked = pick_distinct_per_class(&data, &[40, 0, 25], Seed(1)).unwrap();
    assert_eq!(picked.class_weights().unwrap(), [40.0, 0.0, 25.0]);
    let of_twice = pick_distinct_per_class(&twice, &[40, 0, 25], Seed(1)).unwrap();
    assert_eq!(of_twice, picked.with_weights(vec![2.0; 65]).unwrap());
    assert_ne!(
        pick_distinct(&data, 9, Seed(1)).unwrap(),
        pick_distinct(&data, 9, Seed(2)).unwrap()
    );
}

#[test]
fn class_factors_follow_the_papers_ratios_and_keep_the_total() {
    let sizes = [90.0, 0.0, 10.0];
    assert_eq!(Weighting::None.factors(&sizes), [1.0, 0.0, 1.0]);
    assert_abs_diff_eq!(
        &Weighting::W1.factors(&sizes)[..],
        &[50.0 / 90.0, 0.0, 5.0][..],
        epsilon = 1e-12
    );
    let w2 = Weighting::W2.factors(&sizes);
    assert_abs_diff_eq!(w2[0] / w2[2], (0.618 / 90.0) / (1.0 / 10.0), epsilon = 1e-12);
    assert_abs_diff_eq!(90.0 * w2[0] + 10.0 * w2[2], 100.0, epsilon = 1e-12);
}

#[test]
fn an_absurd_allocation_is_refused() {
    let error = ensure_memory(1e18, "lower hidden").unwrap_err().to_string();
    assert!(error.contains("1000000000.0 GB") && error.ends_with("lower hidden"), "{error}");
}

#[test]
fn draws_have_the_right_moments() {
    let mut random = Seed(0).stream("moments");
    let mut mean =
        |draw: fn(&mut Random) -> f64| (0..100_000).map(|_| draw(&mut random)).sum::<f64>() / 1e5;
    assert_abs_diff_eq!(mean(|random| random.between(1.0, 3.0)), 2.0, epsilon = 0.01);
    assert_abs_diff_eq!(mean(|random| random.below(5) as f64), 2.0, epsilon = 0.02);
    assert_abs_diff_eq!(mean(Random::normal), 0.0, epsilon = 0.01);
    assert_abs_diff_eq!(mean(|random| random.normal().powi(2)), 1.0, epsilon = 0.02);
}

/// Every committed figure rests on these draws.
#[test]
fn draws_are_pinned() {
    let mut random = Seed(1).nth(2).stream("golden");
    let mut order = [0, 1, 2, 3, 4];
    random.shuffle(&mut order);
    let draws = format!("{order:?} {} {} {:.9}", random.next_u64(), random.unit(), random.normal());
    assert_eq!(draws, "[2, 0, 3, 4, 1] 7201509824964908990 0.624004558705657 0.819543094");
}
