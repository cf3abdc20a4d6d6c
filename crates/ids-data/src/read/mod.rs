//! Reading: one thread cuts the inputs into chunks of whole rows, and all threads parse them.

mod columns;
mod companions;
mod digits;
mod formats;
mod input;
mod lines;
mod number;
mod object;
mod piece;
mod plan;
mod record;
mod sample;
mod source;
mod split;
mod unpack;

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

pub(crate) use self::columns::Columns;
use self::formats::Section;
pub use self::input::Input;
pub(crate) use self::number::{is_no_number, looks_numeric};
pub(crate) use self::piece::Piece;
use self::piece::PieceBuilder;
use self::plan::Plan;
use self::source::{Chunk, Event, Source};
use crate::{DataError, Problem, ReadOptions, Recipe, Schema, Table, settle};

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
    notes: Vec<String>,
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
        let detecting = matches!(purpose, Purpose::Detect(_));
        let own = match purpose {
            Purpose::Train(options) | Purpose::Inspect(options) => Schema::load(&options.schemas)?,
            Purpose::Evaluate(recipe) | Purpose::Detect(recipe) => {
                Vec::from_iter(recipe.schema.clone())
            }
        };
        let schemas = Schema::before_built_in(own.clone())?;
        let (mut source, mut notes) = (Source::start(inputs, schemas, detecting)?, Vec::new());
        let mut section = loop {
            match source.next() {
                Event::Section(section) => break *section,
                Event::Note(note) => notes.push(note),
                Event::Failure(failure) => return Err(failure),
                _ if inputs.is_empty() => return Err(DataError::NoInput),
                _ => return Err(DataError::NoData { input: inputs[0].name(), notes }),
            }
        };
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
        let plan = Plan::new(&section, &recipe, detecting).map_err(|p| section.at_header(p))?;
        Ok(Self {
            purpose,
            source,
            recipe,
            first: (section.format, section.columns.clone()),
            section,
            plan,
            rows: 0,
            notes,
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
        self.notes.iter().cloned().chain(lines).collect()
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

    /// The next rows that have arrived, all from one input. It waits only while there are none.
    pub fn next_batch(&mut self) -> Result<Option<Table>, DataError> {
        let mut pieces = Vec::new();
        while pieces.is_empty() {
            let Some(chunks) = self.next_chunks()? else { return Ok(None) };
            let parsed = parse(&chunks, &self.section, &self.plan);
            pieces = self.accept(chunks, parsed);
        }
        let identifiers = self.identifier_names();
        let mut table = Table::new(self.recipe.clone(), self.first.0.to_owned(), identifiers);
        table.extend(&self.section.file, pieces)?;
        Ok(Some(table))
    }

    fn next_chunks(&mut self) -> Result<Option<Vec<Chunk>>, DataError> {
        while !self.has_ended {
            match self.failure.take().map_or_else(|| self.source.next(), Event::Failure) {
                Event::Chunk(first) => return Ok(Some(self.source.batch(first))),
                Event::Section(section) => self.begin(*section)?,
                Event::Note(note) => self.notes.push(note),
                Event::End => {
                    self.has_ended = true;
                    self.end_file()?;
                }
                Event::Failure(failure) => {
                    self.has_ended = true;
                    return Err(failure);
                }
            }
        }
        Ok(None)
    }

    /// The rows of `chunks`, up to the first bad one.
    fn accept(&mut self, chunks: Vec<Chunk>, parsed: Vec<Parsed>) -> Vec<Piece> {
        chunks.into_iter().for_each(|chunk| self.source.recycle(chunk));
        let mut pieces = Vec::new();
        for (piece, failure) in parsed {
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

    fn begin(&mut self, section: Section) -> Result<(), DataError> {
        if section.file != self.section.file {
            self.end_file()?;
        }
        let detecting = matches!(self.purpose, Purpose::Detect(_));
        self.plan =
            Plan::new(&section, &self.recipe, detecting).map_err(|p| section.at_header(p))?;
        self.note_late(&section.columns.names);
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
        let failure = section.body.read(chunk.text(), &plan.columns, &mut builder).err();
        let located =
            |(offset, problem): (usize, Problem)| problem.at(&section.file, chunk.line_at(offset));
        (builder.finish(), failure.map(located))
    };
    chunks.par_iter().with_max_len(1).map(parse).collect()
}
