//! Every kind of model on made-up tables of shapes that nothing was tuned to.

use std::fmt::Write;

use anyhow::Result;
use ids_core::conformance::with_threads;
use ids_core::{Classifier, Dataset, Learner, Run, Seed};
use ids_data::{Encoder, Encoding, Input, ReadOptions, Table};
use ids_detector::{Registry, Settings, Trainer};
use serde_json::json;

use super::arena::{Arena, TEST_FILE, TRAIN_FILE, fastest, fastest_within, time};
use super::binary::Binary;
use crate::succeed;

/// The seconds after which a job is not repeated. `peers/shapes.py` has the same.
const SECONDS: f64 = 0.5;
const PEERED: [&str; 8] = ["detector", "elm", "kelm", "logistic", "mlp", "knn", "svm", "forest"];
/// The values of a made-up category.
const LEVELS: usize = 200;

#[derive(Clone, Copy)]
struct Shape {
    rows: usize,
    numbers: usize,
    categories: usize,
    classes: usize,
}

const PLAIN: Shape = Shape { rows: 3000, numbers: 20, categories: 0, classes: 3 };
const LONG: Shape = Shape { rows: 30_000, ..PLAIN };
const SHAPES: [(&str, Shape); 6] = [
    ("100 rows", Shape { rows: 100, ..PLAIN }),
    ("30,000 rows", LONG),
    ("5 columns, 2 classes", Shape { numbers: 5, classes: 2, ..PLAIN }),
    ("500 columns", Shape { numbers: 500, ..PLAIN }),
    ("40 classes", Shape { classes: 40, ..PLAIN }),
    ("2,000 categories", Shape { categories: 10, ..PLAIN }),
];

impl Shape {
    /// Classes that overlap, with half of the rows normal.
    fn csv(self) -> Result<String> {
        let mut random = Seed(1).stream("shape");
        let spread = 3.0 / (self.numbers as f64).sqrt();
        let centres: Vec<f64> =
            (0..self.classes * self.numbers).map(|_| 2.0 + spread * random.normal()).collect();
        let mut text: String =
            (0..self.numbers + self.categories).map(|at| format!("x{at},")).collect();
        text += "label\n";
        for row in 0..self.rows {
            let class = if row % 2 == 0 { 0 } else { 1 + random.below(self.classes - 1) };
            for centre in &centres[class * self.numbers..][..self.numbers] {
                write!(text, "{:.2},", (centre + random.normal()).exp())?;
            }
            for _ in 0..self.categories {
                write!(text, "v{},", (7 * class + random.below(LEVELS / (1 + row % 4))) % LEVELS)?;
            }
            writeln!(text, "{class}")?;
        }
        Ok(text)
    }

    fn dataset(self) -> Result<Dataset> {
        let table = Table::read(&[Input::bytes("made up", self.csv()?)], &ReadOptions::default())?;
        Ok(Encoder::fit(&table, &Encoding::default())?.encode(&table)?.dataset(0..self.rows)?)
    }
}

fn trainer(name: &str, given: &[&str]) -> Result<Trainer> {
    let changes: &[&str] = match name {
        // Fifty normal rows are too few for the default budget.
        "detector" => &["false_alarm_rate=0.05"],
        "kho-welm" | "foa-welm" => &["iterations=3"],
        _ => &[],
    };
    Ok(Registry::built_in().trainer(name, &Settings::parse(changes.iter().chain(given))?)?)
}

/// The seconds to fit `data`, and to score it.
fn seconds(trainer: &Trainer, data: &Dataset) -> Result<(f64, f64)> {
    let (fit, model) = fastest_within(SECONDS, || trainer.fit(data, &Run::new(1)))?;
    Ok((fit, fastest_within(SECONDS, || model.scores(data.rows()))?.0))
}

pub fn shapes(arena: &mut Arena<'_>) -> Result<()> {
    let header = ["Times as fast as the peer: fit, score", "reading"].into_iter().chain(PEERED);
    let mut rows = vec![header.map(String::from).collect()];
    for (name, shape) in SHAPES {
        let (data, path) = (shape.dataset()?, arena.python.folder.join("shape.csv"));
        arena.share("shape", &data)?;
        std::fs::write(&path, shape.csv()?)?;
        let read = || Table::read(&[Input::path(&path)], &ReadOptions::default());
        let reading = fastest_within(SECONDS, read)?.0;
        let peer = arena.python.call("shapes.run", json!({ "models": PEERED, "path": path }))?;
        let mut row = vec![name.to_owned(), format!("{:.1}", peer.seconds / reading)];
        for (model, theirs) in PEERED.into_iter().zip(peer.values.chunks(2)) {
            // The peers are given their ridge and width, and do not have to choose them.
            let given: &[&str] = match model {
                "elm" => &["ridge=1"],
                "kelm" => &["ridge=1", "width=4"],
                _ => &[],
            };
            let (fit, score) = seconds(&trainer(model, given)?, &data)?;
            row.push(format!("{:.1}, {:.1}", theirs[0] / fit, theirs[1] / score));
        }
        rows.push(row);
    }
    arena.table(rows);
    Ok(())
}

pub fn growth(arena: &mut Arena<'_>) -> Result<()> {
    let (short, long) = (PLAIN.dataset()?, LONG.dataset()?);
    let header = ["Model", "Fit 30,000 rows", "Against 3,000", "On one thread", "Score one row"];
    let mut rows = vec![header.map(String::from).to_vec()];
    for (name, _) in Registry::built_in().iter() {
        let trainer = trainer(name, &[])?;
        let fit = |data: &Dataset| fastest_within(SECONDS, || trainer.fit(data, &Run::new(1)));
        let ((few, _), (many, model)) = (fit(&short)?, fit(&long)?);
        let alone = with_threads(1, || fit(&long)).map_err(anyhow::Error::from_boxed)??.0;
        let one_by_one = || {
            (0..100).try_for_each(|row| model.scores(short.rows().slice(row..row + 1)).map(drop))
        };
        let [growth, alone] = [many / few, alone / many].map(|ratio| format!("{ratio:.1}x"));
        let one_row = fastest_within(SECONDS, one_by_one)?.0 / 100.0;
        rows.push(vec![name.to_owned(), time(many), growth, alone, time(one_row)]);
    }
    arena.table(rows);
    Ok(())
}

/// A whole process, with the default model.
pub fn start(arena: &mut Arena<'_>) -> Result<()> {
    let ids = Binary::build()?;
    let [model, small] = ["detector.ids", "small.csv"].map(|name| arena.python.folder.join(name));
    let test = std::fs::read_to_string(arena.store.fetch(TEST_FILE)?)?;
    std::fs::write(&small, test.split_inclusive('\n').take(100).collect::<String>())?;
    let (mut train, mut detect) = (ids.command("train"), ids.command("detect"));
    train.arg(arena.store.fetch(TRAIN_FILE)?).arg("-o").arg(&model);
    detect.args([&model, &small]);
    let jobs = [
        ("`ids train` on KDDTrain+, file to model", train, ""),
        ("`ids detect` on 100 rows of KDDTest+, start to end", detect, "30 ms"),
    ];
    for (job, mut command, goal) in jobs {
        let (seconds, ()) = fastest(|| succeed(&mut command))?;
        arena.check(job, time(seconds), goal);
    }
    Ok(())
}
