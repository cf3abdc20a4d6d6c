//! From a stream of connections to the rows of a table.

use ids_data::source::{Event, Source};
use ids_data::{
    DataError, NO_LABEL_COLUMN, NORMAL_NAME, Problem, Purpose, Recipe, Table, is_normal,
    same_column,
};

use super::connections::{Connections, LogLabels};
use super::labelling::Labelling;
use super::recipe;
use crate::features::{Extractor, FeatureSet};
use crate::logs::Arrivals;
use crate::{Rules, SECOND, Sensor};

pub(super) struct Traffic<'a> {
    pub connections: Connections,
    recipe: Recipe,
    format: &'static str,
    extractor: Extractor,
    /// Where only normal traffic is learned, the rest has windows of its own, as if it were deleted.
    apart: Option<Extractor>,
    /// The place in the feature set of each of the recipe's numbers, and of its categories.
    places: [Vec<usize>; 2],
    labelling: Labelling<'a>,
    /// The sensor that the recipe was last checked against.
    checked: Sensor,
    left_out: usize,
}

impl<'a> Traffic<'a> {
    pub fn open(
        source: Source,
        first: Event,
        purpose: Purpose<'a>,
        rules: Option<&'a Rules>,
    ) -> Result<Self, DataError> {
        let (name, is_exact, is_normal_only) = match purpose {
            Purpose::Train(options) | Purpose::Inspect(options) => {
                (options.label.clone(), true, options.normal_only)
            }
            Purpose::Evaluate(recipe) | Purpose::Detect(recipe) => {
                (recipe.label.clone(), recipe.label_is_exact, recipe.normal_only)
            }
        };
        let mut has_label_column = false;
        if let (Event::Section(section), Purpose::Train(options) | Purpose::Inspect(options)) =
            (&first, purpose)
            && rules.is_none()
            && !is_normal_only
        {
            let columns = section.label_columns(options.label.as_deref());
            has_label_column = !columns.map_err(|problem| section.at_header(problem))?.is_empty();
        }
        let labelling = match (purpose, rules) {
            (Purpose::Detect(_), _) => Labelling::None,
            (_, Some(rules)) => Labelling::listed(rules)?,
            (Purpose::Inspect(_), _) if !has_label_column && !is_normal_only => Labelling::None,
            _ => Labelling::FromLog,
        };
        let log_labels = match labelling {
            Labelling::FromLog => LogLabels::Read { name, is_exact, is_optional: is_normal_only },
            _ => LogLabels::Unread,
        };
        let connections = Connections::resume(source, first, log_labels)?;

        let log = connections.log();
        let mut recipe = match purpose {
            Purpose::Train(options) | Purpose::Inspect(options) => recipe::infer(options, log)
                .map_err(|problem| unfit(&connections, problem.to_string()))?,
            Purpose::Evaluate(recipe) | Purpose::Detect(recipe) => recipe.clone(),
        };
        let column = log.and_then(|log| log.section.names().get(*log.label_columns.first()?));
        let label = column.map_or(NO_LABEL_COLUMN, String::as_str).to_owned();
        recipe.label = Some(label).filter(|_| !matches!(labelling, Labelling::None));
        let set = features_for(&recipe, &connections)?;
        let place =
            |names: &[&str], name: &String| names.iter().position(|own| same_column(own, name));
        let places = [(&recipe.numbers, set.numbers()), (&recipe.categories, set.categories())]
            .map(|(wanted, names)| wanted.iter().filter_map(|name| place(names, name)).collect());
        Ok(Self {
            format: log.map_or("pcap", |log| log.section.format),
            checked: connections.sensor,
            connections,
            recipe,
            extractor: Extractor::new(set),
            apart: (is_normal_only && !matches!(labelling, Labelling::None))
                .then(|| Extractor::new(set)),
            places,
            labelling,
            left_out: 0,
        })
    }

    pub fn empty_table(&self) -> Table {
        Table::empty(self.recipe.clone(), self.format)
    }

    pub fn read_all(mut self) -> Result<Table, DataError> {
        let mut table = self.empty_table();
        while self.extend(&mut table)?.is_some() {}
        let mut notes = self.connections.notes();
        notes.extend(self.labelling.note());
        if self.left_out > 0 {
            notes.push(format!("connections left out by their labels: {}", self.left_out));
        }
        if table.is_empty() {
            let reason = [Problem::NoConnections.to_string()].into_iter().chain(notes).take(10);
            return Err(unfit(&self.connections, reason.collect::<Vec<_>>().join("; ")));
        }
        Ok(table.with_notes(notes))
    }

    /// Adds the next connections to `table`, and hands them over; `None` after the last.
    pub fn extend(&mut self, table: &mut Table) -> Result<Option<Arrivals>, DataError> {
        let Some(arrivals) = self.connections.next_arrivals()? else { return Ok(None) };
        if self.checked != self.connections.sensor {
            self.checked = self.connections.sensor;
            features_for(&self.recipe, &self.connections)?;
        }
        let mut rows = table.new_rows(arrivals.connections.len());
        let [number_places, category_places] = &self.places;
        // Judging a label allocates, and labels come in runs.
        let (mut last, mut is_apart) = (Some(NORMAL_NAME), false);
        for (at, connection) in arrivals.connections.iter().enumerate() {
            let label = self.labelling.of(&arrivals, at);
            if self.apart.is_some() && label != last {
                (last, is_apart) = (label, !label.is_some_and(is_normal));
            }
            let apart = self.apart.as_mut().filter(|_| is_apart);
            let (numbers, categories) = apart.unwrap_or(&mut self.extractor).next(connection);
            match label {
                Some(label) => rows.push(
                    connection.start as f64 / SECOND as f64,
                    number_places.iter().map(|&place| numbers[place]),
                    category_places.iter().map(|&place| categories[place].as_str()).chain([label]),
                ),
                None => self.left_out += 1,
            }
        }
        table.add(&self.connections.file, rows)?;
        Ok(Some(arrivals))
    }
}

fn features_for(recipe: &Recipe, connections: &Connections) -> Result<FeatureSet, DataError> {
    recipe::features_for(recipe, connections.sensor).map_err(|reason| unfit(connections, reason))
}

fn unfit(connections: &Connections, reason: String) -> DataError {
    DataError::Unfit { file: connections.file.clone(), reason }
}
