use foldhash::HashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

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
    /// Counts them, with classes as [`Classes::counts`] has them. It takes up to 70 bytes a row.
    pub fn of(table: &Table, level: ClassLevel, normal: Option<&str>) -> Result<Self, DataError> {
        let classes = Classes::survey(table, level, normal).0.classify(table).1;
        let labels = if table.recipe().label.is_some() { table.labels()? } else { Vec::new() };
        let mut counts = HashMap::<([u8; 16], u32), u32>::default();
        for (row, hash) in table.row_hashes()?.into_iter().enumerate() {
            let class = labels.get(row).map_or(0, |&label| classes[label as usize]);
            *counts.entry((hash.to_le_bytes(), class)).or_default() += 1;
        }
        let mut distinct: Vec<_> = counts.into_iter().collect();
        distinct.sort_unstable();
        let conflicting = distinct.chunk_by(|a, b| a.0.0 == b.0.0).filter(|alike| alike.len() > 1);
        let conflicts = conflicting.flatten().map(|&(_, rows)| rows as usize).sum();
        Ok(Self { duplicates: table.len() - distinct.len(), conflicts })
    }
}

impl Table {
    /// A hash of each row's features. Equal rows get equal hashes, in any table with these
    /// columns, and in practice no others do.
    pub fn row_hashes(&self) -> Result<Vec<u128>, DataError> {
        let (numeric, texts) = (self.recipe().numbers.len(), self.dictionaries().len());
        // A code is a place in this table's dictionary, so the text itself is hashed.
        let words: Vec<Vec<u64>> = self.dictionaries()[..self.recipe().categories.len()]
            .iter()
            .map(|values| values.keys().map(|value| xxh3_64(value.as_bytes())).collect())
            .collect();
        let (mut hashes, mut cells_of_row) = (Vec::with_capacity(self.len()), Vec::new());
        // Both zeros are one number, and so are all missing values.
        let bits = |x: &f32| if x.is_nan() { u64::MAX } else { (x + 0.0).to_bits().into() };
        for cells in self.runs() {
            let cells = cells?;
            for row in 0..cells.rows {
                let codes = words.iter().zip(&cells.codes[row * texts..]);
                cells_of_row.clear();
                cells_of_row.extend(cells.numbers[row * numeric..][..numeric].iter().map(bits));
                cells_of_row.extend(codes.map(|(words, &code)| words[code as usize]));
                hashes.push(xxh3_128(bytemuck::cast_slice(&cells_of_row)));
            }
        }
        Ok(hashes)
    }
}
