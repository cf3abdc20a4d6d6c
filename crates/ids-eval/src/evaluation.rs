//! A model's verdicts on a labelled table, and every figure that follows from them.
#![allow(missing_docs, reason = "each figure is defined once, in the manual")]

use ids_core::{Classifier, NORMAL, Samples, blocks};
use ids_data::Table;
use ids_detector::{Error, Model};
use indexmap::IndexMap;
use serde::Serialize;

use crate::{Confusion, MetricError, Outcomes, Ranking, ratio};

/// What a model made of each row of a labelled table.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// The model's classes, and after them any that only the table has.
    pub classes: Vec<String>,
    /// The class of each row.
    pub actual: Vec<u32>,
    /// The verdict on each row.
    pub predicted: Vec<u32>,
    /// The attack score of each row, from 0 to 1.
    pub attack_scores: Vec<f64>,
    /// Whether training had any row with this row's label. `None` where the labels cannot tell.
    pub is_seen: Option<Vec<bool>>,
    /// Whether only one of the model and the table tells attacks apart.
    pub differs_in_level: bool,
}

/// The figures of an [`Evaluation`]. As JSON, it is what `ids eval --json` prints, and its dotted
/// paths are the metrics of an experiment. `docs/metrics.md` defines each.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    pub rows: u64,
    pub accuracy: Option<f64>,
    pub macro_f1: Option<f64>,
    pub kdd_cost: Option<f64>,
    pub binary: BinaryReport,
    pub classes: IndexMap<String, ClassReport>,
    /// By actual class, and then by verdict.
    pub confusion: IndexMap<String, IndexMap<String, u64>>,
}

/// Any attack against normal traffic.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BinaryReport {
    pub accuracy: Option<f64>,
    #[serde(flatten)]
    pub detection: Detection,
    pub false_alarm_rate: Option<f64>,
    pub precision: Option<f64>,
    pub f1: Option<f64>,
    pub roc_auc: Option<f64>,
    pub average_precision: Option<f64>,
}

/// One class against the rest.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ClassReport {
    pub recall: Option<f64>,
    pub precision: Option<f64>,
    pub f1: Option<f64>,
    pub support: u64,
    #[serde(flatten)]
    pub detection: Detection,
    /// The share of normal rows that got this attack class as their verdict.
    pub false_alarm_rate: Option<f64>,
}

/// The share of some attack rows that raised an alarm, of whatever class.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Detection {
    pub detection_rate: Option<f64>,
    pub seen_detection_rate: Option<f64>,
    pub unseen_detection_rate: Option<f64>,
}

impl Evaluation {
    /// Scores `table`, a block at a time.
    pub fn of(model: &Model, table: &Table) -> Result<Self, Error> {
        let samples = model.encoder().encode(table)?;
        let trained = model.encoder().classes();
        let seen: Vec<bool> =
            table.label_counts().map(|(label, _)| trained.has_seen(label)).collect();
        let is_seen = table.labels()?.into_iter().map(|label| seen[label as usize]);
        let mut evaluation = Self {
            classes: samples.class_names().to_vec(),
            actual: Vec::with_capacity(samples.len()),
            predicted: Vec::with_capacity(samples.len()),
            attack_scores: Vec::with_capacity(samples.len()),
            is_seen: trained.can_tell_unseen(table).then(|| is_seen.collect()),
            differs_in_level: trained.differ_in_level(table),
        };
        for block in blocks(&samples) {
            let block = block?;
            let scores = model.classifier().scores(block.rows())?;
            evaluation.actual.extend(block.labels());
            evaluation.predicted.extend(scores.verdicts());
            evaluation.attack_scores.extend((0..scores.len()).map(|row| scores.attack_score(row)));
        }
        Ok(evaluation)
    }

    /// Works out every figure.
    pub fn report(&self) -> Result<Report, MetricError> {
        let confusion = Confusion::of(self.classes.len(), &self.actual, &self.predicted)?;
        let is_attack: Vec<bool> = self.actual.iter().map(|&class| class != NORMAL).collect();
        let (ranking, alarms) = (Ranking::of(&is_attack, &self.attack_scores)?, confusion.alarms());
        let tallies = self.tally_attacks();
        let names = || self.classes.iter().cloned().enumerate();
        // "dos" is neither right nor wrong for a row that is only labelled "attack".
        let is_comparable = |class: usize| class == 0 || !self.differs_in_level;
        let coarse =
            |classes: &[u32]| classes.iter().map(|&class| class.min(1)).collect::<Vec<_>>();
        let comparable = match self.differs_in_level {
            true => &Confusion::of(2, &coarse(&self.actual), &coarse(&self.predicted))?,
            false => &confusion,
        };
        let class_report = |class: usize, outcomes: Outcomes| ClassReport {
            recall: outcomes.recall().filter(|_| is_comparable(class)),
            precision: outcomes.precision().filter(|_| is_comparable(class)),
            f1: outcomes.f1().filter(|_| is_comparable(class)),
            support: outcomes.support(),
            detection: Detection::of(&tallies[class..=class]),
            false_alarm_rate: ratio(confusion.count(0, class), alarms.negatives())
                .filter(|_| class > 0),
        };
        let verdicts =
            |actual| names().map(|(to, name)| (name, confusion.count(actual, to))).collect();
        Ok(Report {
            rows: confusion.rows(),
            accuracy: comparable.accuracy(),
            macro_f1: comparable.macro_f1(),
            kdd_cost: confusion.kdd_cost(&self.classes),
            binary: BinaryReport {
                accuracy: alarms.accuracy(),
                detection: Detection::of(&tallies),
                false_alarm_rate: alarms.false_positive_rate(),
                precision: alarms.precision(),
                f1: alarms.f1(),
                roc_auc: ranking.roc_auc(),
                average_precision: ranking.average_precision(),
            },
            classes: names()
                .map(|(at, name)| (name, class_report(at, confusion.class(at))))
                .collect(),
            confusion: names().map(|(actual, name)| (name, verdicts(actual))).collect(),
        })
    }

    /// For each class, its attack rows that are unseen, seen, and not known to be either.
    fn tally_attacks(&self) -> Vec<[Tally; 3]> {
        let mut tallies = vec![[Tally::default(); 3]; self.classes.len()];
        let rows = self.actual.iter().zip(&self.predicted).enumerate();
        for (row, (&actual, &predicted)) in rows.filter(|(_, (actual, _))| **actual != NORMAL) {
            let kind = self.is_seen.as_ref().map_or(2, |is_seen| usize::from(is_seen[row]));
            let tally = &mut tallies[actual as usize][kind];
            tally.rows += 1;
            tally.alarms += u64::from(predicted != NORMAL);
        }
        tallies
    }
}

#[derive(Clone, Copy, Default)]
struct Tally {
    rows: u64,
    alarms: u64,
}

impl Detection {
    fn of(classes: &[[Tally; 3]]) -> Self {
        let rate = |kinds: &[usize]| {
            let tallies = || classes.iter().flat_map(|class| kinds.iter().map(|&kind| class[kind]));
            ratio(
                tallies().map(|tally| tally.alarms).sum(),
                tallies().map(|tally| tally.rows).sum(),
            )
        };
        Self {
            detection_rate: rate(&[0, 1, 2]),
            seen_detection_rate: rate(&[1]),
            unseen_detection_rate: rate(&[0]),
        }
    }
}
