//! The tuners and their error measures against refits, finite differences and worked steps.
#![cfg(test)]

mod plain;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ids_core::conformance::{self, clusters};
use ids_core::{
    Dataset, Features, Finding, FitError, Learner, Run, Samples, Seed, UNKNOWN_CATEGORY,
};
use ids_kernel::tuning::{LeaveOneOut, PaperSearch, Point, Search, StopReason, tune};
use ids_kernel::{KernelFunction, Method, TunedKernelElm, Tuner};
use plain::{Table, WIDTHS, dot, table, times, transpose};

const RIDGE: f64 = 0.05;

fn point() -> Point {
    Point { widths: WIDTHS.to_vec(), ridge: RIDGE }
}

/// Q² when `predict(kernel, row left out against the rest, targets)` is refitted for each row.
fn refitted_q2(data: &Dataset, predict: impl Fn(Table, Table, Table) -> Vec<f64>) -> f64 {
    let targets = plain::targets(data);
    let squared_miss = |row: usize| {
        let rest = data.select((0..data.len()).filter(|&other| other != row));
        let against = |rows| plain::kernel(KernelFunction::GAUSSIAN, rows, rest.rows());
        let own = against(data.rows().slice(row..row + 1));
        let predicted = predict(against(rest.rows()), own, plain::targets(&rest));
        predicted.iter().zip(&targets[row]).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
    };
    let variation = |y: &Vec<f64>| dot(y, y) - y.iter().sum::<f64>().powi(2) / y.len() as f64;
    (0..data.len()).map(squared_miss).sum::<f64>()
        / transpose(&targets).iter().map(variation).sum::<f64>()
}

#[test]
fn the_closed_form_equals_really_leaving_rows_out() {
    let data = clusters(40, 3, Seed(1));
    let expected = refitted_q2(&data, |mut kernel, own, targets| {
        (0..kernel.len()).for_each(|at| kernel[at][at] += RIDGE);
        times(&own, &plain::solve(kernel, targets)).concat()
    });
    let found = LeaveOneOut::new(&data).unwrap().residuals(point()).unwrap().q2;
    assert_relative_eq!(found, expected, max_relative = 1e-10);
}

/// K-PLS by NIPALS: it centres and deflates the kernel itself, and iterates for each component.
fn plain_kpls(kernel: Table, own: Table, targets: Table, components: usize) -> Vec<f64> {
    let rows = kernel.len();
    let (mut kernel, mut own, mut targets) = (kernel, own, targets);
    let (mut score, mut own_score) =
        (vec![(rows as f64).powf(-0.5); rows], (rows as f64).powf(-0.5));
    let mut predicted = vec![0.0; 3];
    for _ in 0..=components {
        let loadings = times(&vec![score.clone()], &targets).concat();
        predicted.iter_mut().zip(loadings).for_each(|(y, loading)| *y += own_score * loading);
        let rest = table(rows, rows, |i, j| f64::from(i == j) - score[i] * score[j]);
        own = times(&table(1, rows, |_, j| own[0][j] - own_score * dot(&score, &kernel[j])), &rest);
        (kernel, targets) = (times(&times(&rest, &kernel), &rest), times(&rest, &targets));

        let (by_class, mut u) = (transpose(&targets), table(rows, 1, |i, _| targets[i][0]));
        let step = times(&targets, &times(&by_class, &kernel));
        // Squaring makes 2²⁰ rounds of NIPALS's `u ← YYᵀKu`.
        let rounds = (0..20).fold(step, |step, _| {
            let length = dot(&step.concat(), &step.concat());
            let square = times(&step, &step);
            table(rows, rows, |i, j| square[i][j] / length)
        });
        u = times(&rounds, &u);
        let raw = times(&kernel, &u).concat();
        let length = dot(&raw, &raw).sqrt();
        score = raw.iter().map(|t| t / length).collect();
        own_score = dot(&own[0], &u.concat()) / length;
    }
    predicted
}

#[test]
fn kpls_equals_a_plain_refit_without_each_row() {
    // More rows than one task takes.
    let data = clusters(52, 3, Seed(1));
    for components in [1, 4] {
        let expected = refitted_q2(&data, |k, own, y| plain_kpls(k, own, y, components));
        let found = LeaveOneOut::new(&data).unwrap().kpls_q2(&WIDTHS, components).unwrap();
        assert_relative_eq!(found, expected, max_relative = 1e-8);
    }
}

/// Clusters with a feature that is mostly zero, a constant one, and some unseen categories.
fn awkward_rows() -> Dataset {
    let data = clusters(230, 3, Seed(1));
    let mut numbers = data.rows().all_numbers().to_vec();
    let mut codes: Vec<u32> = (0..230).flat_map(|row| data.rows().codes(row).to_vec()).collect();
    numbers.chunks_mut(4).for_each(|row| (row[2], row[3]) = ((row[2] - 0.5).max(0.0), 1.0));
    codes.iter_mut().step_by(7).for_each(|code| *code = UNKNOWN_CATEGORY);
    let features = Features::new(data.layout().clone(), numbers, codes).unwrap();
    Dataset::new(features, data.labels().to_vec(), 3).unwrap()
}

