//! The splits, and the paired test.
#![cfg(test)]

use approx::assert_abs_diff_eq;
use ids_core::Seed;
use ids_eval::split::Side::{self, Test, Train, Unused};
use ids_eval::split::Splitter;
use ids_eval::{Estimate, MetricError, Rate, holm};

fn count(sides: &[Side], side: Side, is_wanted: impl Fn(usize) -> bool) -> usize {
    (0..sides.len()).filter(|&row| sides[row] == side && is_wanted(row)).count()
}

#[test]
fn splits_keep_the_share_of_each_label() {
    let labels = &[vec![0; 900], vec![1; 99], vec![2; 1]].concat();
    let tested = |sides: &[Side]| [0, 1, 2].map(|at| count(sides, Test, |row| labels[row] == at));
    let splitter = Splitter::of_rows(labels);
    let sides = splitter.hold_out(0.6, Seed(1)).unwrap();
    assert_eq!(tested(&sides), [540, 59, 0]);
    assert_ne!(sides, splitter.hold_out(0.6, Seed(2)).unwrap());

    let folds = splitter.folds(3, Seed(1)).unwrap();
    assert!(folds.iter().all(|sides| tested(sides)[..2] == [300, 33]));
    assert!((0..1000).all(|row| folds.iter().filter(|sides| sides[row] == Test).count() == 1));
}

#[test]
fn no_split_parts_duplicates_even_if_their_labels_differ() {
    for seed in (0..20).map(Seed) {
        let mut random = seed.stream("rows");
        let keys: Vec<usize> = (0..600).map(|_| random.below(20) * random.below(20)).collect();
        let label = |key: &usize| ((key + usize::from(random.below(10) == 0)) % 4) as u32;
        let labels: Vec<u32> = keys.iter().map(label).collect();
        let times: Vec<f64> = (0..600).map(f64::from).collect();
        let splitter = Splitter::keeping_together(&labels, &keys).unwrap();
        let splits = [
            vec![splitter.hold_out(0.3, seed).unwrap(), splitter.by_time(&times, 0.5).unwrap()],
            splitter.folds(4, seed).unwrap(),
            splitter.hold_out_labels(&[vec![1], vec![2, 3]], seed).unwrap(),
        ];
        for sides in splits.concat() {
            let is_trained = |key| count(&sides, Train, |row| keys[row] == key) > 0;
            assert_eq!(count(&sides, Test, |row| is_trained(keys[row])), 0);
        }
    }
}

#[test]
fn a_split_by_time_tests_on_late_rows_that_are_new() {
    let splitter = Splitter::keeping_together(&[0; 6], "abcdae".chars()).unwrap();
    let sides = splitter.by_time(&[1.0, 9.0, 2.0, 5.0, 7.0, 5.0], 0.5).unwrap();
    assert_eq!(sides, [Train, Test, Train, Test, Unused, Test]);
    assert_eq!(splitter.by_time(&[1.0; 6], 0.5), Err(MetricError::EmptySide("train")));
}

#[test]
fn a_held_out_label_is_never_trained_on_and_no_other_row_is_tested_twice() {
    let labels = [vec![0; 100], vec![1; 20], vec![2; 10]].concat();
    let turns = Splitter::of_rows(&labels).hold_out_labels(&[vec![1], vec![2]], Seed(1)).unwrap();
    let tested = |sides: &[Side]| [0, 1, 2].map(|at| count(sides, Test, |row| labels[row] == at));
    assert_eq!([tested(&turns[0]), tested(&turns[1])], [[20, 20, 2], [20, 4, 10]]);
    assert_eq!(count(&turns[0], Test, |row| row < 100 && turns[1][row] == Test), 0);
}

#[test]
fn a_split_that_cannot_be_made_is_an_error() {
    let splitter = Splitter::keeping_together(&[0, 0, 1], ["a", "a", "b"]).unwrap();
    assert_eq!(splitter.hold_out(1.0, Seed(0)), Err(MetricError::Share(1.0)));
    assert_eq!(splitter.hold_out(0.5, Seed(0)), Err(MetricError::EmptySide("test")));
    assert_eq!(splitter.folds(3, Seed(0)), Err(MetricError::Folds { folds: 3, rows: 2 }));
}

/// One run on rows that are each a group of their own.
fn rate(rows: u32, is_hit: impl Fn(u32) -> bool) -> Rate {
    let mut rate = Rate::default();
    rate.add_seed((0..rows).map(|row| (row, is_hit(row))));
    rate
}

#[test]
fn intervals_and_holms_correction_match_scipy_and_a_worked_example() {
    let estimate = Estimate::over_seeds(&[1.0, 3.0, 5.0]).unwrap();
    assert_abs_diff_eq!(estimate.margin(), 4.968_275, epsilon = 1e-5);
    assert_abs_diff_eq!(estimate.p_value(), 0.121_690, epsilon = 1e-5);
    // 1.96 √(0.3 × 0.7 / 10,000)
    let margin = rate(10_000, |row| row < 3000).estimate().unwrap().margin();
    assert_abs_diff_eq!(margin, 0.008_98, epsilon = 2e-5);
    assert_eq!(holm(&[0.25, 0.0625, 0.875, 0.1875]), [0.5625, 0.25, 0.875, 0.5625]);
}

#[test]
fn deterministic_models_are_judged_much_as_by_mcnemars_exact_test() {
    // Rows that only one model gets right, and scipy's binomtest of them.
    for (ours, theirs, exact) in [(60, 40, 0.0569), (30, 10, 0.0022), (4, 0, 0.125)] {
        let first = rate(5000, |row| row < ours || row > 1000);
        let second = rate(5000, |row| (500..500 + theirs).contains(&row) || row > 1000);
        let p_value = first.p_value(&second).unwrap();
        assert!((0.75..1.5).contains(&(p_value / exact)), "{p_value} against {exact}");
    }
    assert_eq!(rate(100, |row| row < 50).p_value(&rate(100, |row| row < 50)), Some(1.0));
    assert_eq!(rate(3, |_| true).p_value(&rate(3, |_| false)), Some(0.25));
}

#[test]
fn copies_of_one_row_are_one_piece_of_evidence() {
    let of = |is_hit: bool| {
        let mut rate = Rate::default();
        rate.add_seed((0..2000).map(|row: u32| (row.min(1000), row < 1000 || is_hit)));
        rate
    };
    assert!(of(true).p_value(&of(false)).unwrap() > 0.05);
}

#[test]
fn models_that_differ_only_by_chance_are_seldom_told_apart_and_others_are() {
    let mut random = Seed(1).stream("models");
    let mut share_found = |lead: f64| {
        let is_found = |_: &u32| {
            let [first, second] = [0.7 + lead, 0.7].map(|skill| {
                // Each model has its own hard rows, and each seed its own luck.
                let ease: Vec<f64> = (0..300).map(|_| random.unit()).collect();
                let mut rate = Rate::default();
                for _ in 0..4 {
                    let skill = skill + 0.04 * random.normal();
                    rate.add_seed((0..).zip(ease.iter().map(|&ease| ease < skill)));
                }
                rate
            });
            first.p_value(&second).unwrap() < 0.05
        };
        (0..1000).filter(is_found).count() as f64 / 1000.0
    };
    let (by_chance, rightly) = (share_found(0.0), share_found(0.2));
    assert!(by_chance < 0.06 && rightly > 0.9, "{by_chance} {rightly}");
}
