use comfy_table::presets::ASCII_MARKDOWN;
use comfy_table::{CellAlignment, Table};
use indexmap::IndexMap;
use serde::Deserialize;

use super::metric::Unit;
use super::{Experiment, ExperimentError, Figures};
use crate::Spread;

/// A table with a row for each model and a column for each metric.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TableSpec {
    pub title: String,
    pub trial: String,
    #[serde(default)]
    pub models: Vec<String>,
    /// The metric under each heading.
    pub columns: IndexMap<String, String>,
    /// Published figures by row and heading, as the table shows them: rates in per cent. A row
    /// that is named after a model stands below it.
    #[serde(default)]
    pub claims: IndexMap<String, IndexMap<String, f64>>,
    #[serde(default)]
    note: String,
}

impl TableSpec {
    pub fn check(&self) -> Result<(), ExperimentError> {
        let mut headings = self.claims.values().flat_map(IndexMap::keys);
        match headings.find(|&heading| !self.columns.contains_key(heading)) {
            Some(heading) => Err(ExperimentError::unknown("column", heading, self.columns.keys())),
            None => Ok(()),
        }
    }

    pub fn is_timing(&self) -> bool {
        self.columns.values().any(|metric| Unit::of(metric) == Unit::Seconds)
    }

    /// As Markdown that also reads well in a terminal.
    pub fn render(&self, experiment: &Experiment, figures: &Figures) -> String {
        let heading = |(heading, metric): (&String, &String)| match Unit::of(metric) {
            Unit::Percent => format!("{heading} %"),
            _ => heading.clone(),
        };
        let mut table = Table::new();
        table.load_style(ASCII_MARKDOWN);
        table.set_header(["Model".to_owned()].into_iter().chain(self.columns.iter().map(heading)));

        let models = experiment.chosen(&self.models);
        for &model in &models {
            let cell = |metric: &String| {
                let spread = Spread::of(figures.values(&self.trial, model, metric));
                spread.map_or("-".to_owned(), |spread| Unit::of(metric).write(spread))
            };
            table.add_row([model.clone()].into_iter().chain(self.columns.values().map(cell)));
            table.add_rows(
                self.claims.get(model).map(|claim| self.claim_row("*paper's claim*".into(), claim)),
            );
        }
        for (name, claim) in self.claims.iter().filter(|(name, _)| !models.contains(name)) {
            table.add_row(self.claim_row(format!("*{name}*"), claim));
        }
        table
            .column_iter_mut()
            .skip(1)
            .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
        let caption = self.caption(experiment, figures);
        format!(
            "## {}\n\n{table}\n\n{}\n",
            self.title,
            [&caption, self.note.trim()].join("\n").trim()
        )
    }

    fn claim_row(&self, name: String, claim: &IndexMap<String, f64>) -> Vec<String> {
        let cell = |heading| claim.get(heading).map_or(String::new(), |value| format!("*{value}*"));
        [name].into_iter().chain(self.columns.keys().map(cell)).collect()
    }

    /// Where the figures come from.
    fn caption(&self, experiment: &Experiment, figures: &Figures) -> String {
        let (trial, models) = (&experiment.trials[&self.trial], experiment.chosen(&self.models));
        let test = match (&trial.test, trial.hold_out) {
            (Some(file), _) => format!("tested on {file}"),
            (None, share) => format!("less a random {}% to test on", 100.0 * share.unwrap_or(0.0)),
        };
        let seeds = models.iter().map(|model| experiment.seeds_of(&self.trial, model)).max();
        let spread = match seeds {
            Some(seeds @ 2..) => format!("Mean ± standard deviation over {seeds} seeds."),
            _ => "One run.".to_owned(),
        };
        let mut by_budget: IndexMap<&String, Vec<&str>> = IndexMap::new();
        for (model, budget) in figures.settings.iter().filter(|(model, _)| models.contains(model)) {
            by_budget.entry(budget).or_default().push(model);
        }
        let line =
            |(budget, models): (_, Vec<&str>)| format!("\nWith `{budget}`: {}.", models.join("; "));
        let settings: String = by_budget.into_iter().map(line).collect();
        format!("Trained on {}, {test}. {spread}{settings}", trial.train)
    }
}
