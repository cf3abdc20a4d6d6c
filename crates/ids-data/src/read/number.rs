//! Numbers as exports write them.

const MISSING: [&str; 11] =
    ["", "-", "?", "na", "n/a", "nan", "null", "inf", "-inf", "infinity", "-infinity"];

/// Digits that an `f32` holds exactly, and the powers of ten that go with them.
const EXACT_DIGITS: usize = 7;
const TENS: [f32; EXACT_DIGITS] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6];

/// The mark that a file puts before a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DecimalMark {
    Point,
    Comma,
    /// The first rows held no fraction that tells.
    Unknown,
}

impl DecimalMark {
    /// The mark that most of `values` use, counting only those that can be read in one way.
    pub fn of<'a>(values: impl Iterator<Item = &'a String>) -> Self {
        let (mut points, mut commas) = (0, 0);
        for value in values.filter(|value| !may_be_grouped(value.as_bytes())) {
            points += usize::from(value.contains('.') && value.parse::<f32>().is_ok());
            commas += usize::from(value.contains(',') && with_comma(value.as_bytes()).is_some());
        }
        match (points, commas) {
            (0, 0) => Self::Unknown,
            _ if commas > points => Self::Comma,
            _ => Self::Point,
        }
    }

    /// The number in `field`: NaN if it is missing or infinite, and `None` if it is something else.
    #[inline]
    pub fn parse(self, field: &[u8]) -> Option<f32> {
        let mark = if self == Self::Comma { b',' } else { b'.' };
        short_decimal(field, mark).or_else(|| self.parse_any(field.trim_ascii()))
    }

    fn parse_any(self, field: &[u8]) -> Option<f32> {
        let number = match self {
            Self::Comma => with_comma(field),
            Self::Unknown if field.contains(&b',') && !may_be_grouped(field) => with_comma(field),
            _ => fast_float2::parse(field).ok(),
        };
        match number {
            // Adding zero turns -0 into 0, so that equal rows have equal bits.
            Some(number) => Some(if number.is_finite() { number + 0.0 } else { f32::NAN }),
            None => is_missing(field).then_some(f32::NAN),
        }
    }
}

/// Most cells are a few digits. One exact division gives those the same value as a full parser.
#[inline]
fn short_decimal(field: &[u8], mark: u8) -> Option<f32> {
    if field.is_empty() || field.len() > EXACT_DIGITS {
        return None;
    }
    let (mut digits, mut decimals) = (0, 0);
    for (at, &byte) in field.iter().enumerate() {
        if byte.is_ascii_digit() {
            digits = digits * 10 + i32::from(byte - b'0');
        } else if byte == mark && decimals == 0 && at + 1 < field.len() {
            decimals = field.len() - 1 - at;
        } else {
            return None;
        }
    }
    Some(digits as f32 / TENS[decimals])
}

fn with_comma(field: &[u8]) -> Option<f32> {
    if field.contains(&b'.') {
        return None;
    }
    let pointed: Vec<u8> =
        field.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect();
    fast_float2::parse(pointed).ok()
}

/// Whether the one mark in `field` could be a thousands mark, as in `1,234`.
fn may_be_grouped(field: &[u8]) -> bool {
    let field = field.strip_prefix(b"-").unwrap_or(field);
    let mark = field.iter().position(|byte| !byte.is_ascii_digit());
    mark.is_some_and(|at| (1..=3).contains(&at) && field.len() == at + 4 && field[0] != b'0')
}

pub(super) fn is_missing(field: &[u8]) -> bool {
    MISSING.iter().any(|marker| field.trim_ascii().eq_ignore_ascii_case(marker.as_bytes()))
}

/// Whether `value` is meant as a number, though perhaps with a unit or with thousands marks. A
/// column of such values must be read as numbers or refused, and never taken for categories.
pub(crate) fn looks_numeric(value: &str) -> bool {
    let number = match value.rsplit_once(' ') {
        Some((number, unit)) if unit.len() <= 5 && unit.starts_with(char::is_alphabetic) => number,
        _ => value,
    };
    let signs = ['-', '+', '\u{2212}', '(', ')', '%', '$'];
    let digits = number.trim_matches(signs);
    let is_grouped = digits.starts_with(char::is_numeric)
        && digits.chars().all(|c| c.is_numeric() || c.is_whitespace() || ".,'".contains(c));
    is_grouped
        || (value.contains(char::is_numeric)
            && with_comma(value.replace('.', ",").as_bytes()).is_some())
}

/// How to mend `value`, which is not a number.
pub(super) fn hint(value: &str) -> &'static str {
    if looks_numeric(value) {
        "; save numbers with one kind of decimal mark, and without units or thousands marks"
    } else if value.contains(char::is_numeric) {
        ""
    } else {
        "; if the column holds categories, train with --categorical"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_path_agrees_with_the_standard_parser() {
        let mut random = ids_core::Seed(0).stream("decimals");
        for _ in 0..200_000 {
            let field: String =
                (0..random.below(9)).map(|_| b"0123456789."[random.below(11)] as char).collect();
            let expected = field.parse::<f32>().ok().or(field.is_empty().then_some(f32::NAN));
            let parsed = DecimalMark::Point.parse(field.as_bytes());
            assert_eq!(parsed.map(f32::to_bits), expected.map(f32::to_bits), "{field}");
        }
    }
}
