//! From connections to the numbers and categories that a model learns from.

mod common;

use std::sync::LazyLock;

use self::common::Common;
use crate::kdd::{self, Value};
use crate::{Connection, Word};

const KDD_CATEGORIES: [&str; 3] = ["protocol_type", "service", "flag"];
static KDD_NUMBERS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    kdd::NAMES.into_iter().filter(|name| !KDD_CATEGORIES.contains(name)).collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FeatureSet {
    Common,
    /// For models that were trained on a KDD data set.
    Kdd,
}

impl FeatureSet {
    pub fn numbers(self) -> &'static [&'static str] {
        match self {
            Self::Common => &common::NUMBERS,
            Self::Kdd => &KDD_NUMBERS,
        }
    }

    pub fn categories(self) -> &'static [&'static str] {
        match self {
            Self::Common => &common::CATEGORIES,
            Self::Kdd => &KDD_CATEGORIES,
        }
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.numbers().iter().chain(self.categories()).copied()
    }
}

/// The windows of one feature set, and its latest row.
pub(crate) struct Extractor {
    windows: Windows,
    numbers: Vec<f32>,
    categories: Vec<Word>,
}

enum Windows {
    Common(Common),
    Kdd(kdd::Features),
}

impl Extractor {
    pub fn new(set: FeatureSet) -> Self {
        let windows = match set {
            FeatureSet::Common => Windows::Common(Common::default()),
            FeatureSet::Kdd => Windows::Kdd(kdd::Features::default()),
        };
        Self { windows, numbers: Vec::new(), categories: Vec::new() }
    }

    /// The features of the next connection, in the order of the set's names.
    pub fn next(&mut self, connection: &Connection) -> (&[f32], &[Word]) {
        self.numbers.clear();
        self.categories.clear();
        match &mut self.windows {
            Windows::Common(windows) => {
                let (numbers, categories) = windows.row(connection);
                self.numbers.extend(numbers);
                self.categories.extend(categories);
            }
            Windows::Kdd(windows) => {
                for value in windows.row(connection) {
                    match value {
                        Value::Name(name) => self.categories.push(Word::new(name)),
                        Value::Count(count) => self.numbers.push(count as f32),
                        Value::Percent(percent) => self.numbers.push(f32::from(percent) / 100.0),
                    }
                }
            }
        }
        (&self.numbers, &self.categories)
    }
}
