//! Parquet, decoded a batch of rows at a time. Numbers stay numbers.

mod batch;

use std::fs::File;
use std::io;

use parquet::basic::{Compression, ConvertedType, LogicalType};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::ColumnDescPtr;

use self::batch::{Column, Columns, Values};
use super::{Batch, Binary};
use crate::panics::caught;

/// Few enough to be read from the cache, unless that leaves too few rows.
const BATCH_CELLS: usize = 1 << 16;
const FEWEST_ROWS: usize = 32;

struct Parquet {
    file: SerializedFileReader<File>,
    /// Each column that is not a list, and its place in the file.
    columns: Vec<(usize, ColumnDescPtr)>,
    next_group: usize,
    readers: Vec<ColumnReader>,
}

pub(super) fn open(file: File) -> io::Result<Box<dyn Binary>> {
    let file = guarded(|| SerializedFileReader::new(file))?;
    let all = file.metadata().file_metadata().schema_descr().columns().iter().cloned();
    let columns = all.enumerate().filter(|(_, column)| column.max_rep_level() == 0).collect();
    let mut chunks = file.metadata().row_groups().iter().flat_map(|group| group.columns());
    if chunks.any(|chunk| matches!(chunk.compression(), Compression::BROTLI(_))) {
        return Err(io::Error::other("Brotli is not read; save it with snappy, zstd, gzip or lz4"));
    }
    Ok(Box::new(Parquet { file, columns, next_group: 0, readers: Vec::new() }))
}

/// The library panics on a few kinds of damage.
fn guarded<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    caught(step).unwrap_or_else(|| Err(damaged()))
}

fn damaged() -> ParquetError {
    ParquetError::General("the file is damaged".to_owned())
}

impl Binary for Parquet {
    fn names(&self) -> Vec<String> {
        self.columns.iter().map(|(_, column)| column.path().string().trim().to_owned()).collect()
    }

    fn next_batch(&mut self) -> io::Result<Option<Box<dyn Batch>>> {
        loop {
            let batch = guarded(|| self.more_of_group())?;
            if batch.rows() > 0 {
                return Ok(Some(Box::new(batch)));
            }
            if self.next_group == self.file.num_row_groups() {
                return Ok(None);
            }
            guarded(|| self.begin_group())?;
        }
    }
}

impl Parquet {
    fn begin_group(&mut self) -> Result<()> {
        let group = self.file.get_row_group(self.next_group)?;
        let readers = self.columns.iter().map(|&(at, _)| group.get_column_reader(at));
        self.readers = readers.collect::<Result<_>>()?;
        self.next_group += 1;
        Ok(())
    }

    fn more_of_group(&mut self) -> Result<Columns> {
        let rows = FEWEST_ROWS.max(BATCH_CELLS / self.columns.len().max(1));
        let columns = self.readers.iter_mut().zip(&self.columns);
        let columns = columns.map(|(reader, (_, column))| read_column(reader, column, rows));
        Columns::new(columns.collect::<Result<_>>()?).ok_or_else(damaged)
    }
}

fn read_column(reader: &mut ColumnReader, column: &ColumnDescPtr, rows: usize) -> Result<Column> {
    use {ColumnReader::*, ConvertedType::*};
    let kind = column.converted_type();
    let is_whole = matches!(kind, NONE | INT_8 | INT_16 | INT_32 | INT_64);
    let to_micros: Option<fn(i64) -> i64> = match (kind, column.logical_type_ref()) {
        (TIMESTAMP_MILLIS, _) => Some(|millis| millis.saturating_mul(1000)),
        (TIMESTAMP_MICROS, _) => Some(|micros| micros),
        (_, Some(LogicalType::Timestamp { .. })) => Some(|nanos| nanos / 1000),
        _ => None,
    };
    let is_number =
        column.type_precision() > 0 || column.logical_type_ref() == Some(&LogicalType::Float16);
    let bytes = |value: ByteArray| match is_number {
        true => Field::convert_byte_array(column, value).map(shown),
        false => Ok(value),
    };
    match reader {
        Int64ColumnReader(reader) if let Some(to_micros) = to_micros => {
            read(reader, column, rows, |value| Ok(to_micros(value)), Values::Times)
        }
        Int96ColumnReader(reader) => {
            read(reader, column, rows, |value| Ok(value.to_micros()), Values::Times)
        }
        Int32ColumnReader(reader) if is_whole => {
            read(reader, column, rows, |value| Ok(value.into()), Values::Wholes)
        }
        Int32ColumnReader(reader) if matches!(kind, UINT_8 | UINT_16 | UINT_32) => {
            read(reader, column, rows, |value| Ok(value.cast_unsigned().into()), Values::Wholes)
        }
        Int64ColumnReader(reader) if is_whole => read(reader, column, rows, Ok, Values::Wholes),
        Int64ColumnReader(reader) if kind == UINT_64 => {
            read(reader, column, rows, |value| Ok(value.cast_unsigned()), Values::Counts)
        }
        FloatColumnReader(reader) => read(reader, column, rows, Ok, Values::Floats),
        DoubleColumnReader(reader) => read(reader, column, rows, Ok, Values::Doubles),
        BoolColumnReader(reader) => read(reader, column, rows, Ok, Values::Flags),
        ByteArrayColumnReader(reader) => read(reader, column, rows, bytes, Values::Texts),
        FixedLenByteArrayColumnReader(reader) => {
            read(reader, column, rows, |value| bytes(value.into()), Values::Texts)
        }
        Int32ColumnReader(reader) => {
            let show = |value| Ok(shown(Field::convert_int32(column, value)));
            read(reader, column, rows, show, Values::Texts)
        }
        Int64ColumnReader(reader) => {
            let show = |value| Ok(shown(Field::convert_int64(column, value)));
            read(reader, column, rows, show, Values::Texts)
        }
    }
}

fn shown(field: Field) -> ByteArray {
    field.to_string().into_bytes().into()
}

/// At most `rows` more cells. The file holds no value for a gap, and a column has one for each row.
fn read<T: DataType, V: Default>(
    reader: &mut ColumnReaderImpl<T>,
    column: &ColumnDescPtr,
    rows: usize,
    convert: impl Fn(T::T) -> Result<V>,
    wrap: fn(Vec<V>) -> Values,
) -> Result<Column> {
    let (mut levels, mut stored) = (Vec::new(), Vec::new());
    let (rows, ..) = reader.read_records(rows, Some(&mut levels), None, &mut stored)?;
    let mut values: Vec<V> = stored.into_iter().map(convert).collect::<Result<_>>()?;
    let mut gaps = Vec::new();
    if values.len() < rows {
        gaps = levels.iter().map(|&level| level != column.max_def_level()).collect();
        let mut present = values.into_iter();
        let spread = |&is_gap: &bool| if is_gap { Some(V::default()) } else { present.next() };
        values = gaps.iter().map(spread).collect::<Option<_>>().ok_or_else(damaged)?;
    }
    Ok(Column { rows: values.len(), values: wrap(values), gaps })
}
