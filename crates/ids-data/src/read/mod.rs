//! Reading: one thread cuts the inputs into chunks of whole rows, and all threads parse them.

mod columns;
mod companions;
mod cutter;
mod digits;
mod formats;
mod frame;
mod input;
mod lines;
mod number;
mod object;
mod partitions;
mod piece;
mod plan;
mod record;
mod sample;
mod section;
mod source;
mod split;
mod unpack;

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

pub(crate) use self::columns::Columns;
pub use self::formats::{Section, Sink};
pub use self::frame::{Column, Frame};
pub use self::input::Input;
pub(crate) use self::number::{is_no_number, looks_numeric, usable};
pub(crate) use self::piece::Piece;
use self::piece::PieceBuilder;
use self::plan::Plan;
pub use self::record::Record;
pub use self::source::{Chunk, Event, Setup, Source};
use crate::{DataError, Problem, ReadOptions, Recipe, Table, settle};

/// The most late columns that are listed.
const LATE_COLUMNS: usize = 100;

/// What the rows are read for.
#[derive(Clone, Copy, Debug)]
pub enum Purpose<'a> {
    /// The columns are worked out from the first input, which must have labels.
    Train(&'a ReadOptions),
    /// As for training, but labels may be absent.
    Inspect(&'a ReadOptions),
    /// These features, and labels.
    Evaluate(&'a Recipe),
    /// These features, and the columns that identify a connection. Labels are not read.
    Detect(&'a Recipe),
}

/// A line that detection could not read, and went on after.
#[derive(Debug)]
pub struct BadLine {
    /// How many good rows of its batch came before it.
    pub rows_before: usize,
    /// Its place, and what is wrong with it.
    pub error: DataError,
}

/// A stream of rows from several inputs, one after another.
pub struct Reader<'a> {
    purpose: Purpose<'a>,
    source: Source,
    recipe: Recipe,
    /// The format and the columns of the first input.
    first: (&'static str, Columns),
    section: Section,
    plan: Plan,
    /// The rows of the file that is being read.
    rows: usize,
    bad_lines: Vec<BadLine>,
    passed_over: BTreeMap<&'static str, usize>,
    /// Columns that the head of the first input did not have.
    late_columns: BTreeSet<String>,
    /// An error that waits until the rows before it have been handed over.
    failure: Option<DataError>,
    has_ended: bool,
}

impl<'a> Reader<'a> {
    /// Opens the first input, and checks its columns.
    pub fn new(inputs: &[Input], purpose: Purpose<'a>) -> Result<Self, DataError> {
        let mut source = Source::start(inputs, purpose, Setup::default())?;
        match source.first()? {
            Event::Section(first) => Self::resume(source, *first, purpose),
            _ => Err(DataError::Stopped),
        }
    }

    /// The same for a `source` whose first `section` has been taken already.
    pub fn resume(
        source: Source,
        mut section: Section,
        purpose: Purpose<'a>,
    ) -> Result<Self, DataError> {
        let (detecting, own) = (matches!(purpose, Purpose::Detect(_)), &source.own_schemas);
        let recipe = match purpose {
            Purpose::Train(options) | Purpose::Inspect(options) => {
                let fits =
                    own.iter().any(|schema| section.columns.schema.as_deref() == Some(schema));
                if fits || own.is_empty() {
                    Recipe::infer(&mut section.columns, options)
                } else {
                    Err(Problem::OtherSchema)
                }
            }
            Purpose::Evaluate(recipe) => Ok(recipe.clone()),
            Purpose::Detect(recipe) => Ok(Recipe { label: None, ..recipe.clone() }),
        };
        let recipe = recipe.map_err(|problem| section.at_header(problem))?;
        if recipe.label.is_none() && matches!(purpose, Purpose::Train(_) | Purpose::Evaluate(_)) {
            let columns = section.columns.names.clone();
            return Err(section.at_header(Problem::NoLabelColumn { columns }));
        }
        let first = (section.format, section.columns.clone());
        let plan = Plan::new(&mut section, &recipe, detecting).map_err(|p| section.at_header(p))?;
        Ok(Self {
            purpose,
            source,
            recipe,
            first,
            section,
            plan,
            rows: 0,
            bad_lines: Vec::new(),
            passed_over: BTreeMap::new(),
            late_columns: BTreeSet::new(),
            failure: None,
            has_ended: false,
        })
    }

    /// The identifying columns of the input that is being read.
    pub fn identifier_names(&self) -> Vec<String> {
        self.plan.identifier_names()
    }

    /// The files and lines that have been passed over so far, as sentences for the user.
    pub fn notes(&self) -> Vec<String> {
        let lines =
            self.passed_over.iter().map(|(kind, count)| format!("passed over {kind}: {count}"));
        self.source.notes().iter().cloned().chain(lines).collect()
    }

    /// All the remaining rows.
    pub fn read_all(mut self) -> Result<Table, DataError> {
        let mut table = Table::new(self.recipe.clone(), self.first.0.to_owned(), Vec::new());
        let (mut file, mut pieces) = (String::new(), Vec::new());
        while let Some(chunks) = self.next_chunks()? {
            // One thread adds the last batch to the table while the others start on this one.
            let (section, plan) = (&self.section, &self.plan);
            let (added, parsed) =
                rayon::join(|| table.extend(&file, pieces), || parse(&chunks, section, plan));
            added?;
            (file, pieces) = (self.section.file.clone(), self.accept(chunks, parsed));
        }
        table.extend(&file, pieces)?;
        if let Purpose::Train(options) | Purpose::Inspect(options) = self.purpose {
            table = settle::settle(table, options, &self.late_columns)?;
        }
        Ok(table.with_notes(self.notes()))
    }

    /// The next rows that have arrived, all from one input, and in detection the bad lines among
    /// them. It waits only while there is neither.
    pub fn next_batch(&mut self) -> Result<Option<(Table, Vec<BadLine>)>, DataError> {
        let mut pieces = Vec::new();
        while pieces.is_empty() && self.bad_lines.is_empty() {
            let Some(chunks) = self.next_chunks()? else { return Ok(None) };
            let parsed = parse(&chunks, &self.section, &self.plan);
            pieces = self.accept(chunks, parsed);
        }
        let identifiers = self.identifier_names();
        let mut table = Table::new(self.recipe.clone(), self.first.0.to_owned(), identifiers);
        table.extend(&self.section.file, pieces)?;
        Ok(Some((table, std::mem::take(&mut self.bad_lines))))
    }

    fn next_chunks(&mut self) -> Result<Option<Vec<Chunk>>, DataError> {
        while !self.has_ended {
            let event = self.failure.take().map_or_else(|| self.source.next_event(), Err);
            match event.inspect_err(|_| self.has_ended = true)? {
                Event::Chunk(first) => return Ok(Some(self.source.batch(first))),
                Event::Section(section) => self.begin(*section)?,
                Event::BadLine(error) => {
                    self.bad_lines.push(BadLine { rows_before: 0, error });
                    return Ok(Some(Vec::new()));
                }
                Event::Raw { file, .. } => {
                    let reason = format!(
                        "this is a capture and {} is a table, and the two cannot be read as one",
                        self.section.file
                    );
                    return Err(DataError::Unfit { file, reason });
                }
                Event::RawEnd | Event::Quiet(_) => {}
                Event::End => {
                    self.has_ended = true;
                    self.end_file()?;
                }
            }
        }
        Ok(None)
    }

    /// The rows of `chunks`, up to the first bad one.
    fn accept(&mut self, chunks: Vec<Chunk>, parsed: Vec<Parsed>) -> Vec<Piece> {
        chunks.into_iter().for_each(|chunk| self.source.recycle(chunk));
        let (mut pieces, rows_at_first) = (Vec::new(), self.rows);
        for (mut piece, failure) in parsed {
            piece.bad_lines.iter_mut().for_each(|bad| bad.rows_before += self.rows - rows_at_first);
            self.bad_lines.append(&mut piece.bad_lines);
            self.rows += piece.cells.rows;
            self.note_late(&piece.new_fields);
            for (kind, count) in &piece.passed_over {
                *self.passed_over.entry(kind).or_default() += count;
            }
            pieces.extend((piece.cells.rows > 0).then_some(piece));
            self.failure = failure;
            if self.failure.is_some() {
                break;
            }
        }
        pieces
    }

    fn begin(&mut self, mut section: Section) -> Result<(), DataError> {
        if section.file != self.section.file {
            self.end_file()?;
        }
        let detecting = matches!(self.purpose, Purpose::Detect(_));
        self.note_late(&section.columns.names);
        self.plan =
            Plan::new(&mut section, &self.recipe, detecting).map_err(|p| section.at_header(p))?;
        self.section = section;
        Ok(())
    }

    /// A log may be quiet, but other labelled data with no rows is a failed export.
    fn end_file(&mut self) -> Result<(), DataError> {
        let may_be_quiet = self.section.columns.is_log && !self.has_ended;
        if self.rows == 0 && !may_be_quiet && !matches!(self.purpose, Purpose::Detect(_)) {
            return Err(self.section.at_header(Problem::NoRows));
        }
        if !self.section.columns.is_log {
            self.rows = 0;
        }
        Ok(())
    }

    fn note_late(&mut self, names: &[String]) {
        let late = names.iter().filter(|name| self.first.1.find(name).is_none());
        let room = LATE_COLUMNS.saturating_sub(self.late_columns.len());
        self.late_columns.extend(late.take(room).cloned());
    }
}

/// The rows of a chunk, and what was wrong with the one after them.
type Parsed = (Piece, Option<DataError>);

fn parse(chunks: &[Chunk], section: &Section, plan: &Plan) -> Vec<Parsed> {
    let parse = |chunk: &Chunk| {
        let mut builder = PieceBuilder::new(plan, chunk.lines);
        let failure = section.read(chunk, &mut builder).err();
        (builder.finish(), failure)
    };
    chunks.par_iter().with_max_len(1).map(parse).collect()
}
