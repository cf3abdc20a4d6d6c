use std::collections::{BTreeMap, BTreeSet};

use ids_core::NORMAL;
use serde::{Deserialize, Serialize};

use crate::names::{label_key, label_name};
use crate::{DataError, Table, limits};

/// The name of the normal class, however the data spells it.
pub const NORMAL_NAME: &str = "normal";
/// The name of the other class at [`ClassLevel::Binary`].
const ATTACK_NAME: &str = "attack";
/// The class of the alerts of a model that has seen normal rows alone.
pub const ANOMALY_NAME: &str = "anomaly";
const NORMAL_KEYS: [&str; 4] = [NORMAL_NAME, "benign", "0", "false"];
/// Labels that say that a row is an attack, and not which.
const ATTACK_KEYS: [&str; 9] = [
    ATTACK_NAME,
    ANOMALY_NAME,
    "anomalous",
    "abnormal",
    "malicious",
    "malware",
    "intrusion",
    "1",
    "true",
];

/// Whether `label` is a usual name of normal traffic.
pub fn is_normal(label: &str) -> bool {
    NORMAL_KEYS.contains(&&*label_key(label))
}

fn is_any_attack(label: &str) -> bool {
    ATTACK_KEYS.contains(&&*label_key(label))
}

/// Whether `key` is `pattern`, in which `*` stands for any text.
fn fits(key: &str, pattern: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return key == pattern };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = key.strip_prefix(start).and_then(|key| key.strip_suffix(end));
    let find = |key, part| Some(str::split_once(key, part)?.1);
    inner.and_then(|key| middle.split('*').try_fold(key, find)).is_some()
}

/// How finely attacks are told apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClassLevel {
    /// Normal or attack.
    Binary,
    /// The attack's family where the data set has families, and otherwise the label itself.
    #[default]
    Family,
    /// The label itself.
    Attack,
}

/// The classes of a training table, normal first and then by name, and how labels map to them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Classes {
    pub(crate) names: Vec<String>,
    level: ClassLevel,
    normal_keys: Vec<String>,
    families: BTreeMap<String, String>,
    pub(crate) seen_keys: BTreeSet<String>,
}

impl Classes {
    /// The classes of `table`. `normal` is the label of normal traffic, if it is not a usual one.
    pub fn of(table: &Table, level: ClassLevel, normal: Option<&str>) -> Result<Self, DataError> {
        let (mut classes, has_normal) = Self::survey(table, level, normal);
        let (is_named, normal) = (normal.is_some(), normal.or(table.recipe().normal()));
        let column = table.recipe().label.clone().ok_or(DataError::Unlabelled)?;
        let files = table.files();
        if classes.names.len() > limits::CLASSES {
            return Err(DataError::TooManyClasses { files, column, found: classes.names.len() });
        }
        // Rows without labels are called normal too, so a label that was asked for must be found.
        if !has_normal || is_named && table.recipe().normal_only && !classes.has_named_normal() {
            return Err(classes.no_normal_class(table, normal));
        }
        if classes.names.len() == 1 {
            classes.names.push(ANOMALY_NAME.to_owned());
        }
        Ok(classes)
    }

    /// A table of the normal rows of `table`, or of at most `most` that are evenly spaced.
    pub fn normal_rows(&self, table: &Table, most: usize) -> Result<Table, DataError> {
        let is_normal: Vec<bool> = self.classify(table).1.iter().map(|&it| it == NORMAL).collect();
        let counts = table.label_counts().zip(&is_normal);
        let rows: usize = counts.map(|((_, rows), &is_normal)| rows * usize::from(is_normal)).sum();
        let (stride, mut seen) = (rows.div_ceil(most.max(1)), 0);
        table.filter_by_label(|label| {
            seen += usize::from(is_normal[label]);
            is_normal[label] && (seen - 1) % stride == 0
        })
    }

    /// The rows of each class that `table` holds, for a look at data that may not be fit to train on.
    pub fn counts(table: &Table, level: ClassLevel, normal: Option<&str>) -> Vec<(String, usize)> {
        let (classes, _) = Self::survey(table, level, normal);
        let mut counts: Vec<_> = classes.names.iter().map(|name| (name.clone(), 0)).collect();
        for (class, (_, rows)) in classes.classify(table).1.into_iter().zip(table.label_counts()) {
            if rows > 0 {
                counts[class as usize].1 += rows;
            }
        }
        counts.retain(|&(_, rows)| rows > 0);
        counts
    }

    /// The classes that `table` holds, fit to train on or not, and whether any row is normal.
    pub fn survey(table: &Table, level: ClassLevel, normal: Option<&str>) -> (Self, bool) {
        let normal = normal.or(table.recipe().normal());
        let normal_keys =
            normal.map_or(NORMAL_KEYS.map(String::from).into(), |name| vec![label_key(name)]);
        let mut labels: Vec<_> = table.label_counts().filter(|&(_, rows)| rows > 0).collect();
        let seen_keys: BTreeSet<_> = labels.iter().map(|(label, _)| label_key(label)).collect();
        let families = table.recipe().families.clone();
        let mut classes = Self { names: Vec::new(), level, normal_keys, families, seen_keys };

        // The commonest spelling comes last, and so names its class.
        labels.sort_by_key(|&(label, rows)| (rows, label));
        let names = labels.iter().map(|(label, _)| classes.name_of(label));
        let mut by_key: BTreeMap<_, _> = names.map(|name| (label_key(&name), name)).collect();
        let has_normal = by_key.remove(NORMAL_NAME).is_some();
        classes.names = [NORMAL_NAME.to_owned()].into_iter().chain(by_key.into_values()).collect();
        (classes, has_normal)
    }

