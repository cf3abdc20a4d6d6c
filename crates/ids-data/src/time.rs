//! The time of a row, where it is written in a way that has one reading.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// Above this, a count is of thousandths of a second or finer: as seconds it is the year 5138.
const MOST_SECONDS: f64 = 1e11;

/// What it takes for a table to have times, for messages.
pub const USABLE_TIMES: &str =
    "a time in every row, as seconds since 1970 or as a date that starts with its year";

/// Seconds since 1970, from such a count (or its thousandths, millionths or billionths) or from a
/// date that starts with its year. A date with no offset is taken as UTC.
///
/// `7/8/2017` gives `None`: it may be July or August.
pub fn parse_time(text: &[u8]) -> Option<f64> {
    let text = text.trim_ascii();
    if let Ok(count) = fast_float2::parse::<f64, _>(text) {
        let in_units = [1.0, 1e3, 1e6, 1e9].map(|unit| count / unit);
        return in_units.into_iter().find(|seconds| seconds.abs() < MOST_SECONDS);
    }
    let text = str::from_utf8(text).ok()?;
    let mut text = text.strip_suffix(" UTC").unwrap_or(text).replace('/', "-");
    // Databases put a space before the offset.
    if let Some(at) = text.rfind(' ').filter(|&at| text[at + 1..].starts_with(['+', '-', 'Z'])) {
        text.remove(at);
    }
    let as_utc = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    Some(text.parse::<Timestamp>().ok().or_else(as_utc)?.as_duration().as_secs_f64())
}

#[cfg(test)]
mod tests {
    use super::parse_time;

    #[test]
    fn each_spelling_gives_the_same_second() {
        // `date -ud '2011-08-10 09:46:53' +%s` gives 1312969613.
        for text in [
            "1312969613.5",
            "1312969613500",
            "1312969613500000000",
            "2011-08-10T09:46:53.5Z",
            "2011-08-10T11:46:53.500000+0200",
            "2011-08-10 04:46:53.500 -05:00",
            "2011-08-10 09:46:53.5 +0000 UTC",
            "2011-08-10 09:46:53.500000 UTC",
            " 2011/08/10 09:46:53.500000",
        ] {
            let gap = parse_time(text.as_bytes()).unwrap() - 1_312_969_613.5;
            assert!(gap.abs() < 1e-5, "{text}");
        }
        for text in ["7/8/2017 3:30", "09:46:53", "", "-", "nan", "inf"] {
            assert_eq!(parse_time(text.as_bytes()), None, "{text}");
        }
    }
}
