//! The features that counted most in an alert.

use std::fmt;

use ids_data::{Cell, Usual};
use serde::Serialize;

use super::record::Record;
use crate::text::plain_json;

pub const FIELD: &str = "reasons";

/// It owns its parts, since an incident outlasts the rows that it began with.
#[derive(Serialize)]
pub struct Reason {
    feature: String,
    value: Cell,
    usual: Usual,
}

impl From<ids_detector::Reason<'_>> for Reason {
    fn from(reason: ids_detector::Reason<'_>) -> Self {
        Self { feature: reason.feature.into(), value: reason.value, usual: reason.usual.clone() }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is ", self.feature)?;
        match self.value {
            Cell::Number(value) => write!(f, "{}", rounded(value)),
            ref other => write!(f, "{other}"),
        }?;
        let word = if self.usual.holds(&self.value) {
            "odd in this mix, though usually"
        } else {
            "usually"
        };
        match &self.usual {
            &Usual::Range(low, high) => {
                write!(f, " ({word} {})", Usual::Range(rounded(low), rounded(high)))
            }
            other => write!(f, " ({word} {other})"),
        }
    }
}

/// To three significant digits, but a count stays whole.
fn rounded(number: f32) -> f32 {
    if number.abs() >= 100.0 {
        return number.round();
    }
    format!("{number:.2e}").parse().unwrap_or(number)
}

/// A list of objects in JSON, and text in CSV.
pub fn write(reasons: &[Reason], record: &mut Record<'_>) {
    if record.is_csv || reasons.is_empty() {
        write_as_text(reasons, record);
    } else {
        // Words and numbers always serialise.
        record.bare(FIELD, plain_json(&serde_json::to_string(reasons).unwrap_or_default()));
    }
}

pub fn write_as_text(reasons: &[Reason], record: &mut Record<'_>) {
    if reasons.is_empty() {
        record.absent(FIELD);
    } else {
        record.text(FIELD, &reasons.iter().map(Reason::to_string).collect::<Vec<_>>().join("; "));
    }
}
