//! A comparison's tables, and its verdicts row by row, as text.

use std::io::{self, Write};

use clap::ValueEnum;
use ids_core::NORMAL;
use ids_eval::experiment::{Experiment, Figures, Row, Scored, Sheet};
use serde_json::{Map, Value, json};

use crate::text::{csv_field, plain, write_json};

pub const SCORES_HEADER: &str = "trial,model,seed,row,label,class,verdict,alert,score\n";

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Markdown,
    Csv,
    Json,
    Latex,
}

impl Format {
    pub fn write(
        self,
        experiment: &Experiment,
        figures: &Figures,
        per_seed: bool,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let sheets = experiment.sheets(figures);
        let render = match self {
            Self::Markdown => Sheet::markdown,
            Self::Latex => Sheet::latex,
            Self::Csv => return write_csv(&sheets, per_seed, out),
            Self::Json => {
                let json = json!({
                    "title": experiment.title,
                    "tables": sheets.iter().map(sheet_json).collect::<Value>(),
                    "failures": figures.failures(),
                    "provenance": figures.provenance,
                });
                return write_json(&json, out);
            }
        };
        let render = |sheet: Sheet| render(&if per_seed { sheet.with_seeds() } else { sheet });
        let mut parts: Vec<String> = sheets.into_iter().map(render).collect();
        if let (Self::Markdown, Some(verdicts)) = (self, experiment.verdicts(figures)) {
            parts.push(format!("## Claims\n\n{verdicts}"));
        }
        parts.join("\n").lines().try_for_each(|line| writeln!(out, "{}", plain(line)))
    }
}

fn measured(sheet: &Sheet) -> impl Iterator<Item = &Row> {
    sheet.rows.iter().filter(|row| !row.is_claim)
}

fn sheet_json(sheet: &Sheet) -> Value {
    let model = |row: &Row| {
        let cells = sheet.columns.iter().zip(&row.cells);
        let metrics = cells.map(|(column, cell)| (column.metric.clone(), json!(cell)));
        (row.name.clone(), Value::Object(metrics.collect()))
    };
    json!({
        "title": sheet.title,
        "trial": sheet.trial,
        "caption": sheet.caption,
        "against": sheet.against,
        "models": measured(sheet).map(model).collect::<Map<_, _>>(),
    })
}

/// A line for each figure. That of a mean has no seed.
fn write_csv(sheets: &[Sheet], per_seed: bool, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "table,model,metric,seed,value,deviation,margin,p_value")?;
    for sheet in sheets {
        for row in measured(sheet) {
            for (column, cell) in sheet.columns.iter().zip(&row.cells) {
                let start =
                    [&sheet.title, &row.name, &column.metric].map(|it| csv_field(it)).join(",");
                let figures = [cell.mean, cell.deviation, cell.margin, cell.p_value]
                    .map(|figure| figure.map_or(String::new(), |figure| json!(figure).to_string()));
                writeln!(out, "{start},,{}", figures.join(","))?;
                for (seed, value) in (1..).zip(row.by_seed(cell)).filter(|_| per_seed) {
                    writeln!(out, "{start},{seed},{value},,,")?;
                }
            }
        }
    }
    Ok(())
}

/// The lines that follow [`SCORES_HEADER`].
pub fn write_scores(scored: &Scored<'_>, out: &mut dyn Write) -> io::Result<()> {
    let Scored { trial, model, seed, rows, evaluation } = scored;
    let start = format!("{},{},{seed}", csv_field(trial), csv_field(model));
    let [labels, classes] = [&evaluation.attacks, &evaluation.classes]
        .map(|names| names.iter().map(|name| csv_field(name)).collect::<Vec<_>>());
    for (at, row) in rows.iter().enumerate() {
        writeln!(
            out,
            "{start},{},{},{},{},{},{}",
            row + 1,
            labels[evaluation.attack_types[at] as usize],
            classes[evaluation.actual[at] as usize],
            classes[evaluation.predicted[at] as usize],
            evaluation.predicted[at] != NORMAL,
            json!(evaluation.attack_scores[at]),
        )?;
    }
    Ok(())
}
