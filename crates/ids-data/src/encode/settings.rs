use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ClassLevel;

/// How a table becomes rows for a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Encoding {
    /// How finely attacks are told apart.
    pub classes: ClassLevel,
    /// The label of normal traffic, if it is not `normal`, `benign`, `0` or `false`.
    pub normal: Option<String>,
    /// Take `ln(1 + |x|)`, with the sign of `x`, first. Byte counts span nine decades.
    pub log: bool,
    /// How numbers are scaled.
    pub scaling: Scaling,
    /// Z-scores stop at plus and minus this. Zero sets no limit.
    pub clip: f32,
    /// What categories become.
    pub categories: Categories,
    /// Only this many of a column's commonest values are told apart; the rest count as unseen.
    pub max_categories: usize,
    /// Features to leave out, although the table has them.
    pub without: Vec<String>,
    /// Keep only features whose Pearson correlation with the class code is above this in size.
    pub min_correlation: Option<f64>,
    /// Compare the correlation itself, and not its size, as Kaliraj and Subramani do.
    pub signed_correlation: bool,
    /// Drop each number that is constant, or of whose variance the numbers before it explain this
    /// share or more.
    pub max_dependence: Option<f64>,
    /// The order of the ordinal codes of a column, from 1; values that are not listed follow
    /// alphabetically. The entry `class` orders the class codes of the correlation.
    pub orders: BTreeMap<String, Vec<String>>,
}

/// How numbers are scaled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scaling {
    /// Not at all.
    None,
    /// To a mean of zero and a variance of one.
    ZScore,
    /// So that the training rows run from zero to one.
    MinMax,
}

/// What categories become.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Categories {
    /// A group of columns, of which one is set. An unseen value sets none.
    OneHot,
    /// A number, scaled like the others. An unseen value counts as missing.
    Ordinal,
}

impl Default for Encoding {
    fn default() -> Self {
        Self {
            classes: ClassLevel::Family,
            normal: None,
            log: true,
            scaling: Scaling::ZScore,
            clip: 4.0,
            categories: Categories::OneHot,
            max_categories: 256,
            without: Vec::new(),
            min_correlation: None,
            signed_correlation: false,
            max_dependence: None,
            orders: BTreeMap::new(),
        }
    }
}
