//! Metrics against scikit-learn 1.9 and the KDD Cup's published result.
#![cfg(test)]

use approx::assert_abs_diff_eq;
use ids_eval::{Confusion, MetricError, Ranking, Spread};

const ACTUAL: [u32; 12] = [0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 2, 3];

#[track_caller]
fn assert_near(value: Option<f64>, expected: f64) {
    assert_abs_diff_eq!(value.unwrap(), expected, epsilon = 5e-7);
}

#[test]
fn verdict_metrics_match_scikit_learn() {
    // Class 3 is never predicted, class 4 never occurs, and class 5 is neither.
    let confusion = Confusion::of(6, &ACTUAL, &[0, 0, 0, 1, 4, 1, 1, 0, 2, 1, 0, 0]).unwrap();
    assert_near(confusion.accuracy(), 0.5);
    assert_near(confusion.macro_f1(), 0.323_376_6);
    let expected =
        [[0.5, 0.6, 0.545_454_5], [0.5, 0.666_666_7, 0.571_428_6], [1.0, 0.333_333_3, 0.5]];
    let classes = (0..3).map(|class| confusion.class(class)).zip(expected);
    for (outcomes, [precision, recall, f1]) in
        classes.chain([(confusion.alarms(), [0.666_666_7, 0.571_428_6, 0.615_384_6])])
    {
        assert_near(outcomes.precision(), precision);
        assert_near(outcomes.recall(), recall);
        assert_near(outcomes.f1(), f1);
    }
    assert_near(confusion.alarms().accuracy(), 0.583_333_3);
    assert_near(confusion.alarms().false_positive_rate(), 0.4);
    assert_eq!(
        [confusion.class(3).precision(), confusion.class(4).recall(), confusion.class(5).f1()],
        [None; 3]
    );
    assert_eq!(confusion.class(3).f1(), Some(0.0));
}

#[test]
fn ranking_metrics_match_scikit_learn_under_ties() {
    let scores = [0.1, 0.4, 0.4, 0.8, 0.6, 0.8, 0.9, 0.4, 0.8, 0.6, 0.1, 0.3];
    let ranking = Ranking::of(&ACTUAL.map(|class| class > 0), &scores).unwrap();
    assert_near(ranking.roc_auc(), 0.6);
    assert_near(ranking.average_precision(), 0.700_793_7);

    let scores: Vec<f64> = (0..1000).map(|at| f64::from(at * 7919 % 23) / 23.0).collect();
    let positive = |(at, score): (i32, &f64)| f64::from(at * 31 % 17) / 17.0 < score * 0.7;
    let ranking =
        Ranking::of(&(0..).zip(&scores).map(positive).collect::<Vec<_>>(), &scores).unwrap();
    assert_near(ranking.roc_auc(), 0.750_308_9);
    assert_near(ranking.average_precision(), 0.596_394_0);
}

#[test]
fn the_kdd_cup_winner_gets_its_published_figures() {
    let winner = Confusion::from_counts([
        [60262, 243, 78, 4, 6],
        [511, 3471, 184, 0, 0],
        [5299, 1328, 223_226, 0, 0],
        [168, 20, 0, 30, 10],
        [14527, 294, 0, 8, 1360],
    ]);
    assert_near(winner.kdd_cost(&["normal", "probe", "dos", "u2r", "r2l"]), 0.233_097);
    let rates =
        [winner.accuracy(), winner.alarms().recall(), winner.alarms().false_positive_rate()];
    assert_eq!(
        rates.map(|rate| format!("{:.2}", 100.0 * rate.unwrap())),
        ["92.71", "91.81", "0.55"]
    );
    assert_eq!(winner.kdd_cost(&["normal", "probe", "dos", "u2r", "worm"]), None);
}

#[test]
fn nothing_to_divide_by_is_none_and_bad_input_is_an_error() {
    assert_eq!(Confusion::of(2, &[], &[]).unwrap().accuracy(), None);
    assert_eq!(Confusion::of(0, &[], &[]).unwrap().alarms().recall(), None);
    assert_eq!(Confusion::of(2, &[1], &[1]).unwrap().alarms().false_positive_rate(), None);
    assert_eq!(Ranking::of(&[true], &[0.5]).unwrap().roc_auc(), None);
    assert_eq!(Confusion::of(2, &[0], &[2]), Err(MetricError::Class { class: 2, classes: 2 }));
    assert_eq!(Ranking::of(&[true], &[f64::NAN]), Err(MetricError::NanScore { row: 0 }));
}

#[test]
fn the_spread_is_the_sample_standard_deviation() {
    assert_eq!(Spread::of(&[1.0, 3.0, 5.0]), Some(Spread { mean: 3.0, deviation: Some(2.0) }));
    assert_eq!(Spread::of(&[1.0]), Some(Spread { mean: 1.0, deviation: None }));
    assert_eq!(Spread::of(&[]), None);
}
