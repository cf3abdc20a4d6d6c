//! Text from data files stays text, wherever it is written.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use comfy_table::presets::NOTHING;
use comfy_table::{CellAlignment, Table};
use serde::Serialize;

/// Control characters, and the marks that reorder what a terminal shows.
fn steers_a_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, needs_it: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&needs_it) {
        return text.into();
    }
    let escaped = |c: char| if needs_it(c) { format!("\\u{:04x}", c as u32) } else { c.into() };
    text.chars().map(escaped).collect()
}

/// `text`, made harmless for a terminal.
pub fn plain(text: &str) -> Cow<'_, str> {
    escape(text, steers_a_terminal)
}

/// The same JSON, harmless for a terminal too.
pub fn plain_json(json: &str) -> Cow<'_, str> {
    escape(json, |c| c != '\n' && steers_a_terminal(c))
}

/// Writes `value` as indented, harmless JSON.
pub fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", plain_json(&serde_json::to_string_pretty(value)?))
}

/// `text` as a CSV field that a spreadsheet will not run as a formula.
pub fn csv_field(text: &str) -> Cow<'_, str> {
    let mut field = plain(text);
    if field.starts_with(['=', '+', '-', '@']) && text != "-" && text.parse::<f64>().is_err() {
        field = format!("'{field}").into();
    }
    if field.contains([',', ';', '"']) {
        field = format!("\"{}\"", field.replace('"', "\"\"")).into();
    }
    field
}

/// A line on standard error. If that is closed, there is nobody left to tell.
pub fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{}", plain(&line.to_string()));
}

/// Aligned columns without borders, of which the first `words` are set left and the rest right.
pub fn columns(rows: impl IntoIterator<Item = Vec<String>>, words: usize) -> String {
    let mut table = Table::new();
    table.load_style(NOTHING);
    for row in rows {
        table.add_row(row.iter().map(|cell| plain(cell)));
    }
    for (at, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if at < words {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt()
}

/// `1 row`, `2 rows`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Four significant digits.
pub fn number(value: f64) -> String {
    format!("{value:.3e}").parse::<f64>().unwrap_or(value).to_string()
}
