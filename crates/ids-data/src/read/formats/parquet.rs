//! Parquet, turned a batch of rows at a time into ARFF, whose header leaves nothing to guess.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Cursor, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::basic::{Compression, LogicalType};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::ColumnDescPtr;

const BATCH_CELLS: usize = 1 << 16;

struct Parquet {
    file: SerializedFileReader<File>,
    /// Each column that is not a list, and its place in the file.
    columns: Vec<(usize, ColumnDescPtr)>,
    next_group: usize,
    readers: Vec<ColumnReader>,
    text: Cursor<Vec<u8>>,
}

/// One column of a batch, as text.
struct Cells {
    text: Vec<u8>,
    ends: Vec<usize>,
}

pub(super) fn open(file: File) -> io::Result<Box<dyn Read>> {
    let file = guarded(|| SerializedFileReader::new(file))?;
    let all = file.metadata().file_metadata().schema_descr().columns().iter().cloned();
    let columns: Vec<_> =
        all.enumerate().filter(|(_, column)| column.max_rep_level() == 0).collect();
    let mut chunks = file.metadata().row_groups().iter().flat_map(|group| group.columns());
    if chunks.any(|chunk| matches!(chunk.compression(), Compression::BROTLI(_))) {
        return Err(io::Error::other("Brotli is not read; save it with snappy, zstd, gzip or lz4"));
    }
    let mut header = b"@relation parquet\n".to_vec();
    for (_, column) in &columns {
        header.extend(b"@attribute ");
        quote(column.path().string().as_bytes(), &mut header);
        header.extend(b" string\n");
    }
    header.extend(b"@data\n");
    let (readers, text) = (Vec::new(), Cursor::new(header));
    Ok(Box::new(Parquet { file, columns, next_group: 0, readers, text }))
}

impl Read for Parquet {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.text.read(out)?;
            let refill = || Ok(self.next_batch()? || self.next_group()?);
            if count > 0 || out.is_empty() || !guarded(refill)? {
                return Ok(count);
            }
        }
    }
}

/// The library panics on a few kinds of damage.
fn guarded<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    let damaged = |_| Err(ParquetError::General("the file is damaged".to_owned()));
    catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(damaged)
}

impl Parquet {
    fn next_group(&mut self) -> Result<bool> {
        if self.next_group == self.file.num_row_groups() {
            return Ok(false);
        }
        let group = self.file.get_row_group(self.next_group)?;
        let readers = self.columns.iter().map(|&(at, _)| group.get_column_reader(at));
        self.readers = readers.collect::<Result<_>>()?;
        self.next_group += 1;
        Ok(true)
    }

    fn next_batch(&mut self) -> Result<bool> {
        let wanted = 1 + BATCH_CELLS / self.columns.len().max(1);
        let columns = self.readers.iter_mut().zip(&self.columns);
        let batch = columns.map(|(reader, (_, column))| read_column(reader, column, wanted));
        let batch: Vec<Cells> = batch.collect::<Result<_>>()?;
        let rows = batch.first().map_or(0, |cells| cells.ends.len() - 1);
        if batch.iter().any(|cells| cells.ends.len() != rows + 1) {
            return Err(ParquetError::General("its columns differ in length".to_owned()));
        }
        let mut text = Vec::with_capacity(batch.iter().map(|cells| cells.text.len() + rows).sum());
        for row in 0..rows {
            for cells in &batch {
                text.extend_from_slice(&cells.text[cells.ends[row]..cells.ends[row + 1]]);
                text.push(b',');
            }
            text.pop();
            text.push(b'\n');
        }
        self.text = Cursor::new(text);
        Ok(rows > 0)
    }
}

fn read_column(reader: &mut ColumnReader, column: &ColumnDescPtr, rows: usize) -> Result<Cells> {
    use ColumnReader::*;
    // The library leaves a time in nanoseconds as a plain number.
    let is_time = matches!(column.logical_type_ref(), Some(LogicalType::Timestamp { .. }));
    let long = |&value: &i64| match Field::convert_int64(column, value) {
        Field::Long(nanoseconds) if is_time => Field::TimestampMicros(nanoseconds / 1000),
        field => field,
    };
    let is_number =
        column.type_precision() > 0 || column.logical_type_ref() == Some(&LogicalType::Float16);
    let bytes = |value: &ByteArray, out: &mut Vec<u8>| {
        if is_number {
            return show(Field::convert_byte_array(column, value.clone())?, out);
        }
        quote(value.data(), out);
        Ok(())
    };
    match reader {
        BoolColumnReader(reader) => cells(reader, column, rows, |value, out| show(value, out)),
        Int32ColumnReader(reader) => cells(reader, column, rows, |&value, out| {
            show_field(Field::convert_int32(column, value), out)
        }),
        Int64ColumnReader(reader) => {
            cells(reader, column, rows, |value, out| show_field(long(value), out))
        }
        Int96ColumnReader(reader) => cells(reader, column, rows, |&value, out| {
            show(Field::convert_int96(column, value), out)
        }),
        FloatColumnReader(reader) => {
            cells(reader, column, rows, |&value, out| show_float(value, out))
        }
        DoubleColumnReader(reader) => {
            cells(reader, column, rows, |&value, out| show_float(value, out))
        }
        ByteArrayColumnReader(reader) => cells(reader, column, rows, bytes),
        FixedLenByteArrayColumnReader(reader) => {
            cells(reader, column, rows, |value, out| bytes(value, out))
        }
    }
}

fn cells<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    column: &ColumnDescPtr,
    rows: usize,
    write: impl Fn(&T::T, &mut Vec<u8>) -> Result<()>,
) -> Result<Cells> {
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    let (rows, ..) = reader.read_records(rows, Some(&mut levels), None, &mut values)?;
    let (mut cells, mut values) = (Cells { text: Vec::new(), ends: vec![0] }, values.iter());
    for row in 0..rows {
        let is_there = levels.get(row).is_none_or(|&level| level == column.max_def_level());
        match is_there.then(|| values.next()).flatten() {
            Some(value) => write(value, &mut cells.text)?,
            None => cells.text.push(b'?'),
        }
        cells.ends.push(cells.text.len());
    }
    Ok(cells)
}

fn show(value: impl Display, out: &mut Vec<u8>) -> Result<()> {
    Ok(write!(out, "{value}")?)
}

/// As [`show`], and several times as fast for whole numbers.
#[inline]
fn show_field(field: Field, out: &mut Vec<u8>) -> Result<()> {
    let whole = match field {
        Field::Int(whole) => whole.into(),
        Field::Long(whole) => whole,
        other => return show(other, out),
    };
    Ok(out.write_all(itoa::Buffer::new().format(whole).as_bytes())?)
}

#[inline]
fn show_float(value: impl zmij::Float + Into<f64>, out: &mut Vec<u8>) -> Result<()> {
    match value.into() as i64 {
        whole if whole as f64 == value.into() => show_field(Field::Long(whole), out),
        _ => Ok(out.write_all(zmij::Buffer::new().format(value).as_bytes())?),
    }
}

fn quote(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'\'');
    for &byte in text {
        match byte {
            b'\'' | b'\\' => out.extend([b'\\', byte]),
            ..b' ' => out.push(b' '),
            _ => out.push(byte),
        }
    }
    out.push(b'\'');
}
