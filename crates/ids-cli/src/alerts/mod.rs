//! The lines that `ids detect` writes.

mod eve;
mod fields;
mod readable;
mod reason;
mod record;

use clap::ValueEnum;
use ids_data::{Table, same_column};
use ids_flow::{Connection, Micros, Sensor};

use self::fields::{GROUP_FIELDS, VERDICT_FIELDS};
pub use self::reason::Reason;
use self::record::Record;
use crate::text::csv_field;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// A JSON object a line
    Jsonl,
    /// A header, and then a row a line
    Csv,
    /// Suricata's alert events, with the Community ID
    Eve,
}

/// The verdict on one row.
pub struct Alert {
    /// Its number in all the inputs, from 1.
    pub row: usize,
    /// Its place in its batch.
    pub at: usize,
    pub is_alert: bool,
    pub class: u32,
    pub score: f64,
    pub p_value: Option<f64>,
    /// Whether it resembles an attack that the model has learned. Only an alert has this.
    pub is_known: Option<bool>,
    pub reasons: Vec<Reason>,
    pub traffic: Option<(Connection, Sensor)>,
}

/// The alerts that one alert stands for.
#[derive(Clone, Copy)]
pub struct Group {
    pub number: usize,
    pub alerts: usize,
    /// The earliest and the latest start.
    pub span: (Micros, Micros),
    pub hosts: usize,
    pub ports: usize,
    /// It has been written before, with fewer alerts.
    pub is_update: bool,
}

/// What every line of one run has.
pub struct Shape {
    pub format: Format,
    pub classes: Vec<String>,
    pub has_reasons: bool,
    pub is_grouped: bool,
}

pub struct AlertWriter {
    shape: Shape,
    /// The identifying fields of the first input, which a CSV header binds all inputs to.
    first_fields: Vec<String>,
    /// Each identifying field of a plain table, and its column in the current input.
    columns: Vec<(String, Option<usize>)>,
}

impl AlertWriter {
    pub fn new(shape: Shape, sensor: Option<Sensor>, identifiers: &[String]) -> Self {
        let first_fields = match sensor {
            Some(sensor) => fields::connection_names(sensor).map(String::from).into(),
            None => spare(identifiers).cloned().collect(),
        };
        Self { shape, first_fields, columns: Vec::new() }
    }

    pub fn header(&self) -> String {
        let Shape { format: Format::Csv, has_reasons, is_grouped, .. } = self.shape else {
            return String::new();
        };
        let names = (VERDICT_FIELDS.into_iter())
            .chain(self.first_fields.iter().map(String::as_str))
            .chain(GROUP_FIELDS.into_iter().filter(|_| is_grouped))
            .chain(has_reasons.then_some(reason::FIELD));
        names.map(csv_field).collect::<Vec<_>>().join(",") + "\n"
    }

    /// The next rows come with these identifying columns.
    pub fn read_from(&mut self, identifiers: &[String]) {
        let names = if self.shape.format == Format::Csv { &self.first_fields } else { identifiers };
        let column = |name| identifiers.iter().position(|other| same_column(name, other));
        self.columns = spare(names).map(|name| (name.clone(), column(name))).collect();
    }

    /// Adds the line of `alert`. If it has no connection, its row is in `table`.
    pub fn write(
        &self,
        alert: &Alert,
        group: Option<Group>,
        table: Option<&Table>,
        line: &mut String,
    ) {
        let class = &self.shape.classes[alert.class as usize];
        let identifiers = self.columns.iter().map(|(name, column)| {
            let value = column.zip(table).map(|(column, table)| table.identifier(alert.at, column));
            (name.as_str(), value.unwrap_or_default())
        });
        match (self.shape.format, &alert.traffic) {
            (Format::Text, _) => readable::write(alert, class, group, identifiers, line),
            (Format::Eve, Some(traffic)) => eve::write(alert, class, group, traffic, line),
            (format, traffic) => {
                let mut record = Record::new(format == Format::Csv, line);
                fields::verdict(alert, class, &mut record);
                match traffic {
                    Some((connection, sensor)) => {
                        fields::connection(connection, *sensor, &mut record)
                    }
                    None => identifiers.for_each(|(name, value)| record.identifier(name, value)),
                }
                group.iter().for_each(|group| fields::group(group, &mut record));
                if self.shape.has_reasons {
                    reason::write(&alert.reasons, &mut record);
                }
                record.end();
            }
        }
        line.push('\n');
    }
}

/// An input's column must not pass itself off as the verdict.
fn spare(names: &[String]) -> impl Iterator<Item = &String> {
    let own = || VERDICT_FIELDS.into_iter().chain([reason::FIELD]);
    names.iter().filter(move |name| !own().any(|own| same_column(own, name)))
}
