use crate::{MetricError, ratio, same_length};

/// How well scores put positive rows above negative ones, whatever the threshold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ranking {
    /// True and false positives at each threshold, from flagging nothing to flagging everything.
    /// Rows that tie are flagged together.
    steps: Vec<(u64, u64)>,
}

impl Ranking {
    /// Ranks rows by score, highest first.
    pub fn of(is_positive: &[bool], scores: &[f64]) -> Result<Self, MetricError> {
        same_length(is_positive.len(), scores.len())?;
        if let Some(row) = scores.iter().position(|score| score.is_nan()) {
            return Err(MetricError::NanScore { row });
        }
        let mut rows: Vec<(f64, bool)> =
            scores.iter().copied().zip(is_positive.iter().copied()).collect();
        rows.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let (mut steps, mut flagged) = (vec![(0, 0)], (0, 0));
        for tied in rows.chunk_by(|a, b| a.0 == b.0) {
            let positives = tied.iter().filter(|row| row.1).count() as u64;
            flagged = (flagged.0 + positives, flagged.1 + tied.len() as u64 - positives);
            steps.push(flagged);
        }
        Ok(Self { steps })
    }

    /// The area under the ROC curve: the chance that a positive row outranks a negative one, with
    /// a tie counting half.
    pub fn roc_auc(&self) -> Option<f64> {
        let &(positives, negatives) = self.steps.last()?;
        let strip =
            |pair: &[(u64, u64)]| (pair[1].1 - pair[0].1) as f64 * (pair[0].0 + pair[1].0) as f64;
        let area = self.steps.windows(2).map(strip).sum::<f64>() / 2.0;
        (positives > 0 && negatives > 0).then(|| area / positives as f64 / negatives as f64)
    }

    /// The best recall of any threshold whose false-positive rate is at most `rate`.
    pub fn recall_at(&self, rate: f64) -> Option<f64> {
        let &(positives, negatives) = self.steps.last().filter(|all| all.1 > 0)?;
        let within = self.steps.partition_point(|step| step.1 as f64 / negatives as f64 <= rate);
        ratio(self.steps[within.checked_sub(1)?].0, positives)
    }

    /// The precision of the highest threshold that flags a row and reaches `recall`.
    pub fn precision_at(&self, recall: f64) -> Option<f64> {
        let &(positives, _) = self.steps.last().filter(|all| all.0 > 0)?;
        let short = self.steps.partition_point(|step| (step.0 as f64 / positives as f64) < recall);
        self.steps.get(short.max(1)).and_then(|step| ratio(step.0, step.0 + step.1))
    }

    /// The precision at each threshold, weighted by the recall gained there.
    pub fn average_precision(&self) -> Option<f64> {
        let &(positives, _) = self.steps.last()?;
        let gain = |pair: &[(u64, u64)]| {
            (pair[1].0 - pair[0].0) as f64 * pair[1].0 as f64 / (pair[1].0 + pair[1].1) as f64
        };
        (positives > 0).then(|| self.steps.windows(2).map(gain).sum::<f64>() / positives as f64)
    }
}
