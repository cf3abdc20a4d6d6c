use ids_core::NORMAL;

use crate::{MetricError, ratio, same_length};

/// The cost of each verdict in the KDD Cup 99: a row for each actual class.
const KDD_CLASSES: [&str; 5] = ["normal", "probe", "dos", "u2r", "r2l"];
const KDD_COSTS: [[u64; 5]; 5] =
    [[0, 1, 2, 2, 2], [1, 0, 2, 2, 2], [2, 1, 0, 2, 2], [3, 2, 2, 0, 2], [4, 2, 2, 2, 0]];

/// How often each class got each verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confusion {
    classes: usize,
    counts: Vec<u64>,
}

impl Confusion {
    /// Counts the verdicts on rows of known class.
    pub fn of(classes: usize, actual: &[u32], predicted: &[u32]) -> Result<Self, MetricError> {
        same_length(actual.len(), predicted.len())?;
        let mut counts = vec![0; classes * classes];
        for (&actual, &predicted) in actual.iter().zip(predicted) {
            let class = actual.max(predicted);
            if class as usize >= classes {
                return Err(MetricError::Class { class, classes });
            }
            counts[actual as usize * classes + predicted as usize] += 1;
        }
        Ok(Self { classes, counts })
    }

    /// A published matrix, with a row for each actual class.
    pub fn from_counts<const N: usize>(counts: [[u64; N]; N]) -> Self {
        Self { classes: N, counts: counts.as_flattened().to_vec() }
    }

    /// How many rows of class `actual` got the verdict `predicted`.
    pub fn count(&self, actual: usize, predicted: usize) -> u64 {
        self.counts[actual * self.classes + predicted]
    }

    /// How many rows there are.
    pub fn rows(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// The share of rows whose verdict is their class.
    pub fn accuracy(&self) -> Option<f64> {
        ratio((0..self.classes).map(|class| self.count(class, class)).sum(), self.rows())
    }

    /// The mean F1 of the classes that occur, as a label or as a verdict.
    pub fn macro_f1(&self) -> Option<f64> {
        let scores: Vec<f64> =
            (0..self.classes).filter_map(|class| self.class(class).f1()).collect();
        (!scores.is_empty()).then(|| scores.iter().sum::<f64>() / scores.len() as f64)
    }

    /// One class against the rest.
    pub fn class(&self, class: usize) -> Outcomes {
        let hits = self.counts.get(class * (self.classes + 1)).copied().unwrap_or(0);
        let total = |count: &dyn Fn(usize) -> u64| (0..self.classes).map(count).sum::<u64>();
        let misses = total(&|predicted| self.count(class, predicted)) - hits;
        let false_hits = total(&|actual| self.count(actual, class)) - hits;
        Outcomes {
            true_positives: hits,
            false_positives: false_hits,
            false_negatives: misses,
            true_negatives: self.rows() - hits - false_hits - misses,
        }
    }

    /// Any attack against normal traffic. Its recall is the detection rate, and its false-positive
    /// rate is the false-alarm rate.
    pub fn alarms(&self) -> Outcomes {
        let normal = self.class(NORMAL as usize);
        Outcomes {
            true_positives: normal.true_negatives,
            false_positives: normal.false_negatives,
            false_negatives: normal.false_positives,
            true_negatives: normal.true_positives,
        }
    }

    /// The KDD Cup 99's mean cost a row, if all of the classes, by their `names`, are the Cup's.
    pub fn kdd_cost(&self, names: &[impl AsRef<str>]) -> Option<f64> {
        let place = |class| {
            KDD_CLASSES.iter().position(|kdd| Some(*kdd) == names.get(class).map(AsRef::as_ref))
        };
        let places: Vec<usize> = (0..self.classes).map(place).collect::<Option<_>>()?;
        let costs =
            places.iter().flat_map(|&actual| places.iter().map(move |&to| KDD_COSTS[actual][to]));
        ratio(costs.zip(&self.counts).map(|(cost, count)| cost * count).sum(), self.rows())
    }
}

/// The four outcomes of a yes-or-no question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are the usual ones")]
pub struct Outcomes {
    pub true_positives: u64,
    pub false_positives: u64,
    pub false_negatives: u64,
    pub true_negatives: u64,
}

impl Outcomes {
    /// TP + FN: the rows that are positive.
    pub fn support(self) -> u64 {
        self.true_positives + self.false_negatives
    }

    /// FP + TN: the rows that are not.
    pub fn negatives(self) -> u64 {
        self.false_positives + self.true_negatives
    }

    /// (TP + TN) / all
    pub fn accuracy(self) -> Option<f64> {
        ratio(self.true_positives + self.true_negatives, self.support() + self.negatives())
    }

    /// TP / (TP + FN)
    pub fn recall(self) -> Option<f64> {
        ratio(self.true_positives, self.support())
    }

    /// TP / (TP + FP)
    pub fn precision(self) -> Option<f64> {
        ratio(self.true_positives, self.true_positives + self.false_positives)
    }

    /// FP / (FP + TN)
    pub fn false_positive_rate(self) -> Option<f64> {
        ratio(self.false_positives, self.negatives())
    }

    /// 2 TP / (2 TP + FP + FN)
    pub fn f1(self) -> Option<f64> {
        ratio(2 * self.true_positives, self.support() + self.true_positives + self.false_positives)
    }
}

/// The share of alarms that are real, by Bayes' rule, where `prevalence` of all rows are attacks.
pub fn precision_at_prevalence(
    detection_rate: f64,
    false_alarm_rate: f64,
    prevalence: f64,
) -> Option<f64> {
    let real = detection_rate * prevalence;
    let all = real + false_alarm_rate * (1.0 - prevalence);
    (all > 0.0).then(|| real / all)
}
