//! What a trial trains and tests on, as its TOML says.

use ids_data::{Encoding, ReadOptions};
use serde::Deserialize;

/// The data to train and test on, and how it is encoded.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Trial {
    pub train: Names,
    pub test: Option<Names>,
    /// A table that labels the connections of both.
    pub labels: Option<String>,
    /// In place of `test`: how `train` is parted.
    pub split: Option<Split>,
    /// Only this earliest share of `train` is used, so that choices leave a later test untouched.
    pub earliest: Option<f64>,
    /// Split row by row, as most papers do, so that copies of a row may land on both sides.
    #[serde(default)]
    pub duplicates_may_straddle: bool,
    #[serde(default)]
    pub columns: ReadOptions,
    #[serde(default)]
    pub encoding: Encoding,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "a name, or a list of names")]
pub(super) enum Names {
    One(String),
    Many(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Split {
    /// This share of each label.
    HoldOut(f64),
    Folds(usize),
    /// The latest share of the rows.
    ByTime(f64),
    /// The latest share of the normal rows, and every attack.
    NormalByTime(f64),
    /// Whole types of attack, in turn.
    Attacks(AttackTurns),
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "a number of turns, or a list with each turn's attacks")]
pub(super) enum AttackTurns {
    /// All types are dealt out to at most this many turns.
    Dealt(usize),
    /// The types or classes of each turn.
    Listed(Vec<Names>),
}

impl Names {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Many(names) => names,
        }
    }

    /// As a phrase. A long list is cut short.
    pub fn phrase(&self) -> String {
        match self.all() {
            [first, more @ ..] if more.len() > 2 => format!("{first} and {} more", more.len()),
            names => names.join(" and "),
        }
    }
}

impl Trial {
    /// Whether a model of this trial serves `other` too.
    pub fn trains_like(&self, other: &Self) -> bool {
        *self == Self { test: self.test.clone(), ..other.clone() }
    }

    /// Whether every seed has the same rows.
    pub fn is_fixed(&self) -> bool {
        matches!(self.split, None | Some(Split::ByTime(_) | Split::NormalByTime(_)))
    }

    /// Its protocol, in a sentence or two.
    pub fn protocol(&self) -> String {
        let percent = |share: &f64| (1e4 * share).round() / 100.0;
        let test = match &self.split {
            None => format!("tested on {}", self.test.as_ref().map_or(String::new(), Names::phrase)),
            Some(Split::HoldOut(share)) => {
                format!("less a random {}% of each label to test on", percent(share))
            }
            Some(Split::Folds(folds)) => {
                format!("less each of {folds} stratified folds in turn; the folds are pooled")
            }
            Some(Split::ByTime(share)) => format!("less its latest {}% to test on", percent(share)),
            Some(Split::NormalByTime(share)) => {
                format!("less all attacks and the latest {}% of its normal rows to test on", percent(share))
            }
            Some(Split::Attacks(_)) => {
                "less whole types of attack and a fold of the other rows in turn; the turns are pooled"
                    .to_owned()
            }
        };
        let duplicates = match (&self.split, self.duplicates_may_straddle) {
            (None, _) => "",
            (_, true) => " Duplicates may straddle the split.",
            (_, false) => " No duplicates straddle the split.",
        };
        let part = self.earliest.map(|share| format!("the earliest {}% of ", percent(&share)));
        let (part, train) = (part.unwrap_or_default(), self.train.phrase());
        format!("Trained on {part}{train}, {test}.{duplicates}")
    }
}
