use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{InputError, Layout, UNKNOWN_CATEGORY};

/// Borrowed rows that are known to be finite and to fit their [`Layout`].
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a> {
    layout: &'a Layout,
    len: usize,
    numbers: &'a [f32],
    codes: &'a [u32],
}

impl<'a> Rows<'a> {
    /// Checks `numbers` and `codes`, both laid out row after row.
    pub fn new(
        layout: &'a Layout,
        numbers: &'a [f32],
        codes: &'a [u32],
    ) -> Result<Self, InputError> {
        let (width, groups) = (layout.numbers(), layout.categories());
        let len = (numbers.len().checked_div(width))
            .or(codes.len().checked_div(groups.len()))
            .ok_or(InputError::NoFeatures)?;
        expect_length("numbers", len * width, numbers.len())?;
        expect_length("category codes", len * groups.len(), codes.len())?;

        // A scan with no early exit vectorises; the search runs only when it will succeed.
        if !numbers.iter().fold(true, |all, x| all & x.is_finite()) {
            let at = numbers.iter().position(|x| !x.is_finite()).unwrap_or_default();
            let (row, feature) = (at / width, at % width);
            return Err(InputError::NotFinite { row, feature, value: numbers[at] });
        }
        for (at, (&code, &values)) in codes.iter().zip(groups.iter().cycle()).enumerate() {
            if code >= values && code != UNKNOWN_CATEGORY {
                return Err(InputError::Category { row: at / groups.len(), code, values });
            }
        }
        Ok(Self { layout, len, numbers, codes })
    }

    /// The shape of each row.
    pub fn layout(&self) -> &'a Layout {
        self.layout
    }

    /// How many rows there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The numbers of all rows, row after row.
    pub fn all_numbers(&self) -> &'a [f32] {
        self.numbers
    }

    /// The numbers of one row.
    #[inline]
    pub fn numbers(&self, row: usize) -> &'a [f32] {
        let width = self.layout.numbers();
        &self.numbers[row * width..][..width]
    }

    /// The category codes of one row.
    #[inline]
    pub fn codes(&self, row: usize) -> &'a [u32] {
        let width = self.layout.categories().len();
        &self.codes[row * width..][..width]
    }

    /// A run of these rows.
    pub fn slice(&self, rows: Range<usize>) -> Self {
        let (numbers, codes) = (self.layout.numbers(), self.layout.categories().len());
        Self {
            layout: self.layout,
            len: rows.len(),
            numbers: &self.numbers[rows.start * numbers..rows.end * numbers],
            codes: &self.codes[rows.start * codes..rows.end * codes],
        }
    }

    /// A copy of the rows at `indices`, in that order.
    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Features {
        let indices = indices.into_iter();
        let mut selected = Features::with_capacity(self.layout.clone(), indices.size_hint().0);
        for row in indices {
            selected.extend(self.slice(row..row + 1));
        }
        selected
    }

    /// The variances of the one-hot columns, summed: half the mean squared distance between rows.
    pub fn total_variance(&self) -> f64 {
        self.variances().iter().sum()
    }

    /// The variance of each feature. A category's is summed over its one-hot columns.
    pub fn variances(&self) -> Vec<f64> {
        let (count, width) = (self.len.max(1) as f64, self.layout.numbers());
        let mut means = vec![0.0; self.layout.one_hot_width()];
        for row in 0..self.len {
            means.iter_mut().zip(self.numbers(row)).for_each(|(sum, &x)| *sum += f64::from(x));
            self.layout.hot_columns(self.codes(row)).for_each(|at| means[at] += 1.0);
        }
        means.iter_mut().for_each(|sum| *sum /= count);
        let variance = |column: usize| {
            let mean = means[column];
            let square = |row| (f64::from(self.numbers(row)[column]) - mean).powi(2);
            match column < width {
                true => (0..self.len).map(square).sum::<f64>() / count,
                false => mean * (1.0 - mean),
            }
        };
        self.layout.one_hot_columns().map(|columns| columns.map(variance).sum()).collect()
    }

    /// The rows with their categories spelled out, [`Layout::one_hot_width`] values a row.
    pub fn one_hot<T: Copy + From<f32>>(&self) -> Vec<T> {
        let width = self.layout.one_hot_width();
        let mut dense = vec![T::from(0.0); self.len * width];
        for (row, out) in dense.chunks_exact_mut(width.max(1)).enumerate() {
            out.iter_mut().zip(self.numbers(row)).for_each(|(out, &x)| *out = T::from(x));
            self.layout.hot_columns(self.codes(row)).for_each(|at| out[at] = T::from(1.0));
        }
        dense
    }
}

/// Owned rows. [`Features::rows`] lends them out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Features {
    layout: Layout,
    numbers: Vec<f32>,
    codes: Vec<u32>,
}

impl Features {
    /// Checks `numbers` and `codes` as [`Rows::new`] does.
    pub fn new(layout: Layout, numbers: Vec<f32>, codes: Vec<u32>) -> Result<Self, InputError> {
        Rows::new(&layout, &numbers, &codes)?;
        Ok(Self { layout, numbers, codes })
    }

    /// Rows of `width` numbers each, with no categories.
    pub fn numeric(width: usize, numbers: Vec<f32>) -> Result<Self, InputError> {
        Self::new(Layout::numeric(width), numbers, Vec::new())
    }

    /// The rows of all `parts`, which must have one layout.
    pub fn concat(parts: &[Rows<'_>]) -> Result<Self, InputError> {
        let layout = parts.first().ok_or(InputError::NoFeatures)?.layout;
        let mut all = Self::with_capacity(layout.clone(), parts.iter().map(Rows::len).sum());
        for &part in parts {
            layout.check_same(part.layout)?;
            all.extend(part);
        }
        Ok(all)
    }

    /// No rows, and room for some.
    pub fn with_capacity(layout: Layout, rows: usize) -> Self {
        let numbers = Vec::with_capacity(rows * layout.numbers());
        let codes = Vec::with_capacity(rows * layout.categories().len());
        Self { layout, numbers, codes }
    }

    /// Adds `rows`. It is a bug in the caller if they have another layout.
    pub fn extend(&mut self, rows: Rows<'_>) {
        // Not `==`, which calls `memcmp` for each row, and that is slow on an empty list.
        let same_categories = rows.layout.categories().iter().eq(self.layout.categories());
        assert!(same_categories && rows.layout.numbers() == self.layout.numbers(), "one layout");
        self.numbers.extend_from_slice(rows.numbers);
        self.codes.extend_from_slice(rows.codes);
    }

    /// All the rows.
    #[inline]
    pub fn rows(&self) -> Rows<'_> {
        let len = (self.numbers.len() + self.codes.len()) / self.layout.features().max(1);
        Rows { layout: &self.layout, len, numbers: &self.numbers, codes: &self.codes }
    }
}

#[derive(Deserialize)]
struct Unchecked {
    layout: Layout,
    numbers: Vec<f32>,
    codes: Vec<u32>,
}

impl TryFrom<Unchecked> for Features {
    type Error = InputError;

    fn try_from(Unchecked { layout, numbers, codes }: Unchecked) -> Result<Self, InputError> {
        Self::new(layout, numbers, codes)
    }
}

pub(crate) fn expect_length(
    what: &'static str,
    expected: usize,
    found: usize,
) -> Result<(), InputError> {
    if found == expected { Ok(()) } else { Err(InputError::Length { what, expected, found }) }
}
