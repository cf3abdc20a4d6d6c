//! The kernel ELM against its equations.
#![cfg(test)]

mod plain;

use approx::assert_abs_diff_eq;
use ids_core::conformance::{self, clusters};
use ids_core::{
    Classifier, Dataset, Features, Finding, FitError, Learner, Run, Samples, Seed,
    UNKNOWN_CATEGORY, Weighting,
};
use ids_elm::{Hidden, Ridge};
use ids_kernel::{Kernel, KernelElm, KernelFunction, KernelLayer, KernelModel, Method, Width};
use ids_linalg::{Matrix, SymmetricEigen};
use plain::{Table, WIDTHS, table, times, transpose};
use serde_json::json;

const RIDGE: f64 = 0.3;

fn fixed(kernel: Kernel, weighting: Weighting, method: Method) -> KernelElm {
    let (width, ridge) = (Width::PerFeature(WIDTHS.to_vec()), Ridge::Fixed(RIDGE));
    KernelElm { kernel, weighting, method, width, ridge, landmarks: 10, ..KernelElm::default() }
}

/// Some rows twice, which the learner folds and the plain equations do not.
fn with_copies(rows: usize) -> Dataset {
    clusters(rows, 3, Seed(1)).select((0..rows).chain(0..rows / 4))
}

fn row_weights(data: &Dataset, weighting: Weighting) -> Vec<f64> {
    let factors = weighting.factors(&data.class_weights().unwrap());
    data.labels().iter().map(|&label| factors[label as usize]).collect()
}

/// Compares with `output` over `centres`, on new rows and on one with unseen categories.
#[track_caller]
fn assert_scores(model: &KernelModel, centres: ids_core::Rows<'_>, output: &Table) {
    let unseen = Features::new(model.layout().clone(), vec![0.5; 4], vec![UNKNOWN_CATEGORY; 2]);
    for rows in [clusters(40, 3, Seed(2)).rows(), unseen.unwrap().rows()] {
        let expected = times(&plain::kernel(model.hidden().function(), rows, centres), output);
        for (&score, expected) in model.scores(rows).unwrap().values().iter().zip(expected.concat())
        {
            assert_abs_diff_eq!(f64::from(score), expected, epsilon = 1e-6);
        }
    }
}

#[test]
fn the_exact_form_matches_its_equation() {
    let data = with_copies(80);
    for kernel in [Kernel::Gaussian, Kernel::Polynomial, Kernel::Linear] {
        for weighting in [Weighting::None, Weighting::W1, Weighting::W2] {
            let model = fixed(kernel, weighting, Method::Exact).fit(&data, &Run::new(0)).unwrap();
            let mut system = plain::kernel(model.hidden().function(), data.rows(), data.rows());
            for (at, weight) in row_weights(&data, weighting).iter().enumerate() {
                system[at][at] += RIDGE / weight;
            }
            assert_scores(&model, data.rows(), &plain::solve(system, plain::targets(&data)));
        }
    }
}

/// The same matrix with the sizes of its eigenvalues, and its lowest eigenvalue.
fn absolute(matrix: &Table) -> (Table, f64) {
    let size = matrix.len();
    let SymmetricEigen { values, vectors } =
        SymmetricEigen::new(&Matrix::from_vec(size, size, matrix.concat())).unwrap();
    let entry = |i, j| (0..size).map(|k| values[k].abs() * vectors[(k, i)] * vectors[(k, j)]).sum();
    (table(size, size, entry), values[0])
}

#[test]
fn the_landmark_form_matches_its_equation() {
    let data = with_copies(300);
    for kernel in [Kernel::Gaussian, Kernel::Polynomial, Kernel::Linear, Kernel::Sigmoid] {
        for weighting in [Weighting::None, Weighting::W1] {
            let kelm = fixed(kernel, weighting, Method::Landmarks);
            let model = kelm.fit(&data, &Run::new(0)).unwrap();
            let (function, landmarks) = (model.hidden().function(), model.hidden().landmarks());
            let (penalty, lowest) = absolute(&plain::kernel(function, landmarks, landmarks));
            assert_eq!(lowest < -1e-3, kernel == Kernel::Sigmoid);

            let outputs = plain::kernel(function, data.rows(), landmarks);
            let weights = row_weights(&data, weighting);
            let weighted = transpose(&table(data.len(), 10, |i, j| weights[i] * outputs[i][j]));
            let gram = times(&weighted, &outputs);
            let system = table(10, 10, |i, j| gram[i][j] + RIDGE * penalty[i][j]);
            let output = plain::solve(system, times(&weighted, &plain::targets(&data)));
            assert_scores(&model, landmarks, &output);
        }
    }
}

