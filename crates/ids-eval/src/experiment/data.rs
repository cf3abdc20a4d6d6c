//! Reads a trial's files, and parts their rows.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use ids_core::{NORMAL, Seed};
use ids_data::{Classes, Encoding, Input, Purpose, Recipe, Table};
use ids_flow::Rules;

use super::provenance::Source;
use super::trial::{AttackTurns, Names, Split, Trial};
use super::{Bench, ExperimentError};
use crate::split::{Side, Splitter, groups_of};

/// The rows of some files.
pub(super) struct Part {
    pub table: Table,
    pub source: Source,
    hashes: Vec<u128>,
    /// The same number for rows that are duplicates.
    pub groups: Vec<u32>,
}

/// The tables of trials that differ only in their test files.
pub(super) struct TrialData<'a> {
    pub trial: &'a Trial,
    pub train: Part,
    /// The name of each trial, and its test files unless it has a split.
    pub tests: Vec<(&'a str, Option<Part>)>,
}

impl Part {
    /// Reads training data, or with `like` test data.
    fn read(
        files: &Names,
        trial: &Trial,
        like: Option<&Self>,
        bench: &Bench<'_>,
    ) -> Result<Self, ExperimentError> {
        let inputs: Vec<Input> = files.all().iter().map(|file| (bench.locate)(file)).collect();
        // Test rows need labels, even where training rows do not.
        let recipe = like.map(|it| Recipe { normal_only: false, ..it.table.recipe().clone() });
        let purpose = recipe.as_ref().map_or(Purpose::Train(&trial.columns), Purpose::Evaluate);
        let labels = trial.labels.as_deref().map(|name| (name, (bench.locate)(name)));
        let rules = labels.as_ref().map(|(_, input)| Rules::load(Path::new(&input.name())));
        let table = ids_flow::read(&inputs, purpose, rules.transpose()?.as_ref())?;
        let named = files.all().iter().map(String::as_str).zip(&inputs);
        Self::of(table, named.chain(labels.as_ref().map(|(name, input)| (*name, input))))
    }

    /// `table`, which was read from these inputs with these names.
    pub fn of<'a>(
        table: Table,
        inputs: impl Iterator<Item = (&'a str, &'a Input)>,
    ) -> Result<Self, ExperimentError> {
        let hashes = table.row_hashes()?;
        let source = Source::of(inputs, &table, &hashes)?;
        Ok(Self { table, source, groups: groups_of(&hashes), hashes })
    }
}

impl<'a> TrialData<'a> {
    pub fn read(
        trials: &[(&'a String, &'a Trial)],
        bench: &Bench<'_>,
    ) -> Result<Self, ExperimentError> {
        let trial = trials[0].1;
        let mut train = Part::read(&trial.train, trial, None, bench)?;
        if let Some(share) = trial.earliest {
            let (table, labels) = (&train.table, train.table.labels()?);
            let sides = Splitter::of_rows(&labels).by_time(&times(table, trial)?, 1.0 - share)?;
            train.table = table.filter(|row| sides[row] == Side::Train)?;
            train.hashes = train.table.row_hashes()?;
            train.groups = groups_of(&train.hashes);
        }
        // Labels that no model can learn from are the data's fault, and not each model's.
        classes_of(&train.table, &trial.encoding)?;
        let read_test = |&(name, trial): &(&'a String, &Trial)| {
            let read = |files| Part::read(files, trial, Some(&train), bench);
            Ok((name.as_str(), trial.test.as_ref().map(read).transpose()?))
        };
        let tests = trials.iter().map(read_test).collect::<Result<_, ExperimentError>>()?;
        Ok(Self { trial, train, tests })
    }

    /// The side of each training row, for each turn. With test files there are none.
    pub fn turns(&self, seed: Seed) -> Result<Vec<Vec<Side>>, ExperimentError> {
        let Some(split) = &self.trial.split else { return Ok(Vec::new()) };
        let (table, labels) = (&self.train.table, self.train.table.labels()?);
        let splitter = match self.trial.duplicates_may_straddle {
            true => Splitter::of_rows(&labels),
            false => Splitter::keeping_together(&labels, &self.train.groups)?,
        };
        Ok(match split {
            Split::HoldOut(share) => vec![splitter.hold_out(*share, seed)?],
            Split::Folds(folds) => splitter.folds(*folds, seed)?,
            Split::ByTime(share) => vec![splitter.by_time(&times(table, self.trial)?, *share)?],
            Split::NormalByTime(share) => {
                let class_of = classes_of(table, &self.trial.encoding)?.classify(table).1;
                let is_normal = |row: &usize| class_of[labels[*row] as usize] == NORMAL;
                let (mut times, rows) = (times(table, self.trial)?, 0..table.len());
                rows.clone().filter(|row| !is_normal(row)).for_each(|row| times[row] = f64::MAX);
                let early = (1.0 - share) * rows.filter(is_normal).count() as f64;
                vec![splitter.by_time(&times, 1.0 - early / table.len() as f64)?]
            }
            Split::Attacks(turns) => splitter.hold_out_labels(&self.held_labels(turns)?, seed)?,
        })
    }

