//! One classifier raises the alarm, and another names the attack (Abirami, Pandita and Rustagi 2019).

use ids_core::{
    Classifier, FitError, Layout, Learner, NORMAL, Rows, Run, Samples, Scale, Traits, collect,
};
use serde::{Deserialize, Serialize};

/// Any two learners, one after the other. Their findings start with `first_` and `second_`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TwoStage<A, B> {
    /// Learns normal against attack, from all rows.
    pub first: A,
    /// Learns which attack, from the attack rows alone.
    pub second: B,
}

/// A fitted [`TwoStage`]. Only the rows that the first stage flags reach the second.
///
/// The best attack class keeps the first stage's attack score, so alarms and ROC curves are the
/// first stage's. In a row that is not flagged, all attack classes tie.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TwoStageModel<A, B> {
    /// Scores normal and attack.
    pub first: A,
    /// Scores the attack classes. With only one of those, there is nothing for it to do.
    pub second: Option<B>,
}

impl<A: Learner, B: Learner> Learner for TwoStage<A, B> {
    type Model = TwoStageModel<A::Model, B::Model>;

    fn traits(&self) -> Traits {
        Traits::supervised(self.first.traits().row_weights.min(self.second.traits().row_weights))
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<Self::Model, FitError> {
        let data = collect(samples)?.into_owned();
        let attacks = data.select((0..data.len()).filter(|&row| data.labels()[row] != NORMAL));
        let kinds = attacks.labels().iter().map(|label| label - 1).collect();
        let attacks = attacks.with_labels(kinds, data.classes().saturating_sub(1))?;
        let is_attack = data.labels().iter().map(|&label| u32::from(label != NORMAL)).collect();

        let first = fit_stage("first", &self.first, &data.with_labels(is_attack, 2)?, run)?;
        let second =
            (attacks.classes() > 1).then(|| fit_stage("second", &self.second, &attacks, run));
        Ok(TwoStageModel { first, second: second.transpose()? })
    }
}

fn fit_stage<L: Learner>(
    name: &str,
    learner: &L,
    samples: &dyn Samples,
    run: &Run,
) -> Result<L::Model, FitError> {
    let part = run.part(name);
    let model = learner.fit(samples, &part)?;
    part.findings()
        .into_iter()
        .for_each(|(what, finding)| run.report(&format!("{name}_{what}"), finding));
    Ok(model)
}

impl<A: Classifier, B: Classifier> Classifier for TwoStageModel<A, B> {
    fn layout(&self) -> &Layout {
        self.first.layout()
    }

    fn classes(&self) -> usize {
        1 + self.second.as_ref().map_or(1, B::classes)
    }

    fn scale(&self) -> Scale {
        Scale::Logit
    }

    fn is_consistent(&self) -> bool {
        let fits = |second: &B| {
            second.is_consistent() && second.layout() == self.layout() && second.classes() > 0
        };
        self.first.is_consistent()
            && self.first.classes() == 2
            && self.second.as_ref().is_none_or(fits)
    }

    fn score_block(&self, rows: Rows<'_>, scores: &mut [f32]) {
        let (classes, alarms) = (self.classes(), logits(&self.first, rows));
        for (scores, alarm) in scores.chunks_mut(classes).zip(alarms.chunks(2)) {
            scores[0] = alarm[0];
            scores[1..].fill(alarm[1]);
        }
        let flagged: Vec<usize> =
            (0..rows.len()).filter(|row| alarms[2 * row + 1] > alarms[2 * row]).collect();
        let Some(second) = self.second.as_ref().filter(|_| !flagged.is_empty()) else { return };
        let kinds = logits(second, rows.select(flagged.iter().copied()).rows());
        for (&row, kinds) in flagged.iter().zip(kinds.chunks(classes - 1)) {
            let best = kinds.iter().copied().fold(f32::MIN, f32::max);
            let attacks = scores[row * classes + 1..].iter_mut().zip(kinds);
            attacks.for_each(|(score, kind)| *score += kind - best);
        }
    }
}

fn logits(classifier: &impl Classifier, rows: Rows<'_>) -> Vec<f32> {
    let mut scores = vec![0.0; rows.len() * classifier.classes()];
    classifier.score_block(rows, &mut scores);
    scores.into_iter().map(|score| classifier.scale().logit(score) as f32).collect()
}
