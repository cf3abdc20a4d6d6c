//! Turns the records of one chunk into numbers and codes.

use std::collections::HashMap;

use super::Columns;
use super::number::{DecimalMark, hint, is_missing};
use super::record::Record;
use crate::names::category_key;
use crate::recipe::find_label;
use crate::table::Cells;
use crate::{Problem, Recipe, guards, limits};

/// Where in one input's records the columns of a recipe are.
pub(super) struct Plan {
    names: Vec<String>,
    numbers: Vec<usize>,
    /// The categorical features, and then the label.
    texts: Vec<usize>,
    label: Option<usize>,
    identifiers: Vec<usize>,
}

impl Plan {
    pub fn new(
        columns: &Columns,
        recipe: &Recipe,
        with_identifiers: bool,
    ) -> Result<Self, Problem> {
        let find_all = |names: &[String]| -> Result<Vec<usize>, Problem> {
            names.iter().map(|name| columns.require(name)).collect()
        };
        let (numbers, mut texts) = (find_all(&recipe.numbers)?, find_all(&recipe.categories)?);
        // Copies of a data set differ in what they call the label.
        let label = match recipe.label.as_deref().map(|name| columns.require(name)) {
            Some(Err(missing)) => {
                let is_spare = |at| !numbers.contains(&at) && !texts.contains(&at);
                Some(find_label(columns, is_spare)?.ok_or(missing)?)
            }
            found => found.transpose()?,
        };
        texts.extend(label);
        let identifies = |&at: &usize| {
            with_identifiers && guards::identifies(&columns.keys[at], &columns.first_values[at])
        };
        let identifiers = (0..columns.names.len()).filter(identifies).collect();
        Ok(Self { names: columns.names.clone(), numbers, texts, label, identifiers })
    }

    pub fn identifier_names(&self) -> Vec<String> {
        self.identifiers.iter().map(|&at| self.names[at].clone()).collect()
    }
}

/// The rows of one chunk. Its codes index its own `values`.
#[derive(Default)]
pub(crate) struct Piece {
    pub cells: Cells,
    /// The distinct values of each text column.
    pub values: Vec<Vec<String>>,
    pub missing_cells: usize,
    pub identifier_text: String,
    pub identifier_ends: Vec<usize>,
}

pub(super) struct PieceBuilder<'a> {
    plan: &'a Plan,
    decimal_mark: DecimalMark,
    codes: Vec<HashMap<Box<[u8]>, u32, foldhash::fast::RandomState>>,
    piece: Piece,
}

impl<'a> PieceBuilder<'a> {
    pub fn new(plan: &'a Plan, decimal_mark: DecimalMark) -> Self {
        let piece = Piece { values: vec![Vec::new(); plan.texts.len()], ..Piece::default() };
        Self { plan, decimal_mark, codes: vec![HashMap::default(); plan.texts.len()], piece }
    }

    /// Adds one row of a chunk of `chunk_bytes` bytes.
    #[inline]
    pub fn push(&mut self, record: &Record<'_>, chunk_bytes: usize) -> Result<(), Problem> {
        let (plan, numbers) = (self.plan, &mut self.piece.cells.numbers);
        if numbers.is_empty() {
            numbers.reserve((chunk_bytes / record.bytes() * 9 / 8 + 1) * plan.numbers.len());
        }
        let start = numbers.len();
        numbers.resize(start + plan.numbers.len(), 0.0);
        for (number, &at) in numbers[start..].iter_mut().zip(&plan.numbers) {
            *number = self.decimal_mark.parse(record.field(at)).ok_or_else(|| {
                let value = record.text(at).into_owned();
                Problem::NotANumber { column: plan.names[at].clone(), hint: hint(&value), value }
            })?;
        }
        for (column, &at) in plan.texts.iter().enumerate() {
            let code = match self.codes[column].get(record.field(at)) {
                Some(&code) => code,
                None => self.add_value(column, record)?,
            };
            self.piece.cells.codes.push(code);
        }
        for &at in &plan.identifiers {
            self.piece.identifier_text.push_str(&record.text(at));
            self.piece.identifier_ends.push(self.piece.identifier_text.len());
        }
        self.piece.cells.rows += 1;
        Ok(())
    }

    #[cold]
    fn add_value(&mut self, column: usize, record: &Record<'_>) -> Result<u32, Problem> {
        let at = self.plan.texts[column];
        let (field, name) = (record.field(at), || self.plan.names[at].clone());
        if field.len() > limits::TEXT_BYTES {
            return Err(Problem::LongText { column: name() });
        }
        let value = match (Some(at) == self.plan.label, is_missing(field)) {
            (true, true) => return Err(Problem::NoLabel { column: name() }),
            (true, false) => record.text(at).into_owned(),
            (false, true) => String::new(),
            (false, false) => category_key(&record.text(at)),
        };
        let code = self.piece.values[column].len() as u32;
        self.piece.values[column].push(value);
        self.codes[column].insert(field.into(), code);
        Ok(code)
    }

    /// The rows so far, without one that failed part-way.
    pub fn finish(mut self) -> Piece {
        let cells = &mut self.piece.cells;
        cells.numbers.truncate(cells.rows * self.plan.numbers.len());
        cells.codes.truncate(cells.rows * self.plan.texts.len());
        self.piece.missing_cells = cells.numbers.iter().filter(|number| number.is_nan()).count();
        self.piece
    }
}
