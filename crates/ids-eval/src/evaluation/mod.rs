//! A model's verdicts on a labelled table.

mod report;

use ids_core::{Classifier, NORMAL, blocks};
use ids_data::{Classes, DataError, Table};
use ids_detector::{Error, Model};
use serde::{Deserialize, Serialize};

pub use self::report::{AttackReport, BinaryReport, ClassReport, Detection, Report};

/// What a model made of each row of a labelled table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    /// The model's classes, and after them any that only the table has.
    pub classes: Vec<String>,
    /// The class of each row.
    pub actual: Vec<u32>,
    /// The verdict on each row.
    pub predicted: Vec<u32>,
    /// The attack score of each row, from 0 to 1.
    pub attack_scores: Vec<f64>,
    /// `normal`, and then each type of attack that the labels tell apart.
    pub attacks: Vec<String>,
    /// The place of each row's label in `attacks`.
    pub attack_types: Vec<u32>,
    /// Whether training had any row with this row's label. `None` where the labels cannot tell.
    pub is_seen: Option<Vec<bool>>,
    /// Whether only one of the model and the table tells attacks apart.
    pub differs_in_level: bool,
}

impl Evaluation {
    /// Scores `table`, a block at a time.
    pub fn of(model: &Model, table: &Table) -> Result<Self, Error> {
        model.check_ready()?;
        let samples = model.encoder().encode(table)?;
        let (mut predicted, mut attack_scores) = (Vec::new(), Vec::new());
        for block in blocks(&samples) {
            let scores = model.classifier().scores(block?.rows())?;
            predicted.extend(scores.verdicts());
            attack_scores.extend((0..scores.len()).map(|row| scores.attack_score(row)));
        }
        let labelled = Self::constant(model.encoder().classes(), table, NORMAL)?;
        Ok(Self { predicted, attack_scores, ..labelled })
    }

    /// That of a model with the `trained` classes, which gives every row one `verdict`.
    pub fn constant(trained: &Classes, table: &Table, verdict: u32) -> Result<Self, DataError> {
        fn of_rows<T: Copy>(labels: &[u32], of_label: &[T]) -> Vec<T> {
            labels.iter().map(|&label| of_label[label as usize]).collect()
        }
        let labels = table.labels()?;
        let ((classes, class_of), (attacks, type_of)) =
            (trained.classify(table), trained.attack_types(table));
        let seen: Vec<bool> =
            table.label_counts().map(|(label, _)| trained.has_seen(label)).collect();
        Ok(Self {
            classes,
            actual: of_rows(&labels, &class_of),
            predicted: vec![verdict; labels.len()],
            attack_scores: vec![f64::from(verdict != NORMAL); labels.len()],
            attacks,
            attack_types: of_rows(&labels, &type_of),
            is_seen: trained.can_tell_unseen(table).then(|| of_rows(&labels, &seen)),
            differs_in_level: trained.differ_in_level(table),
        })
    }

    /// These rows and then those of `other`, such as the next fold. Classes match by name.
    pub fn pooled(mut self, other: Self) -> Self {
        let class_of = places(&mut self.classes, other.classes);
        self.actual.extend(other.actual.iter().map(|&class| class_of[class as usize]));
        self.predicted.extend(other.predicted.iter().map(|&class| class_of[class as usize]));
        let type_of = places(&mut self.attacks, other.attacks);
        self.attack_types.extend(other.attack_types.iter().map(|&at| type_of[at as usize]));
        self.attack_scores.extend(other.attack_scores);
        self.is_seen = self.is_seen.zip(other.is_seen).map(|(ours, more)| [ours, more].concat());
        self.differs_in_level |= other.differs_in_level;
        self
    }
}

/// The place of each of `more` in `names`, which gains those that it lacks.
fn places(names: &mut Vec<String>, more: Vec<String>) -> Vec<u32> {
    let place = |name| {
        let at = names.iter().position(|known| *known == name).unwrap_or(names.len());
        names.extend((at == names.len()).then_some(name));
        at as u32
    };
    more.into_iter().map(place).collect()
}
