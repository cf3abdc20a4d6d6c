//! JSON lines: an object a line. The members of an inner object are columns too, as `flow.age`.

use std::collections::HashMap;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::{Body, Head, Located, Section, Sink, TextFormat, first_rows};
use crate::read::Columns;
use crate::read::lines::lines;
use crate::read::object::{Members, Value, scan};
use crate::read::record::Fields;
use crate::{Problem, limits};

pub(super) struct JsonLines {
    /// Names the kind of a line that is no row.
    pub pass_over: fn(&[u8]) -> Option<&'static str>,
}

pub(super) const FORMAT: TextFormat = TextFormat {
    recognise,
    example: [
        "",
        r#"{"bytes":10,"label":"normal"}
{"bytes":99,"label":"scan"}
"#,
    ],
};

fn recognise(head: &Head<'_>) -> Located<Option<Section>> {
    let mut first_lines = lines(head.text);
    let Some(first) = first_lines.next() else { return Ok(None) };
    let opens_object = |text: &[u8]| text.trim_ascii_start().starts_with(b"{");
    match first.text {
        [b'['] | [b'{'] => Err((first.start, Problem::JsonDocument)),
        [b'[', rest @ ..] if opens_object(rest) => Err((first.start, Problem::JsonDocument)),
        [b'{', ..] => {
            let mut section = JsonLines { pass_over: |_| None }.section("jsonl", &[], head)?;
            let has = |name| section.columns.find(name).is_some();
            if has("ts") && (has("id.orig_h") || has("_path")) {
                if section.columns.names.iter().any(|name| name == "conn_state") {
                    section = JsonLines { pass_over: other_zeek_log }.section("", &[], head)?;
                }
                (section.format, section.columns.is_log) = ("zeek-json", true);
            }
            Ok(Some(section))
        }
        _ if first_lines.next().is_some_and(|line| line.text.starts_with(b"{\"")) => {
            Err((first.start, Problem::Json { character: 1, expected: "an object" }))
        }
        _ => Ok(None),
    }
}

/// Zeek's JSON logs have no header to part them where they were joined.
fn other_zeek_log(line: &[u8]) -> Option<&'static str> {
    static STATE: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("\"conn_state\""));
    static SIZE: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("\"orig_pkts\""));
    let is_other = line.ends_with(b"}") && STATE.find(line).is_none() && SIZE.find(line).is_none();
    is_other.then_some("lines of Zeek's other logs")
}

impl JsonLines {
    /// Its columns are `known`, and whatever else the rows of the head have.
    pub fn section(
        self,
        format: &'static str,
        known: &[&str],
        head: &Head<'_>,
    ) -> Located<Section> {
        let mut columns = Columns::new(&[], 1);
        columns.is_keyed = true;
        known.iter().for_each(|name| _ = columns.add(name));
        let mut keys = Keys::default();
        let rows =
            lines(first_rows(head.text)).filter(|line| (self.pass_over)(line.text).is_none());
        for line in rows {
            let mut survey = Survey { keys: &mut keys, columns: &mut columns };
            match scan(line.text, &mut survey) {
                Err(problem @ Problem::TooManyColumns) => return Err((line.start, problem)),
                Err(problem) if line.start == 0 => return Err((0, problem)),
                // A bad row is reported when it is read in earnest.
                Err(_) | Ok(()) => {}
            }
        }
        Ok(Section::new(format, columns, 0, self))
    }
}

impl Body for JsonLines {
    fn read(&self, text: &[u8], columns: &Columns, sink: &mut dyn Sink) -> Located<()> {
        let mut row = Row { keys: Keys::default(), columns, fields: Fields::default(), sink };
        for line in lines(text) {
            if let Some(kind) = (self.pass_over)(line.text) {
                row.sink.pass_over(kind);
                continue;
            }
            row.fields.reset(columns.names.len(), line.text);
            let outcome =
                scan(line.text, &mut row).and_then(|()| row.sink.row(row.fields.record()));
            outcome.map_err(|problem| (line.start, problem))?;
        }
        Ok(())
    }

    fn is_sparse(&self) -> bool {
        true
    }
}

/// The column of each key as it is spelled. A log writes its keys in one order, so the key that
/// came next the last time is tried before the hash table.
#[derive(Default)]
struct Keys {
    places: HashMap<Box<[u8]>, usize, foldhash::fast::RandomState>,
    keys: Vec<Key>,
    last: usize,
}

struct Key {
    spelling: Box<[u8]>,
    column: Option<usize>,
    next: usize,
}

impl Keys {
    #[inline]
    fn column(&mut self, key: &[u8], find: impl FnOnce(&str) -> Option<usize>) -> Option<usize> {
        let guess = self.keys.get(self.last).map(|last| last.next);
        let place =
            guess.filter(|&guess| *self.keys[guess].spelling == *key).unwrap_or_else(|| {
                let place = self.places.get(key).copied().unwrap_or_else(|| {
                    let column = find(&String::from_utf8_lossy(key));
                    self.places.insert(key.into(), self.keys.len());
                    self.keys.push(Key { spelling: key.into(), column, next: 0 });
                    self.keys.len() - 1
                });
                self.keys[self.last].next = place;
                place
            });
        self.last = place;
        self.keys[place].column
    }
}

/// Gathers the columns.
struct Survey<'a> {
    keys: &'a mut Keys,
    columns: &'a mut Columns,
}

impl Members for Survey<'_> {
    fn member(&mut self, key: &[u8], _: Value) -> Result<(), Problem> {
        self.keys.column(key, |name| Some(self.columns.add(name)));
        if self.columns.names.len() > limits::COLUMNS {
            Err(Problem::TooManyColumns)
        } else {
            Ok(())
        }
    }
}

/// Gathers one row.
struct Row<'a> {
    keys: Keys,
    columns: &'a Columns,
    fields: Fields,
    sink: &'a mut dyn Sink,
}

impl Members for Row<'_> {
    #[inline]
    fn member(&mut self, key: &[u8], value: Value) -> Result<(), Problem> {
        let find = |name: &str| {
            let column = self.columns.find(name);
            column.is_none().then(|| self.sink.new_field(name));
            column
        };
        match (self.keys.column(key, find), value) {
            (Some(at), Value::Plain(part)) => self.fields.cut(at, part),
            (Some(at), Value::Built(text)) => self.fields.set(at, &text),
            (None, _) => {}
        }
        Ok(())
    }
}
