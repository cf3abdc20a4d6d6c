//! The most that an input may hold. Each is far above real files, and turns a mistake, such as a
//! file with no line ends, into a quick refusal.

/// Bytes in one row.
pub const ROW_BYTES: usize = 4 << 20;
/// Columns in a table.
pub const COLUMNS: usize = 20_000;
/// Bytes in one category or label.
pub const TEXT_BYTES: usize = 1024;
/// Distinct values in a categorical column.
pub const CATEGORIES: usize = 100_000;
/// Classes in the training data. Test data may add as many again.
pub const CLASSES: usize = 256;
/// Objects and lists inside one another in a line of JSON.
pub const NESTING: usize = 64;
/// Archives and compressed streams inside one another.
pub const PACKING: usize = 4;
