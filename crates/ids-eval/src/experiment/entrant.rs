//! The rows of an experiment's tables: models, their variants and sweeps, and the constant verdicts.

use ids_core::NORMAL;
use ids_detector::Settings;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::tuning::SearchSpace;
use super::{ExperimentError, Tier};

/// A sweep of more rows than this is a slip of the pen.
const MOST_ROWS: usize = 1000;

/// A `[model.NAME]` table, or one of its `variants`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ModelSpec {
    algorithm: Option<String>,
    set: Settings,
    full: Settings,
    encoding: Settings,
    deterministic: Option<bool>,
    normal_only: Option<bool>,
    tune: Option<SearchSpace>,
    sweep: Settings,
    variants: IndexMap<String, ModelSpec>,
}

/// One row of the tables.
#[derive(Clone, Debug, Default)]
pub(super) struct Entrant {
    /// The name of the model that it is a variant of, and then that of the variant.
    pub lineage: Vec<String>,
    pub algorithm: String,
    set: Settings,
    full: Settings,
    /// Changes to the trial's encoding.
    pub encoding: Settings,
    /// It makes no random choice, so on a fixed split one seed says all.
    pub deterministic: bool,
    pub normal_only: bool,
    pub tune: Option<SearchSpace>,
    /// Its values of the settings that are swept.
    pub swept: Settings,
}

impl ModelSpec {
    /// The rows that it stands for, by name. `parent` has what it does not say.
    pub fn rows(
        &self,
        name: &str,
        parent: &Entrant,
    ) -> Result<Vec<(String, Entrant)>, ExperimentError> {
        let entrant = Entrant {
            lineage: parent.lineage.iter().cloned().chain([name.to_owned()]).collect(),
            algorithm: self.algorithm.as_ref().unwrap_or(&parent.algorithm).clone(),
            set: parent.set.overlaid(&self.set),
            full: parent.full.overlaid(&self.full),
            encoding: parent.encoding.overlaid(&self.encoding),
            deterministic: self.deterministic.unwrap_or(parent.deterministic),
            normal_only: self.normal_only.unwrap_or(parent.normal_only),
            tune: self.tune.clone().or(parent.tune.clone()),
            swept: Settings::default(),
        };
        let mut rows = Vec::new();
        for (variant, spec) in &self.variants {
            rows.extend(spec.rows(&format!("{name}, {variant}"), &entrant)?);
        }
        if rows.is_empty() {
            rows.push((name.to_owned(), entrant));
        }
        for (key, values) in self.sweep.iter() {
            let values = values.as_array().map_or(&[][..], Vec::as_slice);
            if !(1..=MOST_ROWS).contains(&(rows.len() * values.len())) {
                return Err(ExperimentError::Invalid(format!(
                    "the sweep of {key} in {name} needs a list of values, and may make {MOST_ROWS} rows"
                )));
            }
            let sweep = |row| values.iter().map(move |value| swept(row, key, value));
            rows = rows.iter().flat_map(sweep).collect();
        }
        Ok(rows)
    }
}

fn swept((name, entrant): &(String, Entrant), key: &str, value: &Value) -> (String, Entrant) {
    let mut change = Settings::default();
    change.set(key, value.clone());
    let swept = entrant.swept.overlaid(&change);
    (format!("{name}, {change}"), Entrant { swept, ..entrant.clone() })
}

impl Entrant {
    pub fn settings(&self, tier: Tier) -> Settings {
        let written = match tier {
            Tier::Quick => self.set.overlaid(&self.swept),
            Tier::Full => self.set.overlaid(&self.full).overlaid(&self.swept),
        };
        // TOML has no null.
        let mut settings = written.clone();
        let nulls = written.iter().filter(|(_, value)| *value == "null");
        nulls.for_each(|(key, _)| settings.set(key, Value::Null));
        settings
    }

    pub fn has_full_tier(&self) -> bool {
        self.full != Settings::default()
    }

    /// The settings that differ between the tiers, as they are in `tier`.
    pub fn budget(&self, tier: Tier) -> Option<String> {
        let (settings, mut budget) = (self.settings(tier), Settings::default());
        for (key, value) in settings.iter().filter(|(key, _)| self.full.get(key).is_some()) {
            budget.set(key, value.clone());
        }
        Some(budget.to_string()).filter(|budget| !budget.is_empty())
    }
}

/// A verdict that is given to every row: the floor that a model must beat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Always {
    /// The commonest class in training.
    Majority,
    /// The commonest attack class in training.
    Attack,
}

impl Always {
    pub const ALL: [Self; 2] = [Self::Majority, Self::Attack];

    pub fn name(self) -> &'static str {
        match self {
            Self::Majority => "always majority",
            Self::Attack => "always attack",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|always| always.name() == name)
    }

    /// Its class, given the training rows of each. A tie goes to the lower class.
    pub fn verdict(self, class_rows: &[(String, usize)]) -> u32 {
        // Training may have held no attack, and then class 1 stands for any.
        let first = NORMAL + u32::from(self == Self::Attack);
        let classes = (first..class_rows.len() as u32).rev();
        classes.max_by_key(|&class| class_rows[class as usize].1).unwrap_or(first)
    }
}