#[test]
fn the_jacobian_matches_finite_differences() {
    let sample = LeaveOneOut::new(&awkward_rows()).unwrap();
    let jacobian = sample.jacobian(&sample.residuals(point()).unwrap());
    assert_eq!((jacobian.rows(), jacobian.cols()), (7, 230 * 3));
    for parameter in 0..7 {
        let [up, down] = [1e-5f64, -1e-5].map(|step| {
            let mut moved = point();
            *moved.widths.get_mut(parameter).unwrap_or(&mut moved.ridge) *= step.exp();
            sample.residuals(moved).unwrap().values
        });
        for ((up, down), found) in
            up.values().iter().zip(down.values()).zip(jacobian.row(parameter))
        {
            assert_abs_diff_eq!((up - down) / 2e-5, found, epsilon = 1e-6);
        }
    }
}

#[test]
fn spreads_are_standard_deviations() {
    let data = awkward_rows();
    let spreads = LeaveOneOut::new(&data).unwrap().spreads();
    assert_eq!(spreads[3], 0.0);
    assert_relative_eq!(
        dot(&spreads, &spreads),
        data.rows().total_variance(),
        max_relative = 1e-12
    );
}

#[test]
fn the_papers_steps_solve_its_equations() {
    let gradient = [0.5, -2.0];
    let mut search = PaperSearch::new(|w: &[f64]| Ok(dot(w, &gradient)), &[3.0, 3.0]).unwrap();
    for damping in [1.0, 0.93, 0.93 * 0.93] {
        let before = search.widths().to_vec();
        assert_eq!(search.step().unwrap(), None);
        let hessian = table(2, 2, |i, j| gradient[i] * gradient[j] + damping * f64::from(i == j));
        let change = plain::solve(hessian, table(2, 1, |i, _| -gradient[i])).concat();
        let expected = [0, 1].map(|at| before[at] + 0.5 * change[at]);
        assert_abs_diff_eq!(search.widths(), &expected[..], epsilon = 1e-9);
    }
}

#[test]
fn the_papers_tuner_raises_its_damping_and_then_stops() {
    // From 1, a slope of -1 gives a step of 0.25 at λ = 1, and of 0.259 at λ = 0.93. So the second
    // step hits the wall, the third gets by at the cap, and two more fail.
    let error = |w: &[f64]| Ok(if w[0] < 1.505 { -w[0] } else { 0.0 });
    let tuned = tune(PaperSearch::new(error, &[1.0]).unwrap(), 50, &Run::new(0)).unwrap();
    assert_abs_diff_eq!(&tuned.q2[..], &[-1., -1.25, -1.25, -1.5, -1.5, -1.5][..], epsilon = 1e-9);
    assert_eq!(tuned.stop_reason, StopReason::NoImprovement);
}

/// The class is the sign of a wave along the second feature. The other five are noise.
fn one_feature_matters() -> Dataset {
    let data = clusters(400, 3, Seed(1));
    let label = |row| u32::from((3.0 * data.rows().numbers(row)[1]).sin() > 0.0);
    let labels = (0..data.len()).map(label).collect();
    data.with_labels(labels, 2).unwrap()
}

fn fit(learner: TunedKernelElm) -> (Vec<f64>, Run) {
    let run = Run::new(0);
    TunedKernelElm { sample: 200, ..learner }.fit(&one_feature_matters(), &run).unwrap();
    let Some(Finding::Curve(q2)) = run.finding("q2") else { panic!("no curve") };
    assert!(q2.is_sorted_by(|earlier, later| later <= earlier), "{q2:?}");
    (q2, run)
}

#[test]
fn tuning_lowers_q2_and_finds_the_feature_that_matters() {
    let (q2, run) = fit(TunedKernelElm::default());
    assert!(q2[q2.len() - 1] < 0.6 * q2[0], "{q2:?}");
    let Some(Finding::Importance(mut ranking)) = run.finding("feature_ranking") else { panic!() };
    let best = ranking.remove(1);
    assert!(ranking.len() == 5 && ranking.iter().all(|&other| other < best / 5.0), "{ranking:?}");
}

#[test]
fn the_papers_tuner_descends_the_q2_of_kpls() {
    let learner =
        TunedKernelElm { tuner: Tuner::Paper, sample: 200, iterations: 3, ..Default::default() };
    let (q2, run) = fit(learner.clone());
    let sample = learner.tuning_sample(&one_feature_matters(), &run).unwrap();
    let start = sample.best_shared_width().unwrap().widths;
    assert_eq!(q2[0], sample.kpls_q2(&start, learner.components).unwrap());
    assert!(q2.len() == 4 && q2[3] < q2[0]);
    assert_eq!(run.finding("stop_reason"), Some(Finding::Text("iteration limit".to_owned())));
}

#[test]
fn absurd_settings_are_refused_by_name() {
    let error = |learner: TunedKernelElm| learner.fit(&awkward_rows(), &Run::new(0)).unwrap_err();
    let few = error(TunedKernelElm { sample: 2, ..Default::default() });
    assert!(matches!(few, FitError::Setting { name: "sample", .. }));
    let none = error(TunedKernelElm { components: 0, ..Default::default() });
    assert!(matches!(none, FitError::Setting { name: "components", .. }));
}

#[test]
fn both_tuners_conform() {
    for (tuner, iterations) in [(Tuner::Analytic, 20), (Tuner::Paper, 2)] {
        let (sample, method, landmarks) = (120, Method::Landmarks, 100);
        let small =
            TunedKernelElm { tuner, iterations, sample, method, landmarks, ..Default::default() };
        conformance::check(&small).unwrap();
    }
}
