//! Turns the records of one chunk into numbers and codes.

use std::collections::{BTreeMap, HashMap};

use foldhash::fast::RandomState;

use super::digits::ShortNumbers;
use super::formats::Sink;
use super::number::{hint, is_missing};
use super::plan::Plan;
use super::record::Record;
use crate::NORMAL_NAME;
use crate::table::Cells;
use crate::{BadLine, DataError, Problem, limits, parse_time};

/// The rows of one chunk. Its codes index its own `values`.
#[derive(Default)]
pub(crate) struct Piece {
    pub cells: Cells,
    /// The distinct values of each text column.
    pub values: Vec<Vec<String>>,
    pub missing_cells: usize,
    pub identifier_text: String,
    pub identifier_ends: Vec<usize>,
    /// How many lines of each kind were no rows.
    pub passed_over: BTreeMap<&'static str, usize>,
    /// The fields that are not among the columns.
    pub new_fields: Vec<String>,
    pub bad_lines: Vec<BadLine>,
}

pub(super) struct PieceBuilder<'a> {
    plan: &'a Plan,
    numbers: ShortNumbers,
    codes: Vec<Codes>,
    piece: Piece,
}

/// The code of each spelling in one column. Most are short enough to be looked up as one integer.
#[derive(Clone, Default)]
struct Codes {
    short: HashMap<u64, u32, RandomState>,
    long: HashMap<Box<[u8]>, u32, RandomState>,
}

impl<'a> PieceBuilder<'a> {
    /// For a chunk of this many `lines`.
    pub fn new(plan: &'a Plan, lines: usize) -> Self {
        // Blank lines are no rows, so this is a guess, and it must not be a wild one.
        let room = |width: usize| ((lines + 1) * width).min(1 << 20);
        let numbers = Vec::with_capacity(room(plan.numbers.len()));
        let codes = Vec::with_capacity(room(plan.texts.len()));
        let cells = Cells { numbers, codes, ..Cells::default() };
        let piece = Piece { cells, values: vec![Vec::new(); plan.texts.len()], ..Piece::default() };
        let numbers = ShortNumbers::new(&plan.numbers, plan.decimal_mark.certain());
        Self { plan, numbers, codes: vec![Codes::default(); plan.texts.len()], piece }
    }

    /// The code of field `at` in text column `column`.
    #[inline(always)]
    fn code(&mut self, column: usize, record: &Record<'_>, at: usize) -> Result<u32, Problem> {
        let short = record.word(at).filter(|&(_, length)| length < 8);
        let short =
            short.map(|(word, length)| word & !(u64::MAX << (8 * length)) | (length as u64) << 56);
        let known = match short {
            Some(word) => self.codes[column].short.get(&word),
            None => self.codes[column].long.get(record.field(at)),
        };
        if let Some(&code) = known {
            return Ok(code);
        }
        let code = self.add_value(column, record, at)?;
        match short {
            Some(word) => self.codes[column].short.insert(word, code),
            None => self.codes[column].long.insert(record.field(at).into(), code),
        };
        Ok(code)
    }

    #[cold]
    fn add_value(&mut self, column: usize, record: &Record<'_>, at: usize) -> Result<u32, Problem> {
        let (text, field) = (&self.plan.texts[column], record.field(at));
        let name = || self.plan.columns.names[at].clone();
        if field.len() > limits::TEXT_BYTES {
            return Err(Problem::LongText { column: name() });
        }
        let is_number = || text.is_undecided && self.plan.decimal_mark.parse(field).is_some();
        let value = match text.spelling {
            None if is_missing(field) && self.plan.normal_only => NORMAL_NAME.to_owned(),
            None if is_missing(field) => return Err(Problem::NoLabel { column: name() }),
            None => record.text(at).into_owned(),
            Some(_) if is_missing(field) || is_number() => String::new(),
            Some(spelling) => spelling.key(&record.text(at)),
        };
        self.piece.values[column].push(value);
        Ok(self.piece.values[column].len() as u32 - 1)
    }

