//! Parquet, decoded a batch of rows at a time. Numbers stay numbers.

mod batch;
mod decode;

use std::collections::HashMap;
use std::fs::File;
use std::io;

use parquet::basic::Compression;
use parquet::column::reader::ColumnReader;
use parquet::data_type::ByteArray;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescPtr;
use serde_json::Value;

use self::batch::Decoded;
use self::decode::read_column;
use super::{Batch, Binary};
use crate::panics::caught;
use crate::read::Columns;

/// Few enough to be read from the cache, unless that leaves too few rows.
const BATCH_CELLS: usize = 1 << 16;
const FEWEST_ROWS: usize = 32;
/// pandas's types of duration, and their ticks in a second.
const DURATIONS: [(&str, f64); 4] = [
    ("timedelta64[s]", 1.0),
    ("timedelta64[ms]", 1e3),
    ("timedelta64[us]", 1e6),
    ("timedelta64[ns]", 1e9),
];

struct Parquet {
    file: SerializedFileReader<File>,
    /// Each column that is not a list.
    columns: Vec<Stored>,
    constants: Vec<ByteArray>,
    next_group: usize,
    readers: Vec<ColumnReader>,
}

struct Stored {
    place: usize,
    kind: ColumnDescPtr,
    /// The ticks in a second, if it holds durations.
    ticks: Option<f64>,
}

pub(super) fn open(file: File) -> io::Result<Box<dyn Binary>> {
    let file = guarded(|| SerializedFileReader::new(file))?;
    let about = file.metadata().file_metadata();
    let durations = durations(about).unwrap_or_default();
    let stored = |(place, kind): (usize, &ColumnDescPtr)| {
        let ticks = durations.get(&kind.path().string()).copied();
        (kind.max_rep_level() == 0).then(|| Stored { place, kind: kind.clone(), ticks })
    };
    let columns = about.schema_descr().columns().iter().enumerate().filter_map(stored).collect();
    let mut chunks = file.metadata().row_groups().iter().flat_map(|group| group.columns());
    if chunks.any(|chunk| matches!(chunk.compression(), Compression::BROTLI(_))) {
        return Err(io::Error::other("Brotli is not read; save it with snappy, zstd, gzip or lz4"));
    }
    Ok(Box::new(Parquet {
        file,
        columns,
        constants: Vec::new(),
        next_group: 0,
        readers: Vec::new(),
    }))
}

/// Parquet has no type for a duration, so pandas notes the unit beside the schema.
fn durations(about: &FileMetaData) -> Option<HashMap<String, f64>> {
    let notes = about.key_value_metadata()?.iter().find(|entry| entry.key == "pandas")?;
    let notes: Value = serde_json::from_str(notes.value.as_ref()?).ok()?;
    let duration = |column: &Value| {
        let (_, ticks) = DURATIONS.iter().find(|(name, _)| column["numpy_type"] == *name)?;
        Some((column["field_name"].as_str()?.to_owned(), *ticks))
    };
    Some(notes["columns"].as_array()?.iter().filter_map(duration).collect())
}

/// The library panics on a few kinds of damage.
fn guarded<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    caught(step).unwrap_or_else(|| Err(damaged()))
}

fn damaged() -> ParquetError {
    ParquetError::General("the file is damaged".to_owned())
}

impl Binary for Parquet {
    fn columns(&self) -> Columns {
        let name = |column: &Stored| column.kind.path().string().trim().to_owned();
        let mut columns = Columns::new(&Vec::from_iter(self.columns.iter().map(name)), 1);
        let all = self.file.metadata().file_metadata().schema_descr().columns().iter();
        let lists = all.filter(|kind| kind.max_rep_level() > 0);
        columns.lists = lists.filter_map(|kind| kind.path().parts().first().cloned()).collect();
        columns.lists.dedup();
        columns
    }

    fn add_constant(&mut self, value: &str) {
        self.constants.push(value.into());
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
        let readers = self.columns.iter().map(|column| group.get_column_reader(column.place));
        self.readers = readers.collect::<Result<_>>()?;
        self.next_group += 1;
        Ok(())
    }

    fn more_of_group(&mut self) -> Result<Decoded> {
        let rows = FEWEST_ROWS.max(BATCH_CELLS / self.columns.len().max(1));
        let columns = self.readers.iter_mut().zip(&self.columns);
        let columns =
            columns.map(|(reader, column)| read_column(reader, &column.kind, column.ticks, rows));
        Decoded::new(columns.collect::<Result<_>>()?, &self.constants).ok_or_else(damaged)
    }
}
