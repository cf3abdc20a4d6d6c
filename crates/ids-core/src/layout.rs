use std::fmt;
use std::iter::repeat_n;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::InputError;

/// The code of a category that training never saw. Its one-hot form is all zeros.
pub const UNKNOWN_CATEGORY: u32 = u32::MAX;

/// The shape of a row: some numbers, then some category codes.
///
/// A code stands for a one-hot group, but stays a code so that a model can look a weight up
/// where it would otherwise multiply by zeros.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    numbers: usize,
    categories: Vec<u32>,
}

impl Layout {
    /// A row of `numbers` numbers, and of one code below each entry of `categories`.
    pub fn new(numbers: usize, categories: Vec<u32>) -> Self {
        Self { numbers, categories }
    }

    /// A row of numbers alone.
    pub fn numeric(numbers: usize) -> Self {
        Self::new(numbers, Vec::new())
    }

    /// How many numbers a row holds.
    pub fn numbers(&self) -> usize {
        self.numbers
    }

    /// How many values each categorical feature has.
    pub fn categories(&self) -> &[u32] {
        &self.categories
    }

    /// Numeric and categorical features together.
    pub fn features(&self) -> usize {
        self.numbers + self.categories.len()
    }

    /// Refuses rows of any other layout.
    pub fn check_same(&self, found: &Self) -> Result<(), InputError> {
        if found == self {
            return Ok(());
        }
        Err(InputError::Layout { expected: self.clone(), found: found.clone() })
    }

    /// The width of a row once each category is spelled out as one-hot columns.
    pub fn one_hot_width(&self) -> usize {
        self.categories.iter().fold(self.numbers, |width, &n| width.saturating_add(n as usize))
    }

    /// The one-hot columns of each feature.
    pub fn one_hot_columns(&self) -> impl Iterator<Item = Range<usize>> {
        let widths = repeat_n(1, self.numbers).chain(self.categories.iter().map(|&n| n as usize));
        widths.scan(0, |end, width| {
            *end += width;
            Some(*end - width..*end)
        })
    }

    /// The one-hot columns that a row's `codes` set. The numbers take the first columns.
    #[inline]
    pub fn hot_columns<'a>(&'a self, codes: &'a [u32]) -> impl Iterator<Item = usize> + 'a {
        let mut next_group = self.numbers;
        codes.iter().zip(&self.categories).filter_map(move |(&code, &values)| {
            let group = next_group;
            next_group += values as usize;
            (code < values).then(|| group + code as usize)
        })
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} numbers", self.numbers)?;
        if !self.categories.is_empty() {
            write!(f, " and categories of {:?} values", self.categories)?;
        }
        Ok(())
    }
}