/// Rows that lie close together under the kernel, as floods do, and a tiny ridge. The reference
/// whitens each row before it sums, so it never squares the condition number.
#[test]
fn an_ill_conditioned_fit_matches_a_whitened_reference() {
    let crowded = |rows, seed| {
        let data = clusters(rows, 3, Seed(seed));
        let numbers = data.rows().all_numbers().iter().map(|x| x / 5.0).collect();
        let features = Features::new(data.layout().clone(), numbers, vec![0; 2 * rows]).unwrap();
        Dataset::new(features, data.labels().to_vec(), 3).unwrap()
    };
    let (data, test, ridge) = (crowded(3000, 1), crowded(1000, 2), 1e-5);
    let kelm = fixed(Kernel::Gaussian, Weighting::None, Method::Landmarks);
    let kelm = KernelElm { landmarks: 200, ridge: Ridge::Fixed(ridge), ..kelm };
    let model = kelm.fit(&data, &Run::new(0)).unwrap();

    let (layer, nodes) = (model.hidden(), model.hidden().nodes());
    let SymmetricEigen { values, vectors } = SymmetricEigen::new(&layer.kernel_matrix()).unwrap();
    let basis = table(nodes, nodes, |i, k| vectors[(k, i)] / values[k].sqrt());
    let whitened = |rows| times(&plain::kernel(layer.function(), rows, layer.landmarks()), &basis);
    let outputs = whitened(data.rows());
    let mut system = times(&transpose(&outputs), &outputs);
    (0..nodes).for_each(|at| system[at][at] += ridge);
    let output = plain::solve(system, times(&transpose(&outputs), &plain::targets(&data)));
    let expected = times(&whitened(test.rows()), &output).concat();
    for (&score, expected) in model.scores(test.rows()).unwrap().values().iter().zip(expected) {
        assert_abs_diff_eq!(f64::from(score), expected, epsilon = 1e-3);
    }
}

#[test]
fn automatic_settings_are_near_the_best_on_new_rows() {
    let (data, test) = (clusters(300, 3, Seed(1)), clusters(2000, 3, Seed(2)));
    let error = |kelm: &KernelElm| -> f64 {
        let scores = kelm.fit(&data, &Run::new(0)).unwrap().scores(test.rows()).unwrap();
        let pairs = scores.values().iter().zip(plain::targets(&test).concat());
        pairs.map(|(&score, target)| (f64::from(score) - target).powi(2)).sum()
    };
    for method in [Method::Exact, Method::Landmarks] {
        let auto = KernelElm { method, landmarks: 200, ..KernelElm::default() };
        let mut errors = Vec::new();
        for width in [0.5, 1.0, 2.0, 4.0].map(Width::Shared) {
            for ridge in [1e-5, 0.01, 0.1, 1.0, 10.0].map(Ridge::Fixed) {
                errors.push(error(&KernelElm { width: width.clone(), ridge, ..auto.clone() }));
            }
        }
        errors.sort_by(f64::total_cmp);
        assert!(error(&auto) < 1.2 * errors[0], "{} against {errors:?}", error(&auto));
        assert!(errors[10] > 1.5 * errors[0], "the settings should matter here");
    }
}

#[test]
fn the_method_goes_by_distinct_rows() {
    let kelm = fixed(Kernel::Gaussian, Weighting::None, Method::Auto);
    let many = clusters(5001, 3, Seed(1));
    let copies = many.select((0..9000).map(|row| row % 50));
    for (data, method, nodes) in [(copies, "exact", 50), (many, "landmarks", 10)] {
        let run = Run::new(0);
        assert_eq!(kelm.fit(&data, &run).unwrap().hidden().nodes(), nodes);
        assert_eq!(run.finding("method"), Some(Finding::Text(method.to_owned())));
    }
}

#[test]
fn landmarks_stop_at_the_rank_of_the_kernel() {
    let kelm =
        KernelElm { landmarks: 100, ..fixed(Kernel::Linear, Weighting::None, Method::Landmarks) };
    // Twelve columns and the offset, less one for each group, whose columns sum to a constant.
    assert_eq!(kelm.fit(&with_copies(300), &Run::new(0)).unwrap().hidden().nodes(), 11);
}

#[test]
fn a_rare_class_gets_landmarks() {
    let numbers = Features::numeric(1, (0..1000).map(|row| row as f32).collect()).unwrap();
    let data = Dataset::new(numbers, (0..1000).map(|row| u32::from(row < 3)).collect(), 2).unwrap();
    let kelm = fixed(Kernel::Gaussian, Weighting::None, Method::Landmarks);
    let model = KernelElm { width: Width::Shared(1.0), ..kelm }.fit(&data, &Run::new(0)).unwrap();
    let landmarks = model.hidden().landmarks().all_numbers();
    assert_eq!((landmarks.len(), landmarks.iter().filter(|&&x| x < 3.0).count()), (10, 3));
}

