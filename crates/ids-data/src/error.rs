use std::fmt::{self, Display};
use std::io;

use ids_core::InputError;

use crate::limits;

/// Why data could not be read or encoded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum DataError {
    #[error("{file}: {cause}")]
    Io { file: String, cause: io::Error },
    #[error("{file}, line {line}: {problem}")]
    At { file: String, line: usize, problem: Problem },
    #[error("{file}: {reason}")]
    Unfit { file: String, reason: String },
    #[error("no input was given")]
    NoInput,
    #[error("{input}: it holds no data{}", notes.iter().take(10).map(|note| format!("; {note}")).collect::<String>())]
    NoData { input: String, notes: Vec<String> },
    #[error("reading stopped before the end of the input, which may be damaged")]
    Stopped,
    #[error(
        "{files}: column {} holds numbers, and also {}, which is not one; \
         mend it, or use --categorical or --ignore",
        Quoted(column),
        Quoted(value)
    )]
    MixedColumn { files: String, column: String, value: String },
    #[error(
        "{files}: column {} has over {} distinct values; leave it out with --ignore",
        Quoted(column),
        limits::CATEGORIES
    )]
    TooManyCategories { files: String, column: String },
    #[error(
        "{files}: column {} holds {found} classes, and the limit is {}; is it the label? \
         Name the right column with --label",
        Quoted(column),
        limits::CLASSES
    )]
    TooManyClasses { files: String, column: String, found: usize },
    #[error(
        "{files}: no row of column {} is labelled {wanted}; its labels are {}. \
         Name the normal class with --normal",
        Quoted(column),
        List(labels)
    )]
    NoNormalClass { files: String, column: String, wanted: String, labels: Vec<String> },
    #[error("the table was read with other columns than the encoder needs")]
    OtherColumns,
    #[error("the table was read without its labels")]
    Unlabelled,
    #[error("encoding: {0}")]
    Encoding(String),
    #[error("cannot use a temporary file for the rows that do not fit in memory: {0}")]
    Spill(io::Error),
    #[error("schema {file}: {cause}")]
    Schema { file: String, cause: String },
    #[error(transparent)]
    Rows(#[from] InputError),
}

/// What is wrong at one line of a file.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum Problem {
    #[error("the file is empty: it has no columns and no rows")]
    Empty,
    #[error("the columns are named, but no rows follow")]
    NoRows,
    #[error(
        "this is neither text (UTF-8, or UTF-16 with a byte-order mark) nor pcap, Parquet, gzip, zstd or zip"
    )]
    NotText,
    #[error("there is only one column; fields must be parted by commas, semicolons, tabs or bars")]
    OneColumn,
    #[error(
        "there is no header, and these {columns} columns are not those of a known data set; \
         add a first line that names the columns"
    )]
    NoHeader { columns: usize },
    #[error("this header names other columns than the first one; give the joined files one by one")]
    OtherHeader,
    #[error("the header ends without its {0} line")]
    UnfinishedHeader(&'static str),
    #[error("this Zeek log has a row before its #fields line")]
    NoZeekFields,
    #[error(
        "this is a row of a Zeek log, but the header that names its fields is missing; \
         follow the log from its first line: tail -n +1 -F conn.log | ids detect MODEL -"
    )]
    HeaderlessZeek,
    #[error("this is not {format}: expected {expected}")]
    Syntax { format: &'static str, expected: &'static str },
    #[error("this is not a line of JSON: expected {expected} at character {character}")]
    Json { character: usize, expected: &'static str },
    #[error(
        "this is one JSON document, and each row must be an object on a line of its own; \
         `jq -c '.[]'` turns a list into such lines"
    )]
    JsonDocument,
    #[error(
        "objects are nested over {} deep, or under keys of over {} bytes",
        limits::NESTING,
        limits::TEXT_BYTES
    )]
    DeepNesting,
    #[error("there are over {} columns", limits::COLUMNS)]
    TooManyColumns,
    #[error("the row is over {} bytes long; is a quote left open?", limits::ROW_BYTES)]
    LongRow,
    #[error("column {} holds a text of over {} bytes", Quoted(column), limits::TEXT_BYTES)]
    LongText { column: String },
    #[error("a quote in column {column} is not closed at the end of its field")]
    OpenQuote { column: usize },
    #[error("the row ends before column {}: it has {found} of {expected} fields", Quoted(column))]
    ShortRow { column: String, found: usize, expected: usize },
    #[error(
        "the row goes on after its last column, {}: it has {found} fields, not {expected}",
        Quoted(column)
    )]
    ExtraFields { column: String, found: usize, expected: usize },
    #[error("column {} holds {}, which is not a number{hint}", Quoted(column), Quoted(value))]
    NotANumber { column: String, value: String, hint: &'static str },
    #[error("column {} holds {}, which is not {expected}", Quoted(column), Quoted(value))]
    BadValue { column: String, value: String, expected: String },
    #[error("column {} is empty, and every row needs a label", Quoted(column))]
    NoLabel { column: String },
    #[error(
        "there is no label column, such as \"label\" or \"class\", among {}; name it with --label",
        List(columns)
    )]
    NoLabelColumn { columns: Vec<String> },
    #[error(
        "this log has no label column; train on clean traffic with --normal-only, \
         or give labels with --labels FILE or --label COLUMN"
    )]
    UnlabelledLog,
    #[error("it holds no connections")]
    NoConnections,
    #[error(
        "{} cannot be chosen so: connections have a fixed set of features, which are {}",
        Quoted(column),
        features.join(", ")
    )]
    FixedFeatures { column: String, features: Vec<String> },
    #[error("any of {} could be the label column; name one with --label", List(candidates))]
    AmbiguousLabel { candidates: Vec<String> },
    #[error("there is no column {}; the columns are {}", Quoted(column), List(columns))]
    NoSuchColumn { column: String, columns: Vec<String> },
    #[error("these columns do not fit the schema given: they must hold over half of its features")]
    OtherSchema,
    #[error("no column is left to learn from; put one back with --keep")]
    NoFeatures,
}

impl Problem {
    /// This problem, at its place.
    pub fn at(self, file: &str, line: usize) -> DataError {
        DataError::At { file: file.to_owned(), line, problem: self }
    }
}

/// Text from a file, cut short and escaped so that it cannot steer a terminal.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.char_indices().nth(60) {
            Some((cut, _)) => write!(f, "{:?}...", &self.0[..cut]),
            None => write!(f, "{:?}", self.0),
        }
    }
}

/// Some names. A long list keeps its ends, since labels tend to come last.
struct List<'a>(&'a [String]);

impl Display for List<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const ENDS: usize = 5;
        let mut names: Vec<String> = self.0.iter().map(|name| Quoted(name).to_string()).collect();
        if names.len() > 2 * ENDS + 1 {
            let middle = ENDS..names.len() - ENDS;
            let gap = format!("({} more)", middle.len());
            names.splice(middle, [gap]);
        }
        f.write_str(&names.join(", "))
    }
}
