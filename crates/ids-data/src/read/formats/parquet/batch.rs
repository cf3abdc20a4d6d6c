//! Decoded columns, handed over as rows. Only the cells whose text is needed are written out.

use jiff::Timestamp;
use parquet::data_type::ByteArray;

use crate::read::formats::{Batch, Refuse, Sink};
use crate::read::number::usable;
use crate::read::record::Fields;
use crate::{DataError, Problem, limits};

pub(super) enum Values {
    Wholes(Vec<i64>),
    Counts(Vec<u64>),
    Floats(Vec<f32>),
    Doubles(Vec<f64>),
    Flags(Vec<bool>),
    /// Microseconds since 1970.
    Times(Vec<i64>),
    Texts(Vec<ByteArray>),
    Constant(ByteArray),
}

pub(super) struct Column {
    pub rows: usize,
    pub values: Values,
    /// Whether each row has no value. It is empty if all have one.
    pub gaps: Vec<bool>,
}

/// Columns of one length.
pub(super) struct Decoded(Vec<Column>);

impl Decoded {
    /// `columns`, and after them one for each of `constants`.
    pub fn new(mut columns: Vec<Column>, constants: &[ByteArray]) -> Option<Self> {
        let rows = columns.first().map_or(0, |column| column.rows);
        let constant = |value: &ByteArray| Column {
            rows,
            values: Values::Constant(value.clone()),
            gaps: Vec::new(),
        };
        columns.extend(constants.iter().map(constant));
        columns.iter().all(|column| column.rows == rows).then_some(Self(columns))
    }
}

impl Batch for Decoded {
    fn rows(&self) -> usize {
        self.0.first().map_or(0, |column| column.rows)
    }

    fn read(&self, sink: &mut dyn Sink, refuse: &Refuse<'_>) -> Result<(), DataError> {
        let mut is_written: Vec<bool> = (0..self.0.len()).map(|at| sink.needs_text(at)).collect();
        let width = sink.number_columns().len();
        let mut numbers = vec![f32::NAN; self.rows() * width];
        for (place, &at) in sink.number_columns().iter().enumerate() {
            if let Some(at) = at {
                is_written[at] |= !self.0[at].copy_numbers(&mut numbers[place..], width);
            }
        }
        let written: Vec<_> = self.0.iter().enumerate().filter(|&(at, _)| is_written[at]).collect();
        let mut fields = Fields::default();
        for row in 0..self.rows() {
            fields.reset(self.0.len(), &[]);
            let outcome =
                written.iter().try_for_each(|&(at, column)| column.write(row, &mut fields, at));
            let numbers = &numbers[row * width..][..width];
            let outcome = outcome.and_then(|()| sink.row_with_numbers(numbers, fields.record()));
            outcome.or_else(|problem| refuse(problem, row, sink))?;
        }
        Ok(())
    }
}

impl Column {
    /// Puts its numbers `stride` apart in `out`, and says whether it holds numbers.
    fn copy_numbers(&self, out: &mut [f32], stride: usize) -> bool {
        fn copy<T: Copy>(values: &[T], out: &mut [f32], stride: usize, narrow: impl Fn(T) -> f32) {
            let places = out.chunks_mut(stride).map(|row| &mut row[0]);
            places.zip(values).for_each(|(place, &value)| *place = narrow(value));
        }
        match &self.values {
            Values::Wholes(values) => copy(values, out, stride, |value| value as f32),
            Values::Counts(values) => copy(values, out, stride, |value| value as f32),
            Values::Floats(values) => copy(values, out, stride, usable),
            Values::Doubles(values) => copy(values, out, stride, |value| usable(value as f32)),
            Values::Flags(_) | Values::Times(_) | Values::Texts(_) | Values::Constant(_) => {
                return false;
            }
        }
        let gaps = out.chunks_mut(stride).zip(&self.gaps).filter(|&(_, &is_gap)| is_gap);
        gaps.for_each(|(row, _)| row[0] = f32::NAN);
        true
    }

    /// Sets field `at` to the text of one cell.
    #[inline]
    fn write(&self, row: usize, fields: &mut Fields, at: usize) -> Result<(), Problem> {
        let room = limits::ROW_BYTES.saturating_sub(fields.bytes());
        let mut set = |text: &str| fields.set(at, text.as_bytes());
        match &self.values {
            _ if self.gaps.get(row) == Some(&true) => {}
            Values::Wholes(values) => set(itoa::Buffer::new().format(values[row])),
            Values::Counts(values) => set(itoa::Buffer::new().format(values[row])),
            Values::Floats(values) => write_float(values[row], set),
            Values::Doubles(values) => write_float(values[row], set),
            Values::Flags(values) => set(if values[row] { "true" } else { "false" }),
            // A data frame may write the least number for a missing time.
            Values::Times(values) => {
                Timestamp::from_microsecond(values[row])
                    .iter()
                    .for_each(|time| set(&time.to_string()));
            }
            Values::Texts(values) if values[row].len() > room => return Err(Problem::LongRow),
            Values::Texts(values) => fields.set(at, values[row].data()),
            Values::Constant(value) => fields.set(at, value.data()),
        }
        Ok(())
    }
}

/// A data frame stores whole numbers as floats once their column has a gap.
#[inline]
fn write_float(value: impl zmij::Float + Into<f64>, mut set: impl FnMut(&str)) {
    match value.into() as i64 {
        whole if whole as f64 == value.into() => set(itoa::Buffer::new().format(whole)),
        _ => set(zmij::Buffer::new().format(value)),
    }
}
