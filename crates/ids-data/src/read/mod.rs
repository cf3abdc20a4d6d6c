//! Reading: one thread cuts each input into chunks of whole rows, and all threads parse them.

mod chunks;
mod columns;
mod delimited;
mod input;
mod number;
mod piece;
mod record;

use std::sync::Arc;

use rayon::prelude::*;

use self::chunks::{Chunk, Chunks};
pub(crate) use self::columns::Columns;
use self::delimited::Delimited;
pub use self::input::Input;
pub(crate) use self::number::looks_numeric;
pub(crate) use self::piece::Piece;
use self::piece::{PieceBuilder, Plan};
use crate::schema::Schema;
use crate::{DataError, Problem, ReadOptions, Recipe, Table};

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
    waiting: &'a [Input],
    recipe: Recipe,
    detecting: bool,
    format: String,
    current: OpenInput,
    /// An error that waits until the rows before it have been handed over.
    failure: Option<DataError>,
}

struct OpenInput {
    name: String,
    format: Arc<Delimited>,
    plan: Plan,
    chunks: Chunks,
    rows: usize,
}

impl<'a> Reader<'a> {
    /// Opens the first input, and checks its columns.
    pub fn new(inputs: &'a [Input], purpose: Purpose<'_>) -> Result<Self, DataError> {
        let (first, waiting) = inputs.split_first().ok_or(DataError::NoInput)?;
        let detecting = matches!(purpose, Purpose::Detect(_));
        let (format, chunks) = chunks::open(first, detecting)?;
        let (name, columns) = (first.name(), format.columns());
        let schema = Schema::built_in()?.iter().find(|schema| schema.matches(&columns.keys));
        let recipe = match purpose {
            Purpose::Train(options) | Purpose::Inspect(options) => {
                Recipe::infer(columns, schema, options)
            }
            Purpose::Evaluate(recipe) => Ok(recipe.clone()),
            Purpose::Detect(recipe) => Ok(Recipe { label: None, ..recipe.clone() }),
        };
        let recipe = recipe.map_err(|problem| problem.at(&name, columns.line))?;
        if recipe.label.is_none() && matches!(purpose, Purpose::Train(_) | Purpose::Evaluate(_)) {
            return Err(
                Problem::NoLabelColumn { columns: columns.names.clone() }.at(&name, columns.line)
            );
        }
        let format_name = schema.map_or("csv", |schema| &schema.name).to_owned();
        let current = OpenInput::new(name, format, chunks, &recipe, detecting)?;
        Ok(Self { waiting, recipe, detecting, format: format_name, current, failure: None })
    }

    /// The identifying columns of the input that is being read.
    pub fn identifier_names(&self) -> Vec<String> {
        self.current.plan.identifier_names()
    }

    /// All the remaining rows.
    pub fn read_all(mut self) -> Result<Table, DataError> {
        let mut table = Table::new(self.recipe.clone(), self.format.clone(), Vec::new());
        while let Some(pieces) = self.next_pieces()? {
            pieces.into_iter().try_for_each(|piece| table.append(&self.current.name, piece))?;
        }
        Ok(table)
    }

    /// The next rows that have arrived, all from one input. It waits only while there are none.
    pub fn next_batch(&mut self) -> Result<Option<Table>, DataError> {
        let Some(pieces) = self.next_pieces()? else { return Ok(None) };
        let identifiers = self.identifier_names();
        let mut table = Table::new(self.recipe.clone(), self.format.clone(), identifiers);
        pieces.into_iter().try_for_each(|piece| table.append(&self.current.name, piece))?;
        Ok(Some(table))
    }

    fn next_pieces(&mut self) -> Result<Option<Vec<Piece>>, DataError> {
        loop {
            if let Some(failure) = self.failure.take() {
                return Err(failure);
            }
            let (chunks, failure) = self.current.chunks.arrived();
            self.failure = failure;
            if !chunks.is_empty() {
                return Ok(Some(self.parse(&chunks)));
            }
            if self.failure.is_none() && !self.open_next()? {
                return Ok(None);
            }
        }
    }

    /// The rows of `chunks`, up to the first bad one.
    fn parse(&mut self, chunks: &[Chunk]) -> Vec<Piece> {
        let OpenInput { name, format, plan, rows, .. } = &mut self.current;
        let parse = |chunk: &Chunk| {
            let mut builder = PieceBuilder::new(plan, format.decimal_mark());
            let outcome =
                format.for_each_row(&chunk.bytes, |record| builder.push(record, chunk.bytes.len()));
            let located =
                |(offset, problem): (usize, Problem)| problem.at(name, chunk.line_at(offset));
            (builder.finish(), outcome.map_err(located))
        };
        let mut pieces = Vec::new();
        for (piece, outcome) in chunks.par_iter().with_max_len(1).map(parse).collect::<Vec<_>>() {
            *rows += piece.cells.rows;
            pieces.push(piece);
            if let Err(failure) = outcome {
                self.failure = Some(failure);
                break;
            }
        }
        pieces
    }

    fn open_next(&mut self) -> Result<bool, DataError> {
        // A log may be quiet, but labelled data with no rows is a failed export.
        if self.current.rows == 0 && !self.detecting {
            return Err(Problem::NoRows.at(&self.current.name, self.current.format.columns().line));
        }
        let Some((next, waiting)) = self.waiting.split_first() else { return Ok(false) };
        let (format, chunks) = chunks::open(next, self.detecting)?;
        self.current = OpenInput::new(next.name(), format, chunks, &self.recipe, self.detecting)?;
        self.waiting = waiting;
        Ok(true)
    }
}

impl OpenInput {
    fn new(
        name: String,
        format: Arc<Delimited>,
        chunks: Chunks,
        recipe: &Recipe,
        with_identifiers: bool,
    ) -> Result<Self, DataError> {
        let plan = Plan::new(format.columns(), recipe, with_identifiers)
            .map_err(|problem| problem.at(&name, format.columns().line))?;
        Ok(Self { name, format, plan, chunks, rows: 0 })
    }
}
