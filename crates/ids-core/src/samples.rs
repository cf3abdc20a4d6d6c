use std::borrow::Cow;
use std::ops::Range;

use crate::features::expect_length;
use crate::{Features, FitError, InputError, Layout, Rows, ensure_memory};

/// The most rows and the most cells in a block, which bound what a pass holds at once.
const BLOCK_ROWS: usize = 1 << 19;
const BLOCK_CELLS: usize = 24 << 20;

/// Labelled, weighted rows that can be read any number of times, and need not fit in memory.
pub trait Samples: Sync {
    /// The shape of each row.
    fn layout(&self) -> &Layout;

    /// How many classes the labels range over.
    fn classes(&self) -> usize;

    /// How many rows there are.
    fn len(&self) -> usize;

    /// The rows numbered `rows`: the same ones on every call.
    fn read(&self, rows: Range<usize>) -> Result<Cow<'_, Dataset>, FitError>;

    /// The summed row weights of each class.
    fn class_weights(&self) -> Result<Vec<f64>, FitError>;

    /// Whether there are no rows.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// One pass over `samples`. Blocks are cut by row number, whatever the source or the threads.
pub fn blocks(samples: &dyn Samples) -> impl Iterator<Item = Result<Cow<'_, Dataset>, FitError>> {
    let (rows, len) = (block_rows(samples), samples.len());
    (0..len).step_by(rows).map(move |start| samples.read(start..len.min(start + rows)))
}

fn block_rows(samples: &dyn Samples) -> usize {
    (BLOCK_CELLS / samples.layout().features().max(1)).clamp(1, BLOCK_ROWS)
}

/// All of `samples` if they fit in one block, so that they can be made once and not for each pass.
pub fn in_one_block(samples: &dyn Samples) -> Result<Option<Cow<'_, Dataset>>, FitError> {
    (samples.len() <= block_rows(samples)).then(|| samples.read(0..samples.len())).transpose()
}

/// All of `samples` at once, for a learner that cannot stream.
pub fn collect(samples: &dyn Samples) -> Result<Cow<'_, Dataset>, FitError> {
    let bytes = samples.len() as f64 * (4 * samples.layout().features() + 12) as f64;
    ensure_memory(bytes, "use fewer rows, or a model that streams them")?;
    samples.read(0..samples.len())
}

/// [`Samples`] held in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    features: Features,
    labels: Vec<u32>,
    weights: Vec<f64>,
    times: Option<Vec<f64>>,
    classes: usize,
}

impl Dataset {
    /// Rows of weight one, each with a label below `classes`.
    pub fn new(features: Features, labels: Vec<u32>, classes: usize) -> Result<Self, InputError> {
        expect_length("labels", features.rows().len(), labels.len())?;
        if let Some(row) = labels.iter().position(|&label| label as usize >= classes) {
            return Err(InputError::Label { row, label: labels[row], classes });
        }
        Ok(Self { features, weights: vec![1.0; labels.len()], labels, times: None, classes })
    }

    /// The same rows with other weights. A row of weight 3 stands for three such rows.
    pub fn with_weights(self, weights: Vec<f64>) -> Result<Self, InputError> {
        expect_length("weights", self.labels.len(), weights.len())?;
        if let Some(row) = weights.iter().position(|w| !(w.is_finite() && *w >= 0.0)) {
            return Err(InputError::Weight { row, weight: weights[row] });
        }
        Ok(Self { weights, ..self })
    }

    /// The same rows, each with the time at which it was seen. No model takes that as a feature.
    pub fn with_times(self, times: Vec<f64>) -> Result<Self, InputError> {
        expect_length("times", self.labels.len(), times.len())?;
        Ok(Self { times: Some(times), ..self })
    }

    /// The rows that have a weight above zero.
    pub fn without_weightless(self) -> Self {
        if self.weights.contains(&0.0) {
            self.select((0..self.len()).filter(|&row| self.weights[row] > 0.0))
        } else {
            self
        }
    }

    /// The same rows and weights with other labels.
    pub fn with_labels(self, labels: Vec<u32>, classes: usize) -> Result<Self, InputError> {
        Ok(Self {
            weights: self.weights,
            times: self.times,
            ..Self::new(self.features, labels, classes)?
        })
    }

    /// The features.
    #[inline]
    pub fn rows(&self) -> Rows<'_> {
        self.features.rows()
    }

    /// The class of each row.
    pub fn labels(&self) -> &[u32] {
        &self.labels
    }

    /// The weight of each row.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The time of each row, if they have times.
    pub fn times(&self) -> Option<&[f64]> {
        self.times.as_deref()
    }

    /// A copy of the rows at `indices`, in that order.
    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        let mut selected = Self::empty(self.layout().clone(), self.classes);
        selected.times = self.times.as_ref().map(|_| Vec::new());
        indices.into_iter().for_each(|row| selected.push(self, row, self.weights[row]));
        selected
    }

    pub(crate) fn empty(layout: Layout, classes: usize) -> Self {
        let features = Features::with_capacity(layout, 0);
        Self { features, labels: Vec::new(), weights: Vec::new(), times: None, classes }
    }

    pub(crate) fn push(&mut self, from: &Self, row: usize, weight: f64) {
        self.features.extend(from.rows().slice(row..row + 1));
        self.labels.push(from.labels[row]);
        self.weights.push(weight);
        if let (Some(times), Some(from)) = (&mut self.times, &from.times) {
            times.push(from[row]);
        }
    }
}

impl Samples for Dataset {
    fn layout(&self) -> &Layout {
        self.rows().layout()
    }

    fn classes(&self) -> usize {
        self.classes
    }

    fn len(&self) -> usize {
        self.labels.len()
    }

    fn read(&self, rows: Range<usize>) -> Result<Cow<'_, Dataset>, FitError> {
        Ok(if rows == (0..self.len()) {
            Cow::Borrowed(self)
        } else {
            Cow::Owned(self.select(rows))
        })
    }

    fn class_weights(&self) -> Result<Vec<f64>, FitError> {
        let mut totals = vec![0.0; self.classes];
        self.labels.iter().zip(&self.weights).for_each(|(&label, w)| totals[label as usize] += w);
        Ok(totals)
    }
}
