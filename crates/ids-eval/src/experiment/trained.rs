//! A model that is already trained, measured as an experiment of one row.

use ids_data::{Input, Table};
use ids_detector::Model;
use indexmap::IndexMap;
use serde_json::json;

use super::data::Part;
use super::entrant::Always;
use super::measured::Measured;
use super::provenance::sha256;
use super::{Experiment, ExperimentError, Figures, Provenance};
use crate::Evaluation;

const TRIAL: &str = "Results";

impl Experiment {
    /// The experiment and the figures that [`html_report`](super::html_report) needs, for the
    /// `evaluation` of the `model` in `file` on `table`, which was read from `inputs`.
    pub fn of_trained(
        (model, file): (&Model, &Input),
        (table, inputs): (Table, &[Input]),
        evaluation: &Evaluation,
    ) -> Result<(Self, Figures), ExperimentError> {
        let (name, trained) = (model.classifier().name(), model.provenance());
        let names: Vec<String> = inputs.iter().map(Input::name).collect();
        let definition = json!({
            "title": "Evaluation of a model",
            "seeds": 1,
            "trial": { TRIAL: { "train": format!("the rows behind {}", file.name()), "test": names } },
            "model": { name: { "algorithm": name } },
        });
        let experiment = Self::parse(&toml::to_string(&definition)?)?;
        let test = Part::of(table, names.iter().map(String::as_str).zip(inputs))?;

        let classes = model.encoder().classes();
        let rows_of = |class: &String| (class.clone(), trained.rows_of(class));
        let majority =
            Always::Majority.verdict(&classes.names().iter().map(rows_of).collect::<Vec<_>>());
        let floor = Evaluation::constant(classes, &test.table, majority)?;
        let rows = [(name, evaluation, model.findings()), (Always::Majority.name(), &floor, &[])];

        let (mut figures, mut models) = (Figures::default(), IndexMap::new());
        for (name, evaluation, findings) in rows {
            let mut measured = Measured::testing(experiment.tested_on(TRIAL));
            measured.add_verdicts(evaluation, &test.groups)?;
            measured.add_findings(findings.iter());
            measured.forget_exact_classes();
            figures.record(TRIAL, name, &measured);
            models.insert(name, measured);
        }
        figures.record_tests(TRIAL, name, &models);

        let class_rows = trained.class_rows.iter().map(|(class, rows)| format!("{class} {rows}"));
        let settings = [
            (
                "Model file",
                format!("{}, SHA-256 {}", file.name(), sha256(file).unwrap_or_default()),
            ),
            ("Trained by", format!("ids {}", trained.version)),
            ("Training rows", class_rows.collect::<Vec<_>>().join(", ")),
            ("Settings", format!("{name} {}", model.classifier().settings())),
            ("Encoder", trained.encoding.to_string()),
        ];
        figures.provenance = Provenance::new([trained.seed]);
        figures.provenance.settings = settings.map(|(key, text)| (key.to_owned(), text)).into();
        figures.add_source(&test.source);
        Ok((experiment, figures))
    }
}
