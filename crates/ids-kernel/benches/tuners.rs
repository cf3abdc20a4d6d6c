//! How long each tuner takes to reach the Q² that the paper's tuner ends at.
//!
//! Both get one sample and one start. They race under each of the two error measures, and our
//! tuner's time includes measuring its widths by that measure after every step.
#![allow(clippy::unwrap_used, clippy::print_stdout, missing_docs, reason = "a benchmark")]

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use ids_core::{Dataset, Features, FitError, Run, Seed};
use ids_kernel::TunedKernelElm;
use ids_kernel::tuning::{AnalyticSearch, LeaveOneOut, PaperSearch, Point, Search, tune};

const ROWS: usize = 240;
const FEATURES: usize = 20;
const CLASSES: usize = 3;

/// Two features part the classes, and the rest are noise.
fn made_up_rows() -> Dataset {
    let mut random = Seed(1).stream("rows");
    let labels: Vec<u32> = (0..ROWS).map(|row| (row % CLASSES) as u32).collect();
    let number = |at: usize| {
        let is_hint = at % FEATURES + 1 == labels[at / FEATURES] as usize;
        (random.normal() + 4.0 * f64::from(is_hint)) as f32
    };
    let numbers = (0..ROWS * FEATURES).map(number).collect();
    Dataset::new(Features::numeric(FEATURES, numbers).unwrap(), labels, CLASSES).unwrap()
}

fn race(
    criterion: &mut Criterion,
    measure: &str,
    (sample, start): (&LeaveOneOut, &Point),
    error: impl Fn(&[f64]) -> Result<f64, FitError>,
) {
    let iterations = TunedKernelElm::default().iterations;
    let paper = || {
        let search = PaperSearch::new(&error, &start.widths).unwrap();
        tune(search, iterations, &Run::new(0)).unwrap().q2
    };
    let curve = paper();
    let goal = curve[curve.len() - 1];
    let analytic = || {
        let mut search = AnalyticSearch::new(sample, start).unwrap();
        let reaches_goal = |_: &usize| {
            search.step().unwrap();
            error(search.widths()).unwrap() <= goal
        };
        (1..=iterations).find(reaches_goal).unwrap()
    };
    let (first, steps) = (curve[0], analytic());
    println!("{measure}: the paper's tuner goes from {first:.5} to {goal:.5}; our steps: {steps}");

    let mut group = criterion.benchmark_group(measure);
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    group.bench_function("paper", |bencher| bencher.iter(paper));
    group.bench_function("analytic", |bencher| bencher.iter(analytic));
    group.finish();
}

fn tuners(criterion: &mut Criterion) {
    let sample = LeaveOneOut::new(&made_up_rows()).unwrap();
    let start = sample.best_shared_width().unwrap();
    let components = TunedKernelElm::default().components;
    race(criterion, "kpls_q2", (&sample, &start), |widths| sample.kpls_q2(widths, components));
    race(criterion, "kelm_q2", (&sample, &start), |widths| {
        Ok(sample.residuals(Point { widths: widths.to_vec(), ridge: start.ridge })?.q2)
    });
}

criterion_group!(benches, tuners);
criterion_main!(benches);
