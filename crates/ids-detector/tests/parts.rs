//! A fit in parts against the fit of one table.
#![cfg(test)]

use approx::assert_abs_diff_eq;
use ids_core::{Run, Seed};
use ids_data::simulate::{Part, kdd};
use ids_data::{Categories, Encoding, Input, ReadOptions, Summary, Table};
use ids_detector::parts::{Brief, Job, Message};
use ids_detector::{Model, Registry, Settings, Trainer};

fn sent<M: Message>(message: &M) -> M {
    M::from_bytes(&message.to_bytes().unwrap()).unwrap()
}

fn in_parts(parts: &[Table], encoding: &Encoding, trainer: &Trainer) -> Model {
    let summaries = parts.iter().map(|part| sent(&Summary::of(part, encoding).unwrap()));
    let summary = summaries.reduce(|left, right| left.joined(right).unwrap()).unwrap();
    let brief = sent(&Brief::new(&summary, trainer, 1).unwrap());
    let job = Job::new(brief, &Registry::built_in(), &Run::new(0)).unwrap();
    let draws = job.draws(parts.iter().map(|part| sent(&job.survey(part).unwrap())).collect());
    let draws = draws.unwrap();
    let each = || parts.iter().enumerate().map(|(at, part)| (part, draws.get(at).map(sent)));
    let samples = each().map(|(part, draws)| sent(&job.sample(part, draws).unwrap()));
    let sample = samples.reduce(|left, right| job.join_samples(left, right).unwrap()).unwrap();
    let layer = sent(&job.layer(&sample).unwrap());
    let sums: Vec<_> =
        each().map(|(part, draws)| sent(&job.sum(layer.clone(), part, draws).unwrap())).collect();
    let sums = sums.chunks(2).map(|sums| job.join_sums(layer.clone(), sums.to_vec()).unwrap());
    let sums = sums.collect();
    job.finish(layer, sample, sums).unwrap()
}

/// `model` is a name and then settings, parted by spaces.
#[track_caller]
fn assert_same_in_parts(model: &str, table: &Table, cuts: &[usize], encoding: &Encoding) {
    let mut words = model.split(' ');
    let name = words.next().unwrap();
    let trainer = Registry::built_in().trainer(name, &Settings::parse(words).unwrap()).unwrap();
    let whole = Model::train_with_sums(table, encoding, &trainer, &Run::new(1)).unwrap();
    let part = |ends: &[usize]| table.filter(|row| (ends[0]..ends[1]).contains(&row)).unwrap();
    let parted = in_parts(&cuts.windows(2).map(part).collect::<Vec<_>>(), encoding, &trainer);
    assert_eq!(parted.encoder(), whole.encoder(), "{model}");
    assert_eq!(parted.provenance(), whole.provenance(), "{model}");
    let [whole, parted] = [whole, parted].map(|model| model.score(table).unwrap());
    assert_abs_diff_eq!(whole.values(), parted.values(), epsilon = 0.02);
}

fn read(text: String) -> Table {
    Table::read(&[Input::bytes("flows", text)], &ReadOptions::default()).unwrap()
}

#[test]
fn parts_that_lack_classes_and_categories_give_the_model_of_the_whole() {
    let text = kdd(Part::Train, 14_000, Seed(1));
    let mut lines: Vec<&str> = text.lines().collect();
    lines.sort_by_key(|line| line.rsplit(',').next());
    let (table, cuts) = (read(lines.join("\n")), [0, 30, 30, 5000, 9000, 14_000]);
    for model in [
        "detector hidden=60",
        "elm hidden=60",
        "welm hidden=60 false_alarm_rate=0.05",
        "os-elm hidden=60",
        "kelm landmarks=60 weighting=w1",
        "kho-welm hidden=20 population=5 iterations=2 fitting_rows=200 held_out_rows=100",
    ] {
        assert_same_in_parts(model, &table, &cuts, &Encoding::default());
    }
    let ordinal = Encoding { categories: Categories::Ordinal, ..Encoding::default() };
    assert_same_in_parts("elm hidden=60", &table, &cuts, &ordinal);
}

#[test]
fn the_latest_period_is_held_out_even_where_it_is_a_whole_part() {
    let mut random = Seed(1).stream("flows");
    let row = |at: usize| {
        let (label, size) =
            if at.is_multiple_of(10) && at < 2000 { ("flood", 9.0) } else { ("normal", 5.0) };
        let [sent, received] = [(); 2].map(|()| size + random.normal());
        format!("{},{sent},{received},{label}\n", 1_600_000_000 + at / 7)
    };
    let table =
        read("ts,sent,received,label\n".to_owned() + &(0..3000).map(row).collect::<String>());
    let cuts = [0, 1000, 2301, 2700, 3000];
    assert_same_in_parts("detector hidden=30", &table, &cuts, &Encoding::default());
}