    /// Reads the rest of a row whose numbers have been added, with NaN for those that need a closer look.
    #[inline(always)]
    fn finish_row(&mut self, record: Record<'_>) -> Result<(), Problem> {
        let (plan, cells) = (self.plan, &mut self.piece.cells);
        let numbers = &mut cells.numbers[cells.rows * plan.numbers.len()..];
        let mut missing = 0;
        if numbers.iter().fold(false, |any, number| any | number.is_nan()) {
            for (number, at) in numbers.iter_mut().zip(&plan.numbers).filter(|(x, _)| x.is_nan()) {
                *number = at.map_or(Ok(f32::NAN), |at| any_number(plan, record, at))?;
            }
            missing = numbers.iter().filter(|number| number.is_nan()).count();
        }
        for (column, text) in plan.texts.iter().enumerate() {
            let code = match (text.column, plan.label_fallback) {
                (None, _) => 0,
                (Some(at), Some(coarse))
                    if text.spelling.is_none() && is_missing(record.field(at)) =>
                {
                    self.code(column, &record, coarse)?
                }
                (Some(at), _) => self.code(column, &record, at)?,
            };
            self.piece.cells.codes.push(code);
        }
        for &at in &plan.identifiers {
            self.piece.identifier_text.push_str(&record.text(at));
            self.piece.identifier_ends.push(self.piece.identifier_text.len());
        }
        self.piece.cells.times.extend(plan.time.and_then(|at| parse_time(record.field(at))));
        self.piece.cells.rows += 1;
        self.piece.missing_cells += missing;
        Ok(())
    }

    /// Forgets a row that failed part-way.
    fn drop_unfinished(&mut self) {
        let cells = &mut self.piece.cells;
        cells.numbers.truncate(cells.rows * self.plan.numbers.len());
        cells.codes.truncate(cells.rows * self.plan.texts.len());
    }

    /// The rows so far.
    pub fn finish(mut self) -> Piece {
        self.drop_unfinished();
        let cells = &mut self.piece.cells;
        if 2 * cells.numbers.len() < cells.numbers.capacity() {
            cells.numbers.shrink_to_fit();
            cells.codes.shrink_to_fit();
        }
        for (text, values) in self.plan.texts.iter().zip(&mut self.piece.values) {
            let absent = if text.spelling.is_some() { "" } else { NORMAL_NAME };
            values.extend(text.column.is_none().then(|| absent.to_owned()));
        }
        self.piece
    }
}

/// Text in a numeric column is an error, unless the column is undecided.
fn any_number(plan: &Plan, record: Record<'_>, at: usize) -> Result<f32, Problem> {
    let undecided = || plan.texts.iter().any(|text| text.column == Some(at)).then_some(f32::NAN);
    plan.decimal_mark.parse(record.field(at)).or_else(undecided).ok_or_else(|| {
        let (column, value) = (plan.columns.names[at].clone(), record.text(at).into_owned());
        let hint = match plan.columns.is_keyed && value.contains(',') {
            true => "; if the column holds lists, train with --ignore or --categorical",
            false => hint(&value),
        };
        Problem::NotANumber { column, hint, value }
    })
}

impl Sink for PieceBuilder<'_> {
    fn row(&mut self, record: Record<'_>) -> Result<(), Problem> {
        self.piece.cells.numbers.extend_from_slice(self.numbers.read(record));
        self.finish_row(record)
    }

    fn number_columns(&self) -> &[Option<usize>] {
        &self.plan.numbers
    }

    fn needs_text(&self, column: usize) -> bool {
        self.plan.needs_text[column]
    }

    fn row_with_numbers(&mut self, numbers: &[f32], record: Record<'_>) -> Result<(), Problem> {
        self.piece.cells.numbers.extend_from_slice(numbers);
        self.finish_row(record)
    }

    fn bad_line(&mut self, error: DataError) {
        self.drop_unfinished();
        self.piece.bad_lines.push(BadLine { rows_before: self.piece.cells.rows, error });
    }

    fn pass_over(&mut self, kind: &'static str) {
        *self.piece.passed_over.entry(kind).or_default() += 1;
    }

    fn new_field(&mut self, name: &str) {
        self.piece.new_fields.push(name.to_owned());
    }
}
