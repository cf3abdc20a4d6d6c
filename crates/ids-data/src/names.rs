//! When two spellings are the same column, category or label.

use unicode_normalization::UnicodeNormalization;

/// A column's name without case, padding or the marks that join its words.
pub(crate) fn column_key(name: &str) -> String {
    let joins = |c: char| c.is_whitespace() || matches!(c, '_' | '.' | '-' | '\'' | '\u{feff}');
    name.nfkc().filter(|&c| !joins(c)).flat_map(char::to_lowercase).collect()
}

/// Whether two names are spellings of one column.
pub fn same_column(left: &str, right: &str) -> bool {
    column_key(left) == column_key(right)
}

/// A category without case or padding. `6.0` and `6` are one code.
pub(crate) fn category_key(text: &str) -> String {
    tidy(text).to_lowercase()
}

/// A label as it is shown: without padding or a final dot, and with plain dashes.
pub(crate) fn label_name(text: &str) -> String {
    // CIC-IDS2017 has a Windows-1252 dash, which reads as the replacement character.
    let plain = text.replace(['\u{96}', '\u{2013}', '\u{2014}', '\u{fffd}'], "-");
    tidy(plain.trim_end().strip_suffix('.').unwrap_or(&plain))
}

/// What all spellings of one label share.
pub(crate) fn label_key(text: &str) -> String {
    label_name(text).to_lowercase()
}

fn tidy(text: &str) -> String {
    let text: String = text.nfkc().filter(|&c| c != '\0').collect();
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match text.split_once(['.', ',']) {
        Some((whole, zeros)) if whole.parse::<i64>().is_ok() && matches!(zeros, "0" | "00") => {
            whole.to_owned()
        }
        _ => text,
    }
}
