//! Weka's ARFF, with dense or sparse rows.

use super::{Body, Head, Located, Section, Sink, TextFormat};
use crate::read::Columns;
use crate::read::lines::{count_lines, lines};
use crate::read::record::Fields;
use crate::{Problem, limits};

struct Arff {
    /// What a sparse row means by leaving a column out: zero, or its first nominal value.
    defaults: Vec<Vec<u8>>,
}

pub(super) const FORMAT: TextFormat = TextFormat {
    recognise,
    example: [
        "@relation r\n@attribute bytes real\n@attribute label {normal,scan}\n@data\n",
        "10,normal\n99,scan\n",
    ],
};

fn recognise(head: &Head<'_>) -> Located<Option<Section>> {
    let mut header = lines(head.text).filter(|line| !line.text.starts_with(b"%"));
    let first = match header.next() {
        Some(first) if after(first.text, "@relation").is_some() => first,
        None if head.text.contains(&b'%') => return Err((0, Problem::UnfinishedHeader("@data"))),
        _ => return Ok(None),
    };
    let (mut names, mut nominal, mut defaults) = (Vec::new(), Vec::new(), Vec::new());
    for line in header {
        let at = |problem| (line.start, problem);
        if after(line.text, "@data").is_some() {
            let mut columns = Columns::new(&names, 1 + count_lines(&head.text[..first.start]));
            columns.nominal = nominal;
            return Ok(Some(Section::new("arff", columns, line.end, Arff { defaults })));
        }
        let mut rest = after(line.text, "@attribute").ok_or(at(expected("@attribute or @data")))?;
        let mut word = Vec::new();
        take_word(&mut rest, b" \t{", &mut word).map_err(at)?;
        names.push(String::from_utf8_lossy(word.trim_ascii()).into_owned());
        if names.len() > limits::COLUMNS {
            return Err(at(Problem::TooManyColumns));
        }
        let values = nominal_values(rest).map_err(at)?;
        // A flag is the same number that it is in a CSV file.
        if values.iter().any(|value| !matches!(value[..], [b'0' | b'1'])) {
            nominal.push(defaults.len());
        }
        defaults.push(values.into_iter().next().unwrap_or(b"0".into()));
    }
    Err((first.start, Problem::UnfinishedHeader("@data")))
}

impl Body for Arff {
    fn read(&self, text: &[u8], columns: &Columns, sink: &mut dyn Sink) -> Located<()> {
        let (mut fields, mut word) = (Fields::default(), Vec::new());
        for line in lines(text).filter(|line| !line.text.starts_with(b"%")) {
            let outcome = match line.text.strip_prefix(b"{") {
                Some(pairs) => self.sparse_row(pairs, &mut fields, &mut word),
                None => dense_row(line.text, &mut fields, &mut word),
            };
            let record = fields.record();
            let outcome = outcome.and_then(|()| record.check_width(&columns.names));
            outcome.and_then(|()| sink.row(record)).map_err(|problem| (line.start, problem))?;
        }
        Ok(())
    }

    fn next_header(&self, text: &[u8]) -> Option<usize> {
        memchr::memchr(b'@', text)?;
        lines(text).find(|line| after(line.text, "@relation").is_some()).map(|line| line.start)
    }

    fn is_sparse(&self) -> bool {
        true
    }
}

impl Arff {
    fn sparse_row(
        &self,
        pairs: &[u8],
        fields: &mut Fields,
        word: &mut Vec<u8>,
    ) -> Result<(), Problem> {
        let mut rest = pairs.strip_suffix(b"}").ok_or(expected("a closing brace"))?.trim_ascii();
        fields.reset(0, b"");
        self.defaults.iter().for_each(|value| fields.push(value));
        while !rest.is_empty() {
            take_word(&mut rest, b" \t", word)?;
            let column = String::from_utf8_lossy(word).parse().ok();
            let column = column.filter(|&column| column < self.defaults.len());
            take_word(&mut rest, b",", word)?;
            fields.set(column.ok_or(expected("the number of an attribute"))?, word);
            rest = after_comma(rest)?.unwrap_or_default();
        }
        Ok(())
    }
}

fn dense_row(mut rest: &[u8], fields: &mut Fields, word: &mut Vec<u8>) -> Result<(), Problem> {
    fields.reset(0, b"");
    loop {
        take_word(&mut rest, b",\t", word)?;
        fields.push(word);
        let Some(next) = after_comma(rest)? else { return Ok(()) };
        rest = next;
    }
}

/// The values in braces, or none for another type.
fn nominal_values(kind: &[u8]) -> Result<Vec<Vec<u8>>, Problem> {
    let (mut values, mut next) = (Vec::new(), kind.trim_ascii_start().strip_prefix(b"{"));
    while let Some(mut rest) = next {
        let mut value = Vec::new();
        take_word(&mut rest, b",}", &mut value)?;
        values.push(value);
        next = rest.trim_ascii_start().strip_prefix(b",");
    }
    Ok(values)
}

/// Moves the next word, which is in quotes or runs up to one of `ends`, from `rest` to `word`.
fn take_word(rest: &mut &[u8], ends: &[u8], word: &mut Vec<u8>) -> Result<(), Problem> {
    let text = rest.trim_ascii_start();
    word.clear();
    let [quote @ (b'\'' | b'"'), quoted @ ..] = text else {
        let length = text.iter().take_while(|byte| ends.iter().all(|end| end != *byte)).count();
        word.extend_from_slice(text[..length].trim_ascii_end());
        *rest = &text[length..];
        return Ok(());
    };
    let mut bytes = quoted.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => word.extend(bytes.next().map(|&byte| match byte {
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                other => other,
            })),
            _ if byte == quote => {
                *rest = bytes.as_slice();
                return Ok(());
            }
            _ => word.push(*byte),
        }
    }
    Err(expected("a closing quote"))
}

/// What follows the separator that `rest` starts with, or `None` at the end of the row.
fn after_comma(rest: &[u8]) -> Result<Option<&[u8]>, Problem> {
    match (rest.trim_ascii_start(), rest) {
        ([] | [b'%', ..], _) => Ok(None),
        ([b',', next @ ..], _) | (_, [b'\t', next @ ..]) => Ok(Some(next)),
        _ => Err(expected("a comma")),
    }
}

fn after<'a>(line: &'a [u8], keyword: &str) -> Option<&'a [u8]> {
    let (start, rest) = line.split_at_checked(keyword.len())?;
    start.eq_ignore_ascii_case(keyword.as_bytes()).then_some(rest)
}

fn expected(expected: &'static str) -> Problem {
    Problem::Syntax { format: "ARFF", expected }
}
