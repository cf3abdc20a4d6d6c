//! The contract between the reader and a file format, and the list of formats.
//!
//! A [`TextFormat`] has a function that recognises the head of an input, and a [`Body`] that hands
//! over each row's fields. Packing, threads, types, guards and messages are the reader's work.

mod arff;
#[cfg(test)]
mod conformance;
mod delimited;
mod json;
#[cfg(feature = "parquet")]
mod parquet;
mod suricata;
mod zeek;

use std::fs::File;
use std::io;
use std::sync::Arc;

use super::Columns;
use super::lines::{count_lines, whole_lines};
use super::number::DecimalMark;
use super::record::Record;
use super::sample::Sample;
use crate::{DataError, Problem, Schema, limits};

/// The first that knows a head reads it. Delimited text takes whatever is left.
const TEXT_FORMATS: &[TextFormat] = &[zeek::FORMAT, suricata::FORMAT, json::FORMAT, arff::FORMAT];

pub(super) const BINARY_FORMATS: &[BinaryFormat] = &[
    #[cfg(feature = "parquet")]
    BinaryFormat { name: "parquet", magic: *b"PAR1", open: parquet::open },
    #[cfg(not(feature = "parquet"))]
    BinaryFormat {
        name: "parquet",
        magic: *b"PAR1",
        open: |_| Err(io::Error::other("reading Parquet needs the `parquet` feature of ids-data")),
    },
];

/// The bytes that a file's format and column types are judged by.
pub(super) const HEAD_BYTES: usize = 1 << 20;

/// A problem, after the offset of the row or header line that has it.
pub(super) type Located<T> = Result<T, (usize, Problem)>;

struct TextFormat {
    /// Gives `None` for the head of another format.
    recognise: fn(&Head<'_>) -> Located<Option<Section>>,
    /// For the conformance tests: a header, and rows that are labelled `normal` and `scan`.
    #[cfg_attr(
        not(test),
        expect(dead_code, reason = "it lets a format be one file, tests and all")
    )]
    example: [&'static str; 2],
}

/// A format that stores typed columns.
pub(super) struct BinaryFormat {
    pub name: &'static str,
    pub magic: [u8; 4],
    pub open: fn(File) -> io::Result<Box<dyn Binary>>,
}

/// An open file of a [`BinaryFormat`].
pub(super) trait Binary {
    fn columns(&self) -> Columns;

    /// Adds a column after the others, with one value in every row.
    fn add_constant(&mut self, value: &str);

    /// Some more rows, or `None` after the last.
    fn next_batch(&mut self) -> io::Result<Option<Box<dyn Batch>>>;
}

/// Decoded rows of a [`Binary`].
pub(super) trait Batch: Send + Sync {
    fn rows(&self) -> usize;

    /// Hands each row to `sink`, and each bad one to `refuse`.
    fn read(&self, sink: &mut dyn Sink, refuse: &Refuse<'_>) -> Result<(), DataError>;
}

/// Takes a problem and its row's place in a [`Batch`]. An error ends the reading.
pub(super) type Refuse<'a> = dyn Fn(Problem, usize, &mut dyn Sink) -> Result<(), DataError> + 'a;

/// The body of a [`Binary`], whose chunks are batches and hold no text.
struct NoText;

impl Body for NoText {
    fn read(&self, _: &[u8], _: &Columns, _: &mut dyn Sink) -> Located<()> {
        Ok(())
    }
}

/// The start of an input.
struct Head<'a> {
    /// Whole lines.
    text: &'a [u8],
    schemas: &'a [Arc<Schema>],
}

/// A header and the rows under it: a whole file, or one of several logs that were joined.
pub struct Section {
    /// The name of its input.
    pub file: String,
    /// The name of its format.
    pub format: &'static str,
    pub(super) columns: Columns,
    pub(super) body: Arc<dyn Body>,
    /// Where the rows start.
    pub(super) body_start: usize,
    pub(super) decimal_mark: DecimalMark,
    /// The head went on past the header.
    pub(super) is_ready: bool,
    /// It was judged by the first rows of a live pipe, and not by a whole head.
    pub(super) is_glimpse: bool,
    pub(super) is_live: bool,
    pub(super) skips_bad_lines: bool,
}

impl Section {
    fn new(
        format: &'static str,
        columns: Columns,
        body_start: usize,
        body: impl Body + 'static,
    ) -> Self {
        let (file, body, decimal_mark) = (String::new(), Arc::new(body), DecimalMark::Point);
        Self {
            file,
            format,
            columns,
            body,
            body_start,
            decimal_mark,
            is_ready: false,
            is_glimpse: false,
            is_live: false,
            skips_bad_lines: false,
        }
    }
}