#[test]
fn a_singular_exact_system_is_least_squares() {
    // Two copies of a row, each of another class: the best score for both is zero.
    let data = Dataset::new(Features::numeric(1, vec![0., 0., 9.]).unwrap(), vec![0, 1, 1], 2);
    let (data, kelm) =
        (data.unwrap(), KernelElm { ridge: Ridge::Fixed(0.0), ..Default::default() });
    let scores = kelm.fit(&data, &Run::new(0)).unwrap().scores(data.rows()).unwrap();
    assert_abs_diff_eq!(scores.values(), &[0., 0., 0., 0., -1., 1.][..], epsilon = 1e-6);
}

#[test]
fn an_exact_fit_that_is_too_large_is_refused() {
    let rows = 1 << 20;
    let numbers = Features::numeric(1, (0..rows).map(|row| row as f32).collect()).unwrap();
    let data = Dataset::new(numbers, (0..rows).map(|row| row % 2).collect(), 2).unwrap();
    for kernel in [Kernel::Gaussian, Kernel::Sigmoid] {
        let (method, width) = (Method::Exact, Width::Shared(1.0));
        let error =
            KernelElm { kernel, method, width, ..Default::default() }.fit(&data, &Run::new(0));
        assert!(error.unwrap_err().to_string().contains("method=landmarks"));
    }
}

fn with_setting(name: &str, value: serde_json::Value) -> serde_json::Result<KernelElm> {
    let mut settings = json!(KernelElm::default());
    settings[name] = value;
    serde_json::from_value(settings)
}

#[test]
fn a_width_is_auto_a_number_or_a_list() {
    let width = |value| with_setting("width", value).map(|kelm| kelm.width);
    assert_eq!(width(json!("auto")).unwrap(), Width::Auto);
    assert_eq!(width(json!(2)).unwrap(), Width::Shared(2.0));
    assert_eq!(width(json!([1, 0.5])).unwrap(), Width::PerFeature(vec![1.0, 0.5]));
    assert!(width(json!("wide")).unwrap_err().to_string().contains("auto, a number"));
}

#[test]
fn absurd_settings_are_refused_by_name() {
    let settings = [
        ("width", json!(0)),
        ("width", json!([1, 2])),
        ("degree", json!(0)),
        ("degree", json!(17)),
        ("ridge", json!(-1)),
        ("landmarks", json!(0)),
    ];
    for (setting, value) in settings {
        let fit = with_setting(setting, value).unwrap().fit(&with_copies(20), &Run::new(0));
        assert!(matches!(fit, Err(FitError::Setting { name, .. }) if name == setting), "{setting}");
    }
}

#[test]
fn a_model_loads_as_it_was_saved_or_not_at_all() {
    let kelm = fixed(Kernel::Gaussian, Weighting::None, Method::Landmarks);
    let model = kelm.fit(&with_copies(20), &Run::new(0)).unwrap();
    let mut saved = json!(model);
    assert_eq!(serde_json::from_value::<KernelModel>(saved.clone()).unwrap(), model);
    saved["hidden"]["widths"] = json!([1.0]);
    assert!(serde_json::from_value::<KernelModel>(saved).is_err());
}

#[test]
fn the_defaults_conform() {
    conformance::check(&KernelElm::default()).unwrap();
}

#[test]
fn every_kernel_is_symmetric_and_as_semidefinite_as_it_says() {
    let data = clusters(60, 3, Seed(1));
    for (&kernel, offset) in Kernel::ALL.iter().flat_map(|it| [(it, -1.0), (it, 0.0), (it, 1.0)]) {
        let function = KernelFunction { kernel, degree: 3, offset };
        let matrix = KernelLayer::new(function, &WIDTHS, data.rows()).unwrap().kernel_matrix();
        let mirrored = matrix.view().transposed().to_matrix();
        assert_abs_diff_eq!(matrix.values(), mirrored.values(), epsilon = 1e-9);
        let lowest = SymmetricEigen::new(&matrix).unwrap().values[0];
        assert!(!function.is_semidefinite() || lowest > -1e-6, "{function:?}: {lowest}");
    }
}

#[test]
fn every_kernel_conforms_with_landmarks() {
    for &kernel in Kernel::ALL {
        let kelm = KernelElm { landmarks: 60, ..fixed(kernel, Weighting::W1, Method::Landmarks) };
        let width = if kernel == Kernel::Gaussian { Width::Shared(2.0) } else { Width::Auto };
        conformance::check(&KernelElm { width, ridge: Ridge::Auto, ..kelm }).unwrap();
    }
}
