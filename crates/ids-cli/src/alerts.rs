//! The lines that `ids detect` writes.

use std::fmt::Write;

use clap::ValueEnum;
use ids_core::NORMAL;
use ids_data::same_column;

use crate::text::{csv_field, plain_json};

const OWN_FIELDS: [&str; 4] = ["row", "alert", "class", "score"];

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// A JSON object a line
    Jsonl,
    /// A header, and then a row a line
    Csv,
}

/// The verdict on one row.
pub struct Alert {
    pub row: usize,
    pub class: u32,
    pub score: f64,
}

pub struct AlertWriter {
    format: Format,
    /// Each class name, already escaped.
    classes: Vec<String>,
    /// The identifying fields of the first input, which a CSV header binds all inputs to.
    first_fields: Vec<String>,
    /// Each identifying field's escaped name, and its column in the current input.
    fields: Vec<(String, Option<usize>)>,
}

impl AlertWriter {
    pub fn new(format: Format, classes: &[String], identifiers: &[String]) -> Self {
        let classes = classes.iter().map(|name| format.escape(name)).collect();
        Self {
            format,
            classes,
            first_fields: spare(identifiers).cloned().collect(),
            fields: Vec::new(),
        }
    }

    pub fn header(&self) -> String {
        if self.format == Format::Jsonl {
            return String::new();
        }
        let names = OWN_FIELDS.into_iter().chain(self.first_fields.iter().map(String::as_str));
        names.map(csv_field).collect::<Vec<_>>().join(",") + "\n"
    }

    /// The next rows come with these identifying columns.
    pub fn read_from(&mut self, identifiers: &[String]) {
        let names = if self.format == Format::Csv { &self.first_fields } else { identifiers };
        let column = |name| identifiers.iter().position(|other| same_column(name, other));
        self.fields = spare(names).map(|name| (self.format.escape(name), column(name))).collect();
    }

    pub fn write<'a>(
        &self,
        alert: &Alert,
        identifier: impl Fn(usize) -> &'a str,
        line: &mut String,
    ) {
        let (row, is_alert, class) =
            (alert.row, alert.class != NORMAL, &self.classes[alert.class as usize]);
        // Whole numbers print several times as fast as floats.
        let millionths = (alert.score * 1e6).round() as u32;
        let score = format_args!("{}.{:06}", millionths / 1_000_000, millionths % 1_000_000);
        // Writing to a string cannot fail.
        let _ = match self.format {
            Format::Jsonl => {
                write!(line, r#"{{"row":{row},"alert":{is_alert},"class":{class},"score":{score}"#)
            }
            Format::Csv => write!(line, "{row},{is_alert},{class},{score}"),
        };
        for (name, column) in &self.fields {
            let value = column.map_or("", &identifier);
            line.push(',');
            if self.format == Format::Jsonl {
                line.extend([name, ":"]);
            }
            if is_plain_number(value) {
                line.push_str(value);
            } else {
                line.push_str(&self.format.escape(value));
            }
        }
        line.push_str(if self.format == Format::Jsonl { "}\n" } else { "\n" });
    }
}

impl Format {
    fn escape(self, text: &str) -> String {
        match self {
            Self::Jsonl => plain_json(&serde_json::Value::from(text).to_string()).into_owned(),
            Self::Csv => csv_field(text).into_owned(),
        }
    }
}

/// An input's column must not pass itself off as the verdict.
fn spare(names: &[String]) -> impl Iterator<Item = &String> {
    names.iter().filter(|name| !OWN_FIELDS.iter().any(|own| same_column(own, name)))
}

/// A port or an epoch time: valid JSON as it stands, and short enough to survive as a double.
fn is_plain_number(text: &str) -> bool {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    is_digits(whole)
        && is_digits(fraction)
        && whole.len() <= 15
        && (whole == "0" || !whole.starts_with('0'))
}
