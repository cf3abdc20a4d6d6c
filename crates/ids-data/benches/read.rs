//! Reading and encoding simulated KDD rows, in bytes of text a second.
#![allow(clippy::unwrap_used, missing_docs, reason = "a benchmark")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ids_core::Seed;
use ids_data::simulate::{Part, kdd};
use ids_data::{Encoder, Encoding, Input, ReadOptions, Table};

fn data(criterion: &mut Criterion) {
    let text = kdd(Part::Train, 100_000, Seed(1));
    let inputs = [Input::bytes("simulated", &text)];
    let read = || Table::read(&inputs, &ReadOptions::default()).unwrap();
    let table = read();
    let encode = || {
        let encoder = Encoder::fit(&table, &Encoding::default()).unwrap();
        encoder.encode(&table).unwrap().dataset(0..table.len()).unwrap()
    };
    let mut group = criterion.benchmark_group("data");
    group.sample_size(20).throughput(Throughput::Bytes(text.len() as u64));
    group.bench_function("read", |bencher| bencher.iter(read));
    group.bench_function("encode", |bencher| bencher.iter(encode));
    group.finish();
}

criterion_group!(benches, data);
criterion_main!(benches);
