use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use ids_core::Finding;
use ids_data::{Classes, Purpose, Recipe, Repeats};
use ids_detector::{Model, Registry, Settings, is_model_file};
use serde_json::{Map, Value, json};

use crate::data::{DataFlags, LabelsFlag};
use crate::text::{columns, note, number, write_json};

#[derive(clap::Args)]
pub struct Args {
    /// A data file or folder, a model, or - for data on standard input
    file: PathBuf,
    /// Write JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    labels: LabelsFlag,
    #[command(flatten)]
    flags: DataFlags,
}

pub fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> Result<()> {
    // A model whose first bytes are damaged should not be reported on as a broken table.
    let is_model =
        is_model_file(&args.file) || args.file.extension().is_some_and(|end| end == "ids");
    let facts = if is_model {
        model_facts(&Model::load(&args.file, registry)?, args.json)
    } else {
        data_facts(args.file, &args.labels, args.flags)?
    };
    if args.json {
        write_json(&facts, out)?;
    } else {
        writeln!(out, "{}", outline(&facts))?;
    }
    Ok(())
}

fn data_facts(file: PathBuf, labels: &LabelsFlag, flags: DataFlags) -> Result<Value> {
    let (options, encoding) = flags.resolve();
    let table = labels.read(&[file], Purpose::Inspect(&options))?;
    let recipe: &Recipe = table.recipe();
    let repeats = Repeats::of(&table, encoding.classes, encoding.normal.as_deref())?;
    table.notes().iter().for_each(note);
    Ok(json!({
        "format": table.format(),
        "schema": recipe.schema.as_ref().map(|schema| &schema.name),
        "rows": table.len(),
        "label": recipe.label,
        "classes": object(Classes::counts(&table, encoding.classes, encoding.normal.as_deref())),
        "features": recipe.features().collect::<Vec<_>>(),
        "categorical": recipe.categories,
        "ignored": object(recipe.ignored.clone()),
        "missing_cells": table.missing_cells(),
        "duplicate_rows": repeats.duplicates,
        "conflicting_rows": repeats.conflicts,
    }))
}

fn model_facts(model: &Model, in_full: bool) -> Value {
    let (encoder, provenance) = (model.encoder(), model.provenance());
    let features = encoder.feature_names();
    let figure = |value: f64| if in_full { json!(value) } else { json!(number(value)) };
    let settings =
        |settings: &Settings| if in_full { json!(settings) } else { json!(settings.to_string()) };
    let mut facts = json!({
        "model": model.classifier().name(),
        "settings": settings(model.classifier().settings()),
        "encoding": settings(&provenance.encoding),
        "seed": provenance.seed,
        "ids_version": provenance.version,
        "rows": provenance.rows(),
        "label": encoder.recipe().label,
        "classes": object(provenance.class_rows.clone()),
        "features": features,
        "ignored": object(encoder.recipe().ignored.clone()),
    });
    if let Some((rate, pace)) = model.false_alarm_rate().zip(model.pace()) {
        facts["false_alerts_per_day"] = figure(rate * pace.rows_a_day());
    }
    for (name, finding) in model.findings() {
        facts[name] = match finding {
            Finding::Importance(values) => {
                let mut ranked: Vec<_> =
                    features.iter().cloned().zip(values.iter().copied()).collect();
                ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
                object(ranked.into_iter().map(|(feature, value)| (feature, figure(value))))
            }
            Finding::Number(value) => figure(*value),
            Finding::Curve(values) if in_full => json!(values),
            _ => json!(describe_finding(finding)),
        };
    }
    facts
}

/// A finding in a few words, if it can be said in a few.
pub fn describe_finding(finding: &Finding) -> Option<String> {
    match finding {
        Finding::Text(text) => Some(text.clone()),
        Finding::Number(value) => Some(number(*value)),
        Finding::Curve(values) => {
            let (first, last) = (number(*values.first()?), number(*values.last()?));
            let lowest = number(values.iter().copied().fold(f64::INFINITY, f64::min));
            let dip = if lowest == first || lowest == last {
                String::new()
            } else {
                format!(", lowest {lowest}")
            };
            Some(format!("from {first} to {last} in {} steps{dip}", values.len() - 1))
        }
        Finding::Importance(_) => None,
    }
}

fn object<V: Into<Value>>(entries: impl IntoIterator<Item = (String, V)>) -> Value {
    entries.into_iter().map(|(key, value)| (key, value.into())).collect::<Map<_, _>>().into()
}

/// The same facts as the JSON holds, for a person.
fn outline(facts: &Value) -> String {
    /// Names in a line of a long list.
    const NAMES: usize = 4;
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut rows = Vec::new();
    for (name, value) in facts.as_object().into_iter().flatten() {
        let lines: Vec<String> = match value {
            Value::Null => vec!["none".to_owned()],
            Value::Object(entries) => {
                let table =
                    columns(entries.iter().map(|(key, value)| vec![key.clone(), word(value)]), 2);
                table.lines().map(str::to_owned).collect()
            }
            Value::Array(names) => names
                .chunks(NAMES)
                .map(|names| names.iter().map(word).collect::<Vec<_>>().join(", "))
                .collect(),
            other => vec![word(other)],
        };
        let headings = [name.replace('_', " ")].into_iter().chain(std::iter::repeat(String::new()));
        rows.extend(headings.zip(lines).map(|(heading, line)| vec![heading, line]));
    }
    columns(rows, 2)
}
