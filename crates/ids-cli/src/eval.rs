use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use ids_data::Input;
use ids_detector::{Model, Registry};
use ids_eval::experiment::{Experiment, REPORT_START};
use ids_eval::{Evaluation, Report};

use crate::budget::BudgetFlags;
use crate::data::{Gaps, LabelNames, LabelsFlag, inputs};
use crate::output::{Output, command_line};
use crate::text::{columns, note, write_json};

#[derive(clap::Args)]
pub struct Args {
    /// A file from `ids train`
    model: PathBuf,
    /// Labelled files or folders, or - for standard input
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Write JSON, with rates as fractions of 1
    #[arg(long)]
    json: bool,
    /// Save a page with the figures, curves and provenance
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    budget: BudgetFlags,
    #[command(flatten)]
    naming: LabelNames,
    #[command(flatten)]
    labels: LabelsFlag,
}

pub fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> Result<()> {
    let mut model = Model::load(&args.model, registry)?;
    let page = Output::claim(args.report.as_deref(), REPORT_START, &args.data)?;
    args.budget.apply_to(&mut model)?;
    let table = args.naming.read_for(&model, &args.data, &args.labels, false)?;
    let evaluation = Evaluation::of(&model, &table)?;
    let report = evaluation.report()?;
    if report.binary.normal_rows == 0 {
        note(
            "warning: no label means normal to this model, so every row counts as an attack; --normal names one",
        );
    }
    if evaluation.differs_in_level {
        note(
            "only one of the model and the labels tells attacks apart, so accuracy and macro F1 count any attack as right for any other",
        );
    }
    Gaps::report_on(&table, &model.encoder().encode(&table)?);
    if let Some(page) = page {
        let (file, inputs) = (Input::Path(args.model), inputs(&args.data));
        let (experiment, mut figures) =
            Experiment::of_trained((&model, &file), (table, &inputs), &evaluation)?;
        figures.provenance.command = command_line();
        page.save_report(&experiment, &figures)?;
    }
    if args.json {
        write_json(&report, out)?;
    } else {
        writeln!(out, "{}\n\n{}\n\n{}", summary(&report), classes(&report), confusion(&report))?;
    }
    Ok(())
}

fn percent(rate: Option<f64>) -> String {
    rate.map_or("-".to_owned(), |rate| format!("{:.2}%", 100.0 * rate))
}

fn fraction(value: Option<f64>) -> String {
    value.map_or("-".to_owned(), |value| format!("{value:.4}"))
}

fn summary(report: &Report) -> String {
    let (binary, detection) = (&report.binary, &report.binary.detection);
    let mut lines = vec![
        ("rows", report.rows.to_string()),
        ("accuracy, attack or normal", percent(binary.accuracy)),
        ("false-alarm rate", percent(binary.false_alarm_rate)),
        ("detection rate", percent(detection.detection_rate)),
    ];
    if detection.unseen_detection_rate.is_some() {
        lines.push(("  of attacks seen in training", percent(detection.seen_detection_rate)));
        lines.push(("  of unseen attacks", percent(detection.unseen_detection_rate)));
    }
    lines.extend([
        ("precision of alarms", percent(binary.precision)),
        ("F1 of alarms", fraction(binary.f1)),
        ("ROC AUC", fraction(binary.roc_auc)),
        ("accuracy, exact class", percent(report.accuracy)),
        ("macro F1", fraction(report.macro_f1)),
    ]);
    columns(lines.into_iter().map(|(name, value)| vec![name.to_owned(), value]), 1)
}

fn classes(report: &Report) -> String {
    let header =
        ["class", "rows", "detected", "recall", "precision", "F1"].map(String::from).to_vec();
    let rows = report.classes.iter().map(|(name, class)| {
        let support = class.support.to_string();
        vec![
            name.clone(),
            support,
            percent(class.detection.detection_rate),
            percent(class.recall),
            percent(class.precision),
            fraction(class.f1),
        ]
    });
    columns([header].into_iter().chain(rows), 1)
}

fn confusion(report: &Report) -> String {
    let header =
        ["actual \\ verdict".to_owned()].into_iter().chain(report.confusion.keys().cloned());
    let rows = report.confusion.iter().map(|(actual, verdicts)| {
        [actual.clone()].into_iter().chain(verdicts.values().map(u64::to_string)).collect()
    });
    columns([header.collect()].into_iter().chain(rows), 1)
}
