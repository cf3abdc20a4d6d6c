//! Rows that count for more or less than one.

use std::ops::Range;

use ids_core::InputError;

use super::Table;
use crate::DataError;

#[derive(Debug)]
pub(super) struct Weights {
    rows: Vec<f64>,
    /// Summed for each of [`Table::label_counts`].
    labels: Vec<f64>,
}

impl Table {
    /// The same labelled rows with `weights`. To the encoder's scales and to a learner, a row of
    /// weight 3 stands for three such rows. Rows of weight zero are left out.
    pub fn with_weights(mut self, mut weights: Vec<f64>) -> Result<Self, DataError> {
        let (expected, found) = (self.len(), weights.len());
        if found != expected {
            return Err(InputError::Length { what: "weights", expected, found }.into());
        }
        if let Some(row) = weights.iter().position(|w| !(w.is_finite() && *w >= 0.0)) {
            return Err(InputError::Weight { row, weight: weights[row] }.into());
        }
        if weights.contains(&0.0) {
            self = self.filter(|row| weights[row] > 0.0)?;
            weights.retain(|&weight| weight > 0.0);
        }
        let mut labels = vec![0.0; self.label_counts().count()];
        self.labels()?.into_iter().zip(&weights).for_each(|(at, w)| labels[at as usize] += w);
        Ok(Self { weights: Some(Weights { rows: weights, labels }), ..self })
    }

    /// The weights of the rows numbered `rows`, if it has any.
    pub(crate) fn weights_of(&self, rows: Range<usize>) -> Option<&[f64]> {
        self.weights.as_ref().map(|weights| &weights.rows[rows])
    }

    /// The summed row weights of each of [`Table::label_counts`].
    pub(crate) fn label_weights(&self) -> Vec<f64> {
        match &self.weights {
            Some(weights) => weights.labels.clone(),
            None => self.label_counts().map(|(_, rows)| rows as f64).collect(),
        }
    }
}
