//! Every figure that follows from a model's verdicts.
#![allow(missing_docs, reason = "each figure is defined once, in the manual")]

use ids_core::NORMAL;
use indexmap::IndexMap;
use serde::Serialize;

use super::Evaluation;
use crate::{Confusion, MetricError, Outcomes, Ranking, Spread, ratio};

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
    /// By type of attack, whatever the classes are.
    pub attacks: IndexMap<String, AttackReport>,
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
    pub false_alarms: u64,
    pub normal_rows: u64,
    pub attack_rows: u64,
    pub macro_detection_rate: Option<f64>,
    pub macro_unseen_detection_rate: Option<f64>,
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
    pub false_alarms: Option<u64>,
}

/// The rows of one type of attack.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AttackReport {
    pub support: u64,
    #[serde(flatten)]
    pub detection: Detection,
}

/// The share of some attack rows that raised an alarm, of whatever class.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Detection {
    pub detected: u64,
    pub detection_rate: Option<f64>,
    pub seen_detection_rate: Option<f64>,
    pub unseen_detection_rate: Option<f64>,
}

impl Evaluation {
    /// Works out every figure.
    pub fn report(&self) -> Result<Report, MetricError> {
        let confusion = Confusion::of(self.classes.len(), &self.actual, &self.predicted)?;
        let (ranking, alarms) = (self.ranking()?, confusion.alarms());
        let (tallies, attacks) = (self.tally(&self.actual, self.classes.len()), self.by_attack());
        let mean_of_attacks = |rate: fn(&Detection) -> Option<f64>| {
            let rates = attacks.values().filter_map(|attack| rate(&attack.detection));
            Spread::of(&rates.collect::<Vec<_>>()).map(|spread| spread.mean)
        };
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
            false_alarms: (class > 0).then(|| confusion.count(0, class)),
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
                false_alarms: alarms.false_positives,
                normal_rows: alarms.negatives(),
                attack_rows: alarms.support(),
                macro_detection_rate: mean_of_attacks(|of| of.detection_rate),
                macro_unseen_detection_rate: mean_of_attacks(|of| of.unseen_detection_rate),
                precision: alarms.precision(),
                f1: alarms.f1(),
                roc_auc: ranking.roc_auc(),
                average_precision: ranking.average_precision(),
            },
            classes: names()
                .map(|(at, name)| (name, class_report(at, confusion.class(at))))
                .collect(),
            attacks,
            confusion: names().map(|(actual, name)| (name, verdicts(actual))).collect(),
        })
    }

    /// The rows in the order of their attack scores.
    pub fn ranking(&self) -> Result<Ranking, MetricError> {
        let is_attack: Vec<bool> = self.actual.iter().map(|&class| class != NORMAL).collect();
        Ranking::of(&is_attack, &self.attack_scores)
    }

    fn by_attack(&self) -> IndexMap<String, AttackReport> {
        let tallies = self.tally(&self.attack_types, self.attacks.len());
        let report = |kinds: [Tally; 3]| AttackReport {
            support: kinds.iter().map(|tally| tally.rows).sum(),
            detection: Detection::of(&[kinds]),
        };
        let mut attacks: IndexMap<_, _> =
            self.attacks.iter().cloned().zip(tallies.into_iter().map(report)).collect();
        attacks.retain(|_, attack| attack.support > 0);
        attacks.sort_keys();
        attacks
    }

    /// For each value of `labels`, its attack rows that are unseen, seen, and not known to be either.
    fn tally(&self, labels: &[u32], values: usize) -> Vec<[Tally; 3]> {
        let mut tallies = vec![[Tally::default(); 3]; values];
        let rows = labels.iter().zip(&self.predicted).enumerate();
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
            detected: classes.as_flattened().iter().map(|tally| tally.alarms).sum(),
            detection_rate: rate(&[0, 1, 2]),
            seen_detection_rate: rate(&[1]),
            unseen_detection_rate: rate(&[0]),
        }
    }
}