    /// The name of each class.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether any training row had this label.
    pub fn has_seen(&self, label: &str) -> bool {
        let is_seen_vaguely =
            is_any_attack(label) && self.seen_keys.iter().any(|key| is_any_attack(key));
        self.seen_keys.contains(&label_key(label)) || is_seen_vaguely
    }

    /// The class of each of [`Table::label_counts`], and the names of all classes. A class that
    /// training never saw is added after those that it did.
    pub fn classify(&self, table: &Table) -> (Vec<String>, Vec<u32>) {
        let mut names = self.names.clone();
        let mut by_key: BTreeMap<_, _> =
            names.iter().map(|name| label_key(name)).zip(0..).collect();
        if self.is_binary() {
            by_key.extend(ATTACK_KEYS.map(|key| (key.to_owned(), 1)));
        }
        let class_of = |(label, rows)| {
            let name = if rows > 0 { self.name_of(label) } else { NORMAL_NAME.to_owned() };
            *by_key.entry(label_key(&name)).or_insert_with(|| {
                names.push(name);
                names.len() as u32 - 1
            })
        };
        let classes = table.label_counts().map(class_of).collect();
        (names, classes)
    }

    /// As [`Classes::classify`], with each type of attack as a class of its own.
    pub fn attack_types(&self, table: &Table) -> (Vec<String>, Vec<u32>) {
        let names = vec![NORMAL_NAME.to_owned()];
        Self { names, level: ClassLevel::Attack, ..self.clone() }.classify(table)
    }

    /// Whether one of these classes and the labels of `table` only says "attack", while the other
    /// tells attacks apart. Verdicts and labels can then be compared as attack or normal alone.
    pub fn differ_in_level(&self, table: &Table) -> bool {
        let labels = table.label_counts().filter(|&(_, rows)| rows > 0);
        let attacks: Vec<_> =
            labels.filter(|(label, _)| self.name_of(label) != NORMAL_NAME).collect();
        let vague = attacks.iter().filter(|(label, _)| is_any_attack(label)).count();
        match self.level {
            _ if attacks.is_empty() => false,
            ClassLevel::Binary => false,
            _ if self.is_binary() => vague == 0,
            _ => vague == attacks.len() && !self.names.iter().any(|name| is_any_attack(name)),
        }
    }

    /// Whether training and `table` label attacks alike, so that [`Classes::has_seen`] can tell.
    pub fn can_tell_unseen(&self, table: &Table) -> bool {
        let labels = table.label_counts().filter(|&(_, rows)| rows > 0);
        self.level_of(self.seen_keys.iter().map(String::as_str))
            == self.level_of(labels.map(|(label, _)| label))
    }

    /// `table`, in which normal traffic has the label `normal`, as these classes would have it.
    /// `*` stands for any text.
    pub fn with_normal_label(&self, table: &Table, normal: &str) -> Result<Table, DataError> {
        let (own, _) = Self::survey(table, ClassLevel::Attack, Some(normal));
        if !own.has_named_normal() {
            return Err(own.no_normal_class(table, Some(normal)));
        }
        table.relabelled(|label| match own.name_of(label) == NORMAL_NAME {
            true => NORMAL_NAME,
            // Such as 0, in data whose normal rows have 1.
            false if self.name_of(label) == NORMAL_NAME => ATTACK_NAME,
            false => label,
        })
    }

    fn has_named_normal(&self) -> bool {
        self.seen_keys.iter().any(|key| self.names_normal(key))
    }

    fn names_normal(&self, key: &str) -> bool {
        self.normal_keys.iter().any(|normal| fits(key, normal))
    }

    fn no_normal_class(self, table: &Table, normal: Option<&str>) -> DataError {
        if table.recipe().normal_only && self.seen_keys.iter().eq([NORMAL_NAME]) {
            let reason = format!(
                "no row is labelled {:?}; name the label column with --label, or leave out --normal",
                normal.unwrap_or_default()
            );
            return DataError::Unfit { file: table.files(), reason };
        }
        let (files, column) = (table.files(), table.recipe().label.clone().unwrap_or_default());
        let wanted = normal.map_or("normal, benign or 0".to_owned(), |name| format!("{name:?}"));
        let labels = self.seen_keys.into_iter().collect();
        DataError::NoNormalClass { files, column, wanted, labels }
    }

    /// How finely `labels` tell attacks apart.
    fn level_of<'a>(&self, labels: impl Iterator<Item = &'a str>) -> ClassLevel {
        let names_attack =
            |label: &&str| !is_any_attack(label) && self.name_of(label) != NORMAL_NAME;
        let keys: BTreeSet<String> = labels.filter(names_attack).map(label_key).collect();
        let is_family = |key: &String| keys.contains(key) && !self.families.contains_key(key);
        if keys.is_empty() {
            ClassLevel::Binary
        } else if self.families.values().any(|family| is_family(&label_key(family))) {
            ClassLevel::Family
        } else {
            ClassLevel::Attack
        }
    }

    fn is_binary(&self) -> bool {
        matches!(&self.names[..], [_, attack] if is_any_attack(attack))
    }

    fn name_of(&self, label: &str) -> String {
        let key = label_key(label);
        let is_normal = key == NORMAL_NAME || self.names_normal(&key);
        match (self.level, self.families.get(&key)) {
            _ if is_normal => NORMAL_NAME.to_owned(),
            (ClassLevel::Binary, _) => ATTACK_NAME.to_owned(),
            (ClassLevel::Family, Some(family)) => family.clone(),
            _ => label_name(label),
        }
    }
}
