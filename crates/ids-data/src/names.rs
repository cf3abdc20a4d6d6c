//! When two spellings are the same column, category or label.

use unicode_normalization::UnicodeNormalization;

use crate::Schema;
use crate::schema::has;

/// Keys of columns whose letters stand for flags, in which case matters.
const CASE_SENSITIVE: [&str; 3] = ["history", "connhistory", "flgs"];
/// Keys of columns that hold an IP protocol.
pub(crate) const PROTOCOLS: [&str; 6] =
    ["proto", "protocol", "ipproto", "l4proto", "pr", "protocolidentifier"];
const PROTOCOL_NUMBERS: [(&str, &str); 9] = [
    ("1", "icmp"),
    ("2", "igmp"),
    ("6", "tcp"),
    ("17", "udp"),
    ("47", "gre"),
    ("50", "esp"),
    ("58", "ipv6-icmp"),
    ("89", "ospf"),
    ("132", "sctp"),
];

/// Which values of a categorical column are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling {
    AnyCase,
    CaseSensitive,
    /// `6` is `tcp`.
    Protocol,
}

impl Spelling {
    pub fn of(column: &str, schema: Option<&Schema>) -> Self {
        let key = column_key(column);
        if CASE_SENSITIVE.contains(&&*key) || schema.is_some_and(|s| has(&s.case_sensitive, column))
        {
            Self::CaseSensitive
        } else if PROTOCOLS.contains(&&*key) {
            Self::Protocol
        } else {
            Self::AnyCase
        }
    }

    /// What all spellings of one value share.
    pub fn key(self, text: &str) -> String {
        let key = if self == Self::CaseSensitive { tidy(text) } else { category_key(text) };
        let named =
            PROTOCOL_NUMBERS.iter().find(|(number, _)| self == Self::Protocol && *number == key);
        named.map_or(key, |(_, name)| (*name).to_owned())
    }
}

/// A column's name without case, padding or the marks that join its words.
pub(crate) fn column_key(name: &str) -> String {
    let joins = |c: char| c.is_whitespace() || matches!(c, '_' | '.' | '-' | '\'' | '\u{feff}');
    if name.is_ascii() {
        return name.chars().filter(|&c| !joins(c)).map(|c| c.to_ascii_lowercase()).collect();
    }
    name.nfkc().filter(|&c| !joins(c)).flat_map(char::to_lowercase).collect()
}

/// Whether two names are spellings of one column.
pub fn same_column(left: &str, right: &str) -> bool {
    column_key(left) == column_key(right)
}

/// A category without case or padding. `6.0`, `0x06` and `6` are one code.
pub(crate) fn category_key(text: &str) -> String {
    tidy(text).to_lowercase()
}

/// A label as it is shown: without padding or a final dot, and with plain dashes.
pub(crate) fn label_name(text: &str) -> String {
    // CIC-IDS2017 has a Windows-1252 dash, which reads as the replacement character.
    // Copies that were saved again have that character in turn misread as three.
    let plain = text.replace("\u{ef}\u{bf}\u{bd}", "-");
    let plain = plain.replace(['\u{96}', '\u{2013}', '\u{2014}', '\u{fffd}'], "-");
    tidy(plain.trim_end().strip_suffix('.').unwrap_or(&plain))
}

/// What all spellings of one label share.
pub(crate) fn label_key(text: &str) -> String {
    label_name(text).to_lowercase()
}

fn tidy(text: &str) -> String {
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        let hex = text.strip_prefix("0x").and_then(|digits| u32::from_str_radix(digits, 16).ok());
        return hex.map_or_else(|| text.to_owned(), |code| code.to_string());
    }
    let text: String = text.nfkc().filter(|&c| c != '\0').collect();
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    // A dot after a word is punctuation, but in flags such as `S.` and `.AP.S.` it is not.
    let is_word = |word: &&str| word.len() > 1 && !word.contains('.');
    let text = text.strip_suffix('.').filter(is_word).unwrap_or(&text).to_owned();
    // NumPy writes `6.000000000000000000e+00`, and a spreadsheet may write `6,0`.
    let pointed = text.strip_suffix(",0").or(text.strip_suffix(",00")).unwrap_or(&text);
    let has_point = pointed.contains('.') || pointed.len() < text.len();
    match pointed.parse::<f64>() {
        Ok(code) if has_point && code.fract() == 0.0 && code.abs() < 1e15 => {
            (code as i64).to_string()
        }
        _ => text,
    }
}
