//! Fitting and scoring made-up rows, in rows a second.
#![allow(clippy::unwrap_used, missing_docs, reason = "a benchmark")]

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use ids_core::conformance::clusters;
use ids_core::{Classifier, Learner, Run, Seed};
use ids_elm::{Elm, Ridge};

const ROWS: usize = 50_000;

fn elm(criterion: &mut Criterion) {
    let (data, run) = (clusters(ROWS, 5, Seed(1)), Run::new(1));
    let mut group = criterion.benchmark_group("elm");
    group.sample_size(10).throughput(Throughput::Elements(ROWS as u64));
    for hidden in [256, 1000] {
        let automatic = Elm { hidden, ..Elm::weighted() };
        for (name, elm) in [
            ("fit", Elm { ridge: Ridge::Fixed(1.0), ..automatic.clone() }),
            ("fit, automatic ridge", automatic.clone()),
        ] {
            group.bench_function(BenchmarkId::new(name, hidden), |b| {
                b.iter(|| elm.fit(&data, &run).unwrap())
            });
        }
        let model = automatic.fit(&data, &run).unwrap();
        group.bench_function(BenchmarkId::new("score", hidden), |b| {
            b.iter(|| model.scores(data.rows()).unwrap())
        });
    }
    group.finish();
}

criterion_group!(benches, elm);
criterion_main!(benches);
