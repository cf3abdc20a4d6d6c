//! The values of one row of a log, each with the message for when it is wrong.

use std::net::IpAddr;

use ids_data::source::{Record, Section};
use ids_data::{Problem, parse_time};

use crate::{Micros, Protocol, SECOND, Word};

/// Over 300 years.
const LONGEST_SECONDS: f64 = 1e10;

pub(super) struct Row<'a> {
    pub record: Record<'a>,
    pub section: &'a Section,
}

impl Row<'_> {
    /// What `parse` makes of a value that must be there.
    #[inline(always)]
    pub fn required<T>(
        &self,
        at: usize,
        expected: &str,
        parse: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Result<T, Problem> {
        self.record.value(at).and_then(parse).ok_or_else(|| self.wrong(at, expected))
    }

    /// What `parse` makes of a value, if the log has its column and the row fills it.
    #[inline]
    pub fn optional<T>(
        &self,
        at: Option<usize>,
        expected: &str,
        parse: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Result<Option<T>, Problem> {
        let value = at.and_then(|at| Some((at, self.record.value(at)?)));
        value.map(|(at, value)| parse(value).ok_or_else(|| self.wrong(at, expected))).transpose()
    }

    #[inline(always)]
    pub fn has(&self, at: Option<usize>) -> bool {
        at.is_some_and(|at| self.record.value(at).is_some())
    }

    #[cold]
    fn wrong(&self, at: usize, expected: &str) -> Problem {
        let (column, value) = (self.section.names()[at].clone(), self.record.text(at).into_owned());
        Problem::BadValue { column, value, expected: expected.to_owned() }
    }

    pub fn time(&self, at: usize) -> Result<Micros, Problem> {
        let parse = |text: &[u8]| self.with_point(text, parse_time).map(micros);
        self.required(at, "a time, such as 1700000000.5 or 2023-11-14T22:13:20.5Z", parse)
    }

    /// Zeek writes a negative duration where its clock stepped back.
    pub fn duration(&self, at: Option<usize>) -> Result<Micros, Problem> {
        let seconds = |text: &[u8]| self.number(text).filter(|x| x.abs() < LONGEST_SECONDS);
        Ok(self.optional(at, "a number of seconds", seconds)?.map_or(0, micros).max(0))
    }

    #[inline(always)]
    pub fn count(&self, at: Option<usize>) -> Result<Option<u64>, Problem> {
        match at.and_then(|at| self.record.short_whole(at)) {
            Some(count) => Ok(Some(count.into())),
            None => self.optional(at, "a count", |text| self.whole(text)),
        }
    }

    /// A port, or ICMP's type or code. Protocols that have none leave it out.
    #[inline(always)]
    pub fn port(&self, at: Option<usize>) -> Result<u16, Problem> {
        if let Some(port) = at.and_then(|at| self.record.short_whole(at)?.try_into().ok()) {
            return Ok(port);
        }
        let port = self.optional(at, "a port", |text| self.whole(text)?.try_into().ok());
        Ok(port?.unwrap_or_default())
    }

    #[inline(always)]
    pub fn address(&self, at: usize) -> Result<IpAddr, Problem> {
        self.required(at, "an IP address", address)
    }

    pub fn protocol(&self, at: usize) -> Result<Protocol, Problem> {
        // Suricata names the others as its machine's /etc/protocols does, so any name may come.
        let parse = |text: &[u8]| Some(protocol(text).unwrap_or(OTHER_PROTOCOL));
        self.required(at, "a protocol", parse)
    }

    #[inline(always)]
    pub fn word(&self, at: Option<usize>) -> Word {
        let Some(at) = at else { return Word::default() };
        Word::of_bytes(self.record.value(at).unwrap_or_default())
    }

    /// A data frame writes a count as `3.0`.
    fn whole(&self, text: &[u8]) -> Option<u64> {
        if text.len() <= 19 && text.iter().all(u8::is_ascii_digit) {
            return Some(text.iter().fold(0, |sum, digit| 10 * sum + u64::from(digit - b'0')));
        }
        // `1.000` may be a thousand.
        let is_grouped = text.len() > 4 && matches!(text[text.len() - 4], b'.' | b',');
        let is_whole = |number: &f64| number.fract() == 0.0 && *number >= 0.0 && !is_grouped;
        self.number(text).filter(is_whole).map(|number| number as u64)
    }

    fn number(&self, text: &[u8]) -> Option<f64> {
        self.with_point(text, |text| fast_float2::parse(text).ok())
    }

    fn with_point(&self, text: &[u8], parse: impl Fn(&[u8]) -> Option<f64>) -> Option<f64> {
        if !self.section.has_decimal_commas() {
            return parse(text);
        }
        parse(&text.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect::<Vec<_>>())
    }
}

/// IANA's reserved number.
const OTHER_PROTOCOL: Protocol = Protocol(255);

pub(crate) fn micros(seconds: f64) -> Micros {
    // Without SSE4, `round` is a call.
    (seconds * SECOND as f64 + 0.5_f64.copysign(seconds)) as Micros
}

#[inline(always)]
pub(super) fn address(text: &[u8]) -> Option<IpAddr> {
    let any = || Some(str::from_utf8(text).ok()?.parse::<IpAddr>().ok()?.to_canonical());
    dotted(text).map(IpAddr::from).or_else(any)
}

/// An IPv4 address, several times as fast as the standard parser reads one.
#[inline(always)]
fn dotted(mut text: &[u8]) -> Option<[u8; 4]> {
    let (mut octets, digit) = ([0; 4], |byte: &u8| u32::from(byte - b'0'));
    for (at, octet) in octets.iter_mut().enumerate() {
        let (value, rest) = match text {
            [a @ b'1'..=b'2', b @ b'0'..=b'9', c @ b'0'..=b'9', rest @ ..] => {
                (100 * digit(a) + 10 * digit(b) + digit(c), rest)
            }
            [a @ b'1'..=b'9', b @ b'0'..=b'9', rest @ ..] => (10 * digit(a) + digit(b), rest),
            [a @ b'0'..=b'9', rest @ ..] => (digit(a), rest),
            _ => return None,
        };
        *octet = value.try_into().ok()?;
        text = if at < 3 { rest.strip_prefix(b".")? } else { rest };
    }
    text.is_empty().then_some(octets)
}

/// A protocol by its number, or by the name that Zeek or Suricata has for it.
pub(crate) fn protocol(text: &[u8]) -> Option<Protocol> {
    const NAMES: [(&str, u8); 9] = [
        ("tcp", 6),
        ("udp", 17),
        ("icmp", 1),
        ("ipv6-icmp", 58),
        ("icmp6", 58),
        ("igmp", 2),
        ("gre", 47),
        ("esp", 50),
        ("sctp", 132),
    ];
    let named = NAMES.iter().find(|(name, _)| text.eq_ignore_ascii_case(name.as_bytes()));
    named
        .map(|&(_, number)| number)
        .or_else(|| str::from_utf8(text).ok()?.parse().ok())
        .map(Protocol)
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    #[test]
    fn dotted_addresses_are_those_of_the_standard_parser() {
        let parts =
            ["", "0", "00", "01", "7", "42", "100", "255", "256", "300", "1000", "1.1", "a"];
        for nth in 0..parts.len().pow(4) {
            let text =
                [0, 1, 2, 3].map(|at| parts[nth / parts.len().pow(at) % parts.len()]).join(".");
            assert_eq!(super::dotted(text.as_bytes()).map(Ipv4Addr::from), text.parse().ok());
        }
    }
}
