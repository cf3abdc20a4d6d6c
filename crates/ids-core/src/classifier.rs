use rayon::prelude::*;

use crate::{InputError, Layout, NORMAL, Rows};

/// Rows that one thread scores at a time.
const SCORING_ROWS: usize = 256;

/// A fitted model. It gives each row a score for each class, and the highest wins.
pub trait Classifier: Send + Sync {
    /// The shape of the rows that it takes.
    fn layout(&self) -> &Layout;

    /// How many scores it gives a row.
    fn classes(&self) -> usize;

    /// What its scores mean.
    fn scale(&self) -> Scale;

    /// Whether its parts fit together, so that scoring cannot panic. A fit always gives such a
    /// model; loaders ask because a file can hold anything.
    fn is_consistent(&self) -> bool;

    /// Overwrites `scores`, row after row, on this thread. [`Classifier::scores`] calls it with
    /// rows that match [`Classifier::layout`].
    fn score_block(&self, rows: Rows<'_>, scores: &mut [f32]);

    /// Whether each of `rows` resembles an attack that it has learned, on this thread. A model
    /// that can tell no more says so of every row that it calls an attack.
    fn recognises(&self, rows: Rows<'_>) -> Vec<bool> {
        let mut scores = vec![0.0; rows.len() * self.classes()];
        self.score_block(rows, &mut scores);
        scores.chunks(self.classes()).map(|scores| self.scale().margin(scores) > 0.0).collect()
    }

    /// Scores `rows` on all threads.
    fn scores(&self, rows: Rows<'_>) -> Result<Scores, InputError> {
        self.layout().check_same(rows.layout())?;
        let classes = self.classes().max(1);
        let mut values = vec![0.0; rows.len() * classes];
        // Longer blocks let a large model stay in the cache, while there are enough to share out.
        let step = SCORING_ROWS * (rows.len() / (16 * SCORING_ROWS)).clamp(1, 8);
        values.par_chunks_mut(step * classes).enumerate().for_each(|(block, scores)| {
            let start = block * step;
            self.score_block(rows.slice(start..start + scores.len() / classes), scores);
        });
        match values.iter().position(|score| !score.is_finite()) {
            Some(at) => Err(InputError::Overflow { row: at / classes }),
            None => Ok(Scores { classes, scale: self.scale(), values }),
        }
    }
}

/// What a classifier's scores mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// Any real numbers; their softmax gives probabilities.
    Logit,
    /// Shares of one, such as votes.
    Probability,
}

impl Scale {
    /// A score on this scale as a logit. A probability of zero stays finite.
    pub fn logit(self, score: f32) -> f64 {
        match self {
            Self::Logit => score.into(),
            Self::Probability => f64::from(score.max(f32::MIN_POSITIVE)).ln(),
        }
    }

    /// By how much the best attack class leads the normal class in one row's `scores`, in logits.
    pub fn margin(self, scores: &[f32]) -> f32 {
        let lead = self.logit(best_attack(scores)) - self.logit(scores[NORMAL as usize]);
        (lead as f32).clamp(f32::MIN, f32::MAX)
    }
}

/// The highest score of an attack class, among one row's `scores`.
#[inline]
pub fn best_attack(scores: &[f32]) -> f32 {
    scores.iter().skip(1).copied().fold(f32::MIN, f32::max)
}

/// A finite score for each row and class.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    classes: usize,
    scale: Scale,
    values: Vec<f32>,
}

impl Scores {
    /// How many rows were scored.
    pub fn len(&self) -> usize {
        self.values.len() / self.classes
    }

    /// Whether no row was scored.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// All scores, row after row.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The scores of one row.
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.classes..][..self.classes]
    }

    /// The class with the highest score. A tie goes to the lower class, so it raises no alarm.
    pub fn verdict(&self, row: usize) -> u32 {
        let scores = self.row(row);
        (1..self.classes).fold(0, |best, at| if scores[at] > scores[best] { at } else { best })
            as u32
    }

    /// The verdict on every row.
    pub fn verdicts(&self) -> Vec<u32> {
        (0..self.len()).map(|row| self.verdict(row)).collect()
    }

    /// The probability of each class for one row.
    pub fn probabilities(&self, row: usize) -> Vec<f64> {
        let scores = self.row(row);
        let top = self.scale.logit(scores[self.verdict(row) as usize]);
        let odds: Vec<f64> = scores.iter().map(|&s| (self.scale.logit(s) - top).exp()).collect();
        let total: f64 = odds.iter().sum();
        odds.into_iter().map(|odds| odds / total).collect()
    }

    /// The likeliest attack's share of the probability that it and normal traffic hold together.
    /// It is above one half where the verdict is an attack.
    pub fn attack_score(&self, row: usize) -> f64 {
        let scores = self.row(row);
        scores[1..].iter().copied().reduce(f32::max).map_or(0.0, |attack| {
            let margin = self.scale.logit(attack) - self.scale.logit(scores[NORMAL as usize]);
            1.0 / (1.0 + (-margin).exp())
        })
    }
}

/// Implements [`Classifier`] for a type by way of a classifier that it holds.
///
/// ```
/// struct Named(String, Box<dyn ids_core::Classifier>);
/// ids_core::delegate_classifier!(Named, |named| named.1);
/// ```
#[macro_export]
macro_rules! delegate_classifier {
    ($outer:ty, |$this:ident| $inner:expr) => {
        impl $crate::Classifier for $outer {
            fn layout(&self) -> &$crate::Layout {
                let $this = self;
                $inner.layout()
            }

            fn classes(&self) -> usize {
                let $this = self;
                $inner.classes()
            }

            fn scale(&self) -> $crate::Scale {
                let $this = self;
                $inner.scale()
            }

            fn is_consistent(&self) -> bool {
                let $this = self;
                $inner.is_consistent()
            }

            fn score_block(&self, rows: $crate::Rows<'_>, scores: &mut [f32]) {
                let $this = self;
                $inner.score_block(rows, scores);
            }

            fn recognises(&self, rows: $crate::Rows<'_>) -> Vec<bool> {
                let $this = self;
                $inner.recognises(rows)
            }
        }
    };
}
