//! Zeek's tab-separated logs. Its JSON logs are JSON lines.

use memchr::memchr_iter;

use super::{Body, Head, Located, Section, Sink, TextFormat};
use crate::Problem;
use crate::read::Columns;
use crate::read::lines::{count_lines, lines, without_bom};
use crate::read::record::{Fields, Record};
use crate::read::split::Splitter;

const SEPARATOR: &[u8] = b"#separator ";
const FIELDS: &[u8] = b"#fields";

struct Zeek {
    separator: u8,
}

pub(super) const FORMAT: TextFormat = TextFormat {
    recognise,
    example: ["#separator \\x09\n#fields\tbytes\tlabel\n", "10\tnormal\n99\tscan\n"],
};

fn recognise(head: &Head<'_>) -> Located<Option<Section>> {
    let mut is_zeek = false;
    for line in lines(head.text) {
        if !line.text.starts_with(b"#") {
            return match is_zeek {
                true => Err((line.start, Problem::NoZeekFields)),
                false if is_row(line.text) => Err((line.start, Problem::HeaderlessZeek)),
                false => Ok(None),
            };
        }
        is_zeek |= line.text.starts_with(SEPARATOR);
        let Some([separator, names @ ..]) = line.text.strip_prefix(FIELDS) else { continue };
        // IoT-23 parts its labels from Zeek's own fields by spaces.
        let names = names.split(|byte| byte == separator || *byte == b' ');
        let names: Vec<String> = names
            .filter(|name| !name.is_empty())
            .take(crate::limits::COLUMNS + 1)
            .map(|name| String::from_utf8_lossy(name).into())
            .collect();
        let mut columns = Columns::new(&names, 1 + count_lines(&head.text[..line.start]));
        columns.is_log = true;
        return Ok(Some(Section::new("zeek", columns, line.end, Zeek { separator: *separator })));
    }
    if is_zeek { Err((0, Problem::UnfinishedHeader("#fields"))) } else { Ok(None) }
}

/// Whether `line` starts as Zeek's rows do: a time, a uid, and two addresses with their ports.
fn is_row(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(line);
    let fields: Vec<&str> = line.splitn(7, '\t').collect();
    let is_end = |at: usize| {
        fields[at].parse::<std::net::IpAddr>().is_ok() && fields[at + 1].parse::<u16>().is_ok()
    };
    fields.len() == 7 && is_end(2) && is_end(4)
}

impl Body for Zeek {
    fn read(&self, text: &[u8], columns: &Columns, sink: &mut dyn Sink) -> Located<()> {
        let mut splitter = Splitter::without_quotes(text, self.separator);
        let (mut spaced, width) = (Fields::default(), columns.names.len());
        loop {
            let offset = splitter.offset();
            let at = |problem| (offset, problem);
            let Some(mut record) = splitter.next_record().map_err(at)? else { return Ok(()) };
            if without_bom(record.field(0)).starts_with(b"#") || record.is_blank() {
                continue;
            }
            if record.len() < width {
                part_at_spaces(record, &mut spaced);
                record = spaced.record();
            }
            record.check_width(&columns.names).and_then(|()| sink.row(record)).map_err(at)?;
        }
    }

    fn next_header(&self, text: &[u8]) -> Option<usize> {
        memchr_iter(b'#', text).find(|&at| {
            let starts_line = at == 0 || matches!(text[at - 1], b'\n' | b'\r');
            // A log without a final line end runs into the next one's first line.
            text[at..].starts_with(br"#separator \x")
                || starts_line && text[at..].starts_with(FIELDS)
        })
    }
}

/// Copies `record`, with its last field cut at each run of two or more spaces.
fn part_at_spaces(record: Record<'_>, parted: &mut Fields) {
    parted.reset(0, b"");
    (0..record.len() - 1).for_each(|at| parted.push(record.field(at)));
    let mut last = record.field(record.len() - 1).trim_ascii();
    while let Some(gap) = last.windows(2).position(|pair| pair == b"  ") {
        parted.push(&last[..gap]);
        last = last[gap..].trim_ascii_start();
    }
    parted.push(last);
}
