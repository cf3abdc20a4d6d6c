//! One JSON object or one row of CSV, written field by field.

use std::fmt::{Display, Write};

use crate::text::{csv_field, plain_json};

pub struct Record<'a> {
    pub is_csv: bool,
    is_empty: bool,
    line: &'a mut String,
}

impl<'a> Record<'a> {
    pub fn new(is_csv: bool, line: &'a mut String) -> Self {
        line.extend((!is_csv).then_some('{'));
        Self { is_csv, is_empty: true, line }
    }

    pub fn end(self) {
        self.line.extend((!self.is_csv).then_some('}'));
    }

    /// A number, or anything else that needs no quotes.
    pub fn bare(&mut self, name: &str, value: impl Display) {
        self.name(name);
        // Writing to a string cannot fail.
        let _ = write!(self.line, "{value}");
    }

    /// Text of our own making, such as an address or a time, which needs no escapes.
    pub fn word(&mut self, name: &str, value: impl Display) {
        let quote = if self.is_csv { "" } else { "\"" };
        self.bare(name, format_args!("{quote}{value}{quote}"));
    }

    /// Text that came from the data.
    pub fn text(&mut self, name: &str, value: &str) {
        self.name(name);
        self.escaped(value);
    }

    /// A field that JSON leaves out, and CSV leaves empty.
    pub fn absent(&mut self, name: &str) {
        if self.is_csv {
            self.name(name);
        }
    }

    /// Text from the data, as a number if it is plainly one.
    pub fn identifier(&mut self, name: &str, value: &str) {
        if is_plain_number(value) { self.bare(name, value) } else { self.text(name, value) }
    }

    /// An object inside this one.
    pub fn object(&mut self, name: &str, fill: impl FnOnce(&mut Record<'_>)) {
        self.name(name);
        let mut inner = Record::new(self.is_csv, self.line);
        fill(&mut inner);
        inner.end();
    }

    fn name(&mut self, name: &str) {
        self.line.extend((!std::mem::take(&mut self.is_empty)).then_some(','));
        if !self.is_csv {
            self.escaped(name);
            self.line.push(':');
        }
    }

    fn escaped(&mut self, text: &str) {
        let is_harmless = |byte: u8| byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\');
        if self.is_csv {
            self.line.push_str(&csv_field(text));
        } else if text.bytes().all(is_harmless) {
            self.line.extend(["\"", text, "\""]);
        } else {
            self.line.push_str(&plain_json(&serde_json::Value::from(text).to_string()));
        }
    }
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
