//! From each of Parquet's types to the few that a batch holds.

use std::fmt::Write;

use parquet::basic::{ConvertedType, LogicalType};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::Result;
use parquet::record::Field;
use parquet::schema::types::ColumnDescPtr;

use super::batch::{Column, Values};
use super::damaged;

/// At most `rows` more cells. A column of durations has so many `ticks` a second.
pub(super) fn read_column(
    reader: &mut ColumnReader,
    column: &ColumnDescPtr,
    ticks: Option<f64>,
    rows: usize,
) -> Result<Column> {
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
    let is_uuid = column.logical_type_ref() == Some(&LogicalType::Uuid);
    let bytes = |value: ByteArray| match value.data() {
        _ if is_number => Field::convert_byte_array(column, value).map(shown),
        raw if is_uuid || kind == NONE && !is_text(raw) => Ok(hex(raw, is_uuid)),
        _ => Ok(value),
    };
    match reader {
        Int64ColumnReader(reader) if let Some(to_micros) = to_micros => {
            read(reader, column, rows, |value| Ok(to_micros(value)), Values::Times)
        }
        Int64ColumnReader(reader) if let Some(ticks) = ticks => {
            read(reader, column, rows, |value| Ok(value as f64 / ticks), Values::Doubles)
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

/// Old writers do not mark their strings as such.
fn is_text(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok_and(|text| !text.contains(char::is_control))
}

fn hex(bytes: &[u8], is_uuid: bool) -> ByteArray {
    let mut text = String::new();
    for (at, byte) in bytes.iter().enumerate() {
        let dash = if is_uuid && matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" };
        let _ = write!(text, "{dash}{byte:02x}");
    }
    text.into_bytes().into()
}

fn shown(field: Field) -> ByteArray {
    field.to_string().into_bytes().into()
}

/// The file holds no value for a gap, and a column has one for each row.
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
