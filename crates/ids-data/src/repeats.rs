use std::collections::HashMap;

use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use crate::{ClassLevel, Classes, DataError, Table};

/// The rows of a table that have the same features as others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Repeats {
    /// Rows whose features and class are those of an earlier row.
    pub duplicates: usize,
    /// Rows whose features also occur with another class. No model can get all of them right.
    pub conflicts: usize,
}

impl Repeats {
    /// Counts them, with classes as [`Classes::counts`] has them. It takes about 50 bytes a distinct row.
    pub fn of(table: &Table, level: ClassLevel, normal: Option<&str>) -> Result<Self, DataError> {
        let classes = Classes::survey(table, level, normal).0.classify(table).1;
        let (numeric, categorical) =
            (table.recipe().numbers.len(), table.recipe().categories.len());
        let texts = table.dictionaries().len();
        // Rows are known by a hash of 128 bits, which in practice never collides.
        let mut counts = HashMap::<([u8; 16], u32), u32, foldhash::fast::RandomState>::default();
        for cells in table.runs() {
            let cells = cells?;
            for row in 0..cells.rows {
                let (codes, label) = cells.codes[row * texts..][..texts].split_at(categorical);
                let numbers = bytemuck::cast_slice(&cells.numbers[row * numeric..][..numeric]);
                let hash = xxh3_128_with_seed(numbers, xxh3_64(bytemuck::cast_slice(codes)));
                let class = label.first().map_or(0, |&label| classes[label as usize]);
                *counts.entry((hash.to_le_bytes(), class)).or_default() += 1;
            }
        }
        let mut distinct: Vec<_> = counts.into_iter().collect();
        distinct.sort_unstable();
        let conflicting = distinct.chunk_by(|a, b| a.0.0 == b.0.0).filter(|alike| alike.len() > 1);
        let conflicts = conflicting.flatten().map(|&(_, rows)| rows as usize).sum();
        Ok(Self { duplicates: table.len() - distinct.len(), conflicts })
    }
}
