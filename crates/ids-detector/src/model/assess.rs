//! What an alert says besides its verdict: a p-value, whether the attack is known, and why.

use std::collections::HashMap;

use ids_core::{Classifier, Features, Rows, Scores};
use ids_data::{Cell, Profile, Table, Usual};
use rayon::prelude::*;

use super::Model;
use crate::Error;

/// The features that an explanation names.
const REASONS: usize = 3;
/// Rows that one task explains. Each takes a scoring for every feature.
const TASK_ROWS: usize = 16;

/// A feature, and its [weight](Reason::weight).
type Fall = (usize, f32);

/// A model's scores for one table.
pub struct Assessment<'a> {
    model: &'a Model,
    table: &'a Table,
    features: Features,
    scores: Scores,
}

/// Why a row scored as it did.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation<'a> {
    /// Whether it resembles an attack that the model has learned. An alert that does not is novel.
    pub is_known: bool,
    /// The features that count most, the weightiest first.
    pub reasons: Vec<Reason<'a>>,
}

/// One feature's part in a score.
#[derive(Clone, Debug, PartialEq)]
pub struct Reason<'a> {
    /// The feature.
    pub feature: &'a str,
    /// What the row holds.
    pub value: Cell,
    /// What normal rows hold.
    pub usual: &'a Usual,
    /// How far the attack's lead, in logits, falls if the feature alone is given its typical value.
    pub weight: f32,
}

impl Model {
    /// Scores every row of `table`, which is held in memory encoded.
    pub fn assess<'a>(&'a self, table: &'a Table) -> Result<Assessment<'a>, Error> {
        self.check_ready()?;
        let features = self.encoder.encode(table)?.features(0..table.len())?;
        let scores = self.classifier.scores(features.rows())?;
        Ok(Assessment { model: self, table, features, scores })
    }
}

impl<'a> Assessment<'a> {
    /// The scores, whose verdicts follow the model's budget if it has one.
    pub fn scores(&self) -> &Scores {
        &self.scores
    }

    /// The same, by value.
    pub fn into_scores(self) -> Scores {
        self.scores
    }

    /// The chance that a normal row scores as high as this one, if the model has a budget.
    pub fn p_value(&self, row: usize) -> Option<f64> {
        let classifier = &self.model.classifier;
        Some(classifier.calibration()?.p_value(classifier.scale().margin(self.scores.row(row))))
    }

    /// Whether each of `rows` resembles a known attack. This costs one more scoring of them.
    pub fn recognises(&self, rows: &[usize]) -> Vec<bool> {
        let task = |rows: &[usize]| {
            let rows = self.features.rows().select(rows.iter().copied());
            self.model.classifier.recognises(rows.rows())
        };
        rows.par_chunks(16 * TASK_ROWS).flat_map_iter(task).collect()
    }

    /// An explanation for each of `rows`, on all threads.
    pub fn explain(&self, rows: &[usize]) -> Result<Vec<Explanation<'a>>, Error> {
        let (distinct, places) = self.distinct(rows);
        let task = |rows: &[usize]| match &self.model.profile {
            Some(profile) => self.weightiest(rows, profile),
            None => Ok(vec![Vec::new(); rows.len()]),
        };
        let falls: Vec<_> = distinct.par_chunks(TASK_ROWS).map(task).collect::<Result<_, _>>()?;
        let (falls, known) = (falls.concat(), self.recognises(&distinct));
        let explain = |(&row, at): (&usize, usize)| {
            Ok(Explanation { is_known: known[at], reasons: self.reasons(row, &falls[at])? })
        };
        rows.par_iter().zip(places).map(explain).collect()
    }

    /// One of each set of `rows` that are the same once encoded, as most of a flood are, and the
    /// place among those of each row.
    fn distinct(&self, rows: &[usize]) -> (Vec<usize>, Vec<usize>) {
        let (all, mut distinct, mut seen) = (self.features.rows(), Vec::new(), HashMap::new());
        let place = |&row: &usize| {
            let bits: &[u32] = bytemuck::cast_slice(all.numbers(row));
            *seen.entry((bits, all.codes(row))).or_insert_with(|| {
                distinct.push(row);
                distinct.len() - 1
            })
        };
        let places = rows.iter().map(place).collect();
        (distinct, places)
    }

    fn reasons(&self, row: usize, falls: &[Fall]) -> Result<Vec<Reason<'a>>, Error> {
        let Model { encoder, profile: Some(profile), .. } = self.model else {
            return Ok(Vec::new());
        };
        let features: Vec<usize> = falls.iter().map(|&(feature, _)| feature).collect();
        let reason = |(&(at, weight), value): (&Fall, Cell)| Reason {
            feature: encoder.feature_name(at),
            value,
            usual: &profile.usual[at],
            weight,
        };
        Ok(falls.iter().zip(encoder.cells(self.table, row, &features)?).map(reason).collect())
    }

    fn weightiest(&self, rows: &[usize], profile: &Profile) -> Result<Vec<Vec<Fall>>, Error> {
        let classifier = &self.model.classifier;
        let (mut numbers, mut codes) = (Vec::new(), Vec::new());
        let vary = |&row: &usize| {
            let row = self.features.rows().slice(row..row + 1);
            push_variants(row, profile.typical.rows(), &mut numbers, &mut codes)
        };
        let changed: Vec<Vec<usize>> = rows.iter().map(vary).collect();
        let variants = Rows::new(classifier.layout(), &numbers, &codes)?;
        let mut scores = vec![0.0; variants.len() * classifier.classes()];
        classifier.score_block(variants, &mut scores);
        let margin = |scores| classifier.scale().margin(scores);
        let mut margins = scores.chunks(classifier.classes()).map(margin);

        let mut all = Vec::new();
        for (&row, changed) in rows.iter().zip(changed) {
            let own = margin(self.scores.row(row));
            let mut falls: Vec<_> =
                changed.into_iter().zip(margins.by_ref().map(|margin| own - margin)).collect();
            falls.sort_by(|a, b| b.1.total_cmp(&a.1));
            falls.truncate(REASONS);
            all.push(falls);
        }
        Ok(all)
    }
}

/// For each feature in which `row` differs from `typical`, adds a copy of it in which that one does
/// not. It returns those features.
fn push_variants(
    row: Rows<'_>,
    typical: Rows<'_>,
    numbers: &mut Vec<f32>,
    codes: &mut Vec<u32>,
) -> Vec<usize> {
    let numeric = row.layout().numbers();
    let differs = |&feature: &usize| match feature.checked_sub(numeric) {
        None => row.numbers(0)[feature] != typical.numbers(0)[feature],
        Some(column) => row.codes(0)[column] != typical.codes(0)[column],
    };
    let features: Vec<usize> = (0..row.layout().features()).filter(differs).collect();
    for &feature in &features {
        let starts = (numbers.len(), codes.len());
        numbers.extend_from_slice(row.numbers(0));
        codes.extend_from_slice(row.codes(0));
        match feature.checked_sub(numeric) {
            None => numbers[starts.0 + feature] = typical.numbers(0)[feature],
            Some(column) => codes[starts.1 + column] = typical.codes(0)[column],
        }
    }
    features
}