/// How the rows of one section are written. Many threads use it at once, each on a chunk.
pub(super) trait Body: Send + Sync {
    /// Hands each row of `text` to `sink`, with a field for each of `columns`.
    fn read(&self, text: &[u8], columns: &Columns, sink: &mut dyn Sink) -> Located<()>;

    /// The length of the whole rows that `text` starts with.
    fn whole_rows(&self, text: &[u8]) -> usize {
        whole_lines(text)
    }

    /// Where in `text` the header of a further section starts.
    fn next_header(&self, _text: &[u8]) -> Option<usize> {
        None
    }

    /// Whether a row may leave columns out.
    fn is_sparse(&self) -> bool {
        false
    }
}

/// What takes the rows.
pub trait Sink {
    /// Takes one row, or says what is wrong with it.
    fn row(&mut self, record: Record<'_>) -> Result<(), Problem>;

    /// The columns that it takes as numbers from a format that stores them so.
    fn number_columns(&self) -> &[Option<usize>] {
        &[]
    }

    /// Whether such a format must write this column out as text, even if it holds numbers.
    fn needs_text(&self, _column: usize) -> bool {
        true
    }

    /// Takes one row of such a format, with a number for each of [`Sink::number_columns`]. Where
    /// that is NaN, the field has whatever the cell holds.
    fn row_with_numbers(&mut self, _numbers: &[f32], record: Record<'_>) -> Result<(), Problem> {
        self.row(record)
    }

    /// In detection, a line that was no good row, and after which reading goes on.
    fn bad_line(&mut self, _error: DataError) {}

    /// Counts a line that is no row, by a plural such as "totals rows".
    fn pass_over(&mut self, _kind: &'static str) {}

    /// A row has a field that is not among the columns.
    fn new_field(&mut self, _name: &str) {}
}

/// Works out the format, the columns and the schema of the input that starts with `pending`. An
/// error comes with its line.
pub(super) fn recognise(
    pending: &[u8],
    is_whole: bool,
    schemas: &[Arc<Schema>],
) -> Result<Section, (usize, Problem)> {
    if pending.iter().take(256).filter(|&&byte| byte < b'\t').count() > 8 {
        return Err((1, Problem::NotText));
    }
    let text = if is_whole { pending } else { &pending[..whole_lines(pending)] };
    let head = Head { text, schemas };
    let known = TEXT_FORMATS.iter().find_map(|format| (format.recognise)(&head).transpose());
    let mut section = known.unwrap_or_else(|| delimited::recognise(&head)).map_err(|error| {
        let is_cut = pending.len() - text.len() > limits::ROW_BYTES / 2;
        let (offset, problem) = if is_cut { (text.len(), Problem::LongRow) } else { error };
        (1 + count_lines(&text[..offset]), problem)
    })?;
    let columns = &mut section.columns;
    identify(columns, schemas).map_err(|problem| (columns.line, problem))?;

    let body = first_rows(&text[section.body_start..]);
    let body = &body[..section.body.next_header(body).unwrap_or(body.len())];
    let mut sample = Sample::new(columns.names.len(), count_lines(body));
    // A bad row ends the sample. It is reported when it is read in earnest.
    let is_broken = section.body.read(body, columns, &mut sample).is_err();
    section.is_ready |= is_broken || sample.rows() > 0;
    let values = (0..columns.names.len()).flat_map(|at| sample.values(at));
    section.decimal_mark = section.decimal_mark.given(values);
    columns.sample = sample.into();
    Ok(section)
}

/// As [`recognise`], for a [`Binary`] that has these `columns` and starts with the rows of `head`.
pub(super) fn recognise_binary(
    format: &'static str,
    mut columns: Columns,
    head: &[Box<dyn Batch>],
    schemas: &[Arc<Schema>],
) -> Result<Section, Problem> {
    identify(&mut columns, schemas)?;
    let mut sample = Sample::new(columns.names.len(), head.iter().map(|batch| batch.rows()).sum());
    // A bad row ends the sample. It is reported when it is read in earnest.
    let _ = head.iter().try_for_each(|batch| {
        batch.read(&mut sample, &|problem, row, _| Err(problem.at(format, row)))
    });
    columns.sample = sample.into();
    Ok(Section::new(format, columns, 0, NoText))
}

/// Takes `columns` for those of the first schema that fits.
fn identify(columns: &mut Columns, schemas: &[Arc<Schema>]) -> Result<(), Problem> {
    if columns.names.len() > limits::COLUMNS {
        return Err(Problem::TooManyColumns);
    }
    if let Some(schema) = schemas.iter().find(|schema| schema.matches(columns)) {
        columns.adopt(schema);
    }
    Ok(())
}

/// The same rows whether they came from a file, a pipe or an archive.
fn first_rows(body: &[u8]) -> &[u8] {
    const BYTES: usize = HEAD_BYTES / 2;
    match body.get(..BYTES).map(whole_lines) {
        None | Some(0) => body,
        Some(length) => &body[..length],
    }
}
