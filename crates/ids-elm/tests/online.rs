//! Updates and merges against one fit on all the rows.
#![cfg(test)]

use approx::assert_abs_diff_eq;
use ids_core::conformance::clusters;
use ids_core::{
    Classifier, Dataset, Features, Finding, FitError, Learner, Online, Run, Samples, Seed,
    Weighting,
};
use ids_elm::{Elm, ElmModel, Ridge};

fn where_class(data: &Dataset, is_wanted: impl Fn(u32) -> bool) -> Dataset {
    data.select((0..data.len()).filter(|&row| is_wanted(data.labels()[row])))
}

#[test]
fn updating_and_merging_equal_one_fit_with_the_first_layer_and_ridge() {
    let (all, test) = (clusters(1500, 3, Seed(1)), clusters(200, 3, Seed(2)));
    // Twenty rows are fewer than the nodes, so that fit makes no sums.
    for (weighting, first_rows, forgetting) in
        [(Weighting::None, 700, 1.0), (Weighting::W1, 700, 0.25), (Weighting::W2, 20, 1.0)]
    {
        let (first, rest) = (all.select(0..first_rows), all.select(first_rows..1500));
        let (elm, run) = (Elm { hidden: 50, weighting, ..Elm::default() }, Run::new(3));
        let start = || Online::fit(&elm, &first, &run).unwrap();
        assert_eq!(start().model, elm.fit(&first, &run).unwrap());
        let Some(Finding::Number(ridge)) = run.finding("ridge") else { panic!("no ridge") };

        let check = |online: Online<ElmModel>, old_weight: f64| {
            let weights = (0..1500).map(|row| if row < first_rows { old_weight } else { 1.0 });
            let rows = all.clone().with_weights(weights.collect()).unwrap();
            let layer = elm.random_layer(&first, &run).unwrap();
            let batch = Elm { ridge: Ridge::Fixed(ridge), ..elm }.fit_output(layer, &rows, &run);
            let [found, expected] =
                [online.model, batch.unwrap()].map(|model| model.scores(test.rows()).unwrap());
            assert_abs_diff_eq!(found.values(), expected.values(), epsilon = 2e-3);
        };
        check(start().update(&rest, forgetting, &run).unwrap(), forgetting);
        let shard = || start().shard(&rest, &run).unwrap();
        check(shard(), 0.0);
        check(start().merge(shard(), vec![0, 1, 2], &run).unwrap(), 1.0);
    }
}

#[test]
fn a_class_with_no_rows_never_wins_even_far_from_all_rows() {
    let (data, run) = (clusters(900, 3, Seed(1)), Run::new(3));
    let whole = Online::fit(&Elm { hidden: 80, ..Elm::weighted() }, &data, &run).unwrap();
    let mut random = Seed(5).stream("far rows");
    let numbers = (0..8000).map(|_| random.between(-30.0, 30.0) as f32).collect();
    let far = Features::new(data.layout().clone(), numbers, vec![0; 4000]).unwrap();
    for present in [&[0, 2][..], &[1, 2], &[1]] {
        let shard =
            whole.shard(&where_class(&data, |class| present.contains(&class)), &run).unwrap();
        let verdicts = shard.model.scores(far.rows()).unwrap().verdicts();
        assert!(verdicts.iter().all(|verdict| present.contains(verdict)), "{present:?}");
    }
}

#[test]
fn a_class_that_stops_coming_keeps_its_share_however_long_it_fades() {
    let (data, run) = (clusters(300, 3, Seed(1)), Run::new(3));
    let mut online = Online::fit(&Elm { hidden: 20, ..Elm::weighted() }, &data, &run).unwrap();
    let later = where_class(&data, |class| class < 2);
    for round in 0..200 {
        online = online.update(&later, 0.01, &run).unwrap();
        let scores = online.model.scores(where_class(&data, |class| class == 2).rows()).unwrap();
        let named = scores.verdicts().iter().filter(|&&class| class == 2).count();
        assert!(10 * named > 9 * scores.len(), "round {round}");
    }
}

#[test]
fn unlike_models_no_rows_and_wrong_factors_are_refused() {
    let (data, run) = (clusters(300, 3, Seed(1)), Run::new(3));
    let fit = |ridge, seed: u64| {
        let elm = Elm { hidden: 20, ridge: Ridge::Fixed(ridge), ..Elm::default() };
        Online::fit(&elm, &data, &Run::new(seed)).unwrap()
    };
    let merge = |other| fit(1.0, 1).merge(other, vec![0, 1, 2], &run);
    assert!(matches!(merge(fit(1.0, 2)), Err(FitError::Unlike("hidden layers"))));
    assert!(matches!(merge(fit(2.0, 1)), Err(FitError::Unlike("ridges"))));
    assert!(matches!(fit(1.0, 1).merge(fit(1.0, 1), vec![0], &run), Err(FitError::Unlike(_))));
    assert!(matches!(fit(1.0, 1).update(&data.select([]), 1.0, &run), Err(FitError::Empty)));
    for factor in [0.0, 1.5, f64::NAN] {
        let updated = fit(1.0, 1).update(&data, factor, &run);
        assert!(matches!(updated, Err(FitError::Setting { name: "forget", .. })));
    }
}

#[test]
fn only_a_run_that_asks_for_sums_has_them_made() {
    let keeping = Run::new(0).keeping();
    for run in [Run::new(0), keeping.part("stage")] {
        run.keep::<u8>(|| panic!("nobody asked")).unwrap();
    }
    keeping.keep(|| Ok(7u8)).unwrap();
    assert_eq!(keeping.take_kept(), Some(7u8));
}