    /// The labels that each turn holds out.
    fn held_labels(&self, turns: &AttackTurns) -> Result<Vec<Vec<u32>>, ExperimentError> {
        let table = &self.train.table;
        let classes = classes_of(table, &self.trial.encoding)?;
        let ((types, type_of), (families, family_of)) =
            (classes.attack_types(table), classes.classify(table));
        let (mut rows, mut family) = (vec![0; types.len()], vec![0; types.len()]);
        for (label, (_, count)) in table.label_counts().enumerate() {
            rows[type_of[label] as usize] += count;
            family[type_of[label] as usize] = family_of[label] as usize;
        }
        let mut attacks: Vec<usize> = (1..types.len()).collect();
        if attacks.len() < 2 {
            return Err(ExperimentError::OneAttack(self.trial.train.phrase()));
        }
        // Dealt in this order, a turn leaves each family some of its types, and some large ones.
        attacks.sort_by_key(|&at| (family[at], Reverse(rows[at]), &types[at]));

        let named = |name: &String| {
            let is_named = |at: usize| {
                [&types[at], &families[family[at]]].iter().any(|it| it.eq_ignore_ascii_case(name))
            };
            let found: Vec<usize> = attacks.iter().copied().filter(|&at| is_named(at)).collect();
            let unknown = || ExperimentError::unknown("attack", name, &types[1..]);
            Some(found).filter(|found| !found.is_empty()).ok_or_else(unknown)
        };
        let held: Vec<Vec<usize>> = match turns {
            AttackTurns::Dealt(turns) => (0..attacks.len().min(*turns))
                .map(|turn| attacks[turn..].iter().copied().step_by(*turns).collect())
                .collect(),
            AttackTurns::Listed(turns) => (turns.iter())
                .map(|turn| {
                    Ok(turn.all().iter().map(named).collect::<Result<Vec<_>, _>>()?.concat())
                })
                .collect::<Result<_, ExperimentError>>()?,
        };
        let labels = |held: &Vec<usize>| {
            let is_held = |&label: &u32| held.contains(&(type_of[label as usize] as usize));
            (0..type_of.len() as u32).filter(is_held).collect()
        };
        Ok(held.iter().map(labels).collect())
    }

    /// What a reader of the trial's tables should know about its rows.
    pub fn caveat(&self, test: Option<&Part>) -> Result<Option<String>, ExperimentError> {
        let turns = self.turns(Seed(1))?;
        let count = |side| turns.iter().flatten().filter(|&&it| it == side).count();
        if let Some(test) = test {
            let trained: HashSet<&u128> = self.train.hashes.iter().collect();
            let repeats = test.hashes.iter().filter(|hash| trained.contains(hash)).count();
            let (rows, share) = (test.table.len(), repeats as f64 / test.table.len() as f64);
            return Ok((repeats > 0).then(|| {
                format!(
                    "Test rows with the features of a training row: {repeats} of {rows} ({:.1}%).",
                    100.0 * share
                )
            }));
        }
        let unused = count(Side::Unused);
        Ok((unused > 0 && self.trial.is_fixed()).then(|| {
            let late = unused + count(Side::Test);
            format!("Late rows left out because they repeat an earlier row: {unused} of {late}.")
        }))
    }
}

fn times(table: &Table, trial: &Trial) -> Result<Vec<f64>, ExperimentError> {
    table.times()?.ok_or_else(|| ExperimentError::NoTimes(trial.train.phrase()))
}

pub(super) fn classes_of(table: &Table, encoding: &Encoding) -> Result<Classes, ExperimentError> {
    Ok(Classes::of(table, encoding.classes, encoding.normal.as_deref())?)
}

pub(super) fn normal_rows(table: &Table, encoding: &Encoding) -> Result<Table, ExperimentError> {
    Ok(classes_of(table, encoding)?.normal_rows(table, usize::MAX)?)
}

/// The rows to train on, and those to test on.
pub(super) fn parted(table: &Table, sides: &[Side]) -> Result<(Table, Table), ExperimentError> {
    let part = |side| table.filter(|row| sides[row] == side);
    Ok((part(Side::Train)?, part(Side::Test)?))
}
