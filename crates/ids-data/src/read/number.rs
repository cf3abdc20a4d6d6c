//! Numbers as exports write them.

/// What stands for no value, in any column.
const MISSING: [&str; 9] = ["", "-", "?", "na", "n/a", "nan", "null", "(empty)", "#n/a"];
/// What stands for no usable number.
const NO_NUMBER: [&str; 8] =
    ["inf", "-inf", "infinity", "-infinity", "none", "<na>", "#div/0!", "#num!"];

/// The mark that a file puts before a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DecimalMark {
    Point,
    Comma,
    /// The first rows held no fraction that tells, so `1,234` is refused.
    LikelyPoint,
    /// The same where a point may part thousands, so `1.234` is refused too.
    Unknown,
}

impl DecimalMark {
    /// An open choice is settled by the mark that most of `values` use, counting only those that
    /// can be read in one way.
    pub fn given<'a>(self, values: impl Iterator<Item = &'a str>) -> Self {
        let (mut points, mut commas) = (0, 0);
        for value in values.filter(|value| !may_be_grouped(value.as_bytes())) {
            points += usize::from(value.contains('.') && value.parse::<f32>().is_ok());
            commas += usize::from(value.contains(',') && with_comma(value.as_bytes()).is_some());
        }
        match (self, points + commas) {
            (Self::Point | Self::Comma, _) | (_, 0) => self,
            _ if commas > points => Self::Comma,
            _ => Self::Point,
        }
    }

    /// The mark that can be taken as a decimal one without a further look.
    pub fn certain(self) -> Option<u8> {
        match self {
            Self::Point | Self::LikelyPoint => Some(b'.'),
            Self::Comma => Some(b','),
            Self::Unknown => None,
        }
    }

    /// The number in `field`: NaN if it is missing or infinite, and `None` if it is something else.
    pub fn parse(self, field: &[u8]) -> Option<f32> {
        let field = field.trim_ascii();
        let is_open = matches!(self, Self::LikelyPoint | Self::Unknown);
        let number = match self {
            _ if matches!(field, [] | [b'-']) => Some(f32::NAN),
            Self::Comma => with_comma(field),
            Self::Unknown if may_be_grouped(field) => None,
            _ if is_open && field.contains(&b',') && !may_be_grouped(field) => with_comma(field),
            _ => fast_float2::parse(field).ok(),
        };
        number.map(usable).or_else(|| is_no_number(field).then_some(f32::NAN))
    }
}

/// An infinite number is missing. Adding zero turns -0 into 0, so that equal rows have equal bits.
#[inline]
pub(crate) fn usable(number: f32) -> f32 {
    if number.is_finite() { number + 0.0 } else { f32::NAN }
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
    let is_mark = |&at: &usize| matches!(field[at], b'.' | b',') && field[0] != b'0';
    mark.filter(is_mark).is_some_and(|at| (1..=3).contains(&at) && field.len() == at + 4)
}

#[inline]
fn is_any(markers: &[&str], field: &[u8]) -> bool {
    let field = field.trim_ascii();
    !field.first().is_some_and(u8::is_ascii_digit)
        && markers.iter().any(|marker| field.eq_ignore_ascii_case(marker.as_bytes()))
}

/// Whether a field that starts with each byte may be one of [`MISSING`].
const MAY_BE_MISSING: [bool; 256] = {
    let (mut table, mut at) = ([false; 256], 0);
    while at < MISSING.len() {
        if let [first, ..] = MISSING[at].as_bytes() {
            (table[*first as usize], table[first.to_ascii_uppercase() as usize]) = (true, true);
        }
        at += 1;
    }
    table
};

#[inline(always)]
pub(super) fn is_missing(field: &[u8]) -> bool {
    match *field {
        [] | [b'-'] => true,
        [first, ..] => {
            (first <= b' ' || MAY_BE_MISSING[usize::from(first)]) && is_any(&MISSING, field)
        }
    }
}

/// Whether `field` is a missing value in a column of numbers.
pub(crate) fn is_no_number(field: &[u8]) -> bool {
    is_missing(field) || is_any(&NO_NUMBER, field)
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
    if may_be_grouped(value.as_bytes()) {
        "; its mark may part thousands or decimals, so save the file with commas between fields, \
         decimal points and no thousands marks"
    } else if looks_numeric(value) {
        "; save numbers with one kind of decimal mark, and without units or thousands marks"
    } else if value.contains(char::is_numeric) {
        ""
    } else {
        "; if the column holds categories, train with --categorical"
    }
}
