use std::cmp::Reverse;

use rayon::prelude::*;

use super::dependence::independent;
use super::moments::Moments;
use super::{Categories, Encoder, Encoding, NO_CLIP, Number, Scaling, TASK_ROWS};
use crate::names::{Spelling, category_key, same_column};
use crate::table::Dictionary;
use crate::{Classes, DataError, Table};

/// The entry of [`Encoding::orders`] for the class codes.
const CLASS_ORDER: &str = "class";

impl Encoder {
    /// Learns the classes, categories and scales of `table`, which must hold training rows only.
    pub fn fit(table: &Table, encoding: &Encoding) -> Result<Self, DataError> {
        let (encoder, survey) = Survey::of(table, encoding)?;
        let is_correlated = |feature: usize| {
            let r = survey.correlation(feature);
            let strength = if encoding.signed_correlation { r } else { r.abs() };
            encoding.min_correlation.is_none_or(|least| strength > least)
        };
        let mut encoder = encoder.scaled(&survey.moments, encoding, is_correlated)?;
        if let Some(limit) = encoding.max_dependence.filter(|_| !encoder.numbers.is_empty()) {
            let mut is_kept = independent(&encoder.encode(table)?, limit)?.into_iter();
            encoder.numbers.retain(|_| is_kept.next() == Some(true));
        }
        encoder.unless_featureless()
    }

    /// This unscaled encoder with the features that are wanted, and that `encoding` leaves in.
    pub(super) fn scaled(
        mut self,
        moments: &Moments,
        encoding: &Encoding,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Result<Self, DataError> {
        let names: Vec<&String> = self.recipe.features().collect();
        let find = |name: &String| {
            let unknown =
                || DataError::Encoding(format!("without names {name:?}, which is no feature"));
            names.iter().position(|feature| same_column(feature, name)).ok_or_else(unknown)
        };
        let without = encoding.without.iter().map(find).collect::<Result<Vec<_>, _>>()?;
        for feature in (0..names.len()).filter(|at| !without.contains(at) && is_wanted(*at)) {
            match feature.checked_sub(self.recipe.numbers.len()) {
                Some(column) if encoding.categories == Categories::OneHot => {
                    self.one_hot.push(column)
                }
                _ => self.numbers.push(scaled(feature, moments, encoding.scaling)),
            }
        }
        Ok(self)
    }

    pub(super) fn unless_featureless(self) -> Result<Self, DataError> {
        if self.layout().features() == 0 {
            let advice = "no feature is left; lower min_correlation, or raise max_dependence";
            return Err(DataError::Encoding(advice.to_owned()));
        }
        Ok(self)
    }

    /// The moments of every feature of the recipe. `label_codes` has a class code for each label.
    pub(super) fn moments(&self, table: &Table, label_codes: &[f64]) -> Result<Moments, DataError> {
        let (encoded, features) = (self.encode(table)?, self.recipe.features().count());
        let sum_task = |start: &usize| {
            let rows = *start..table.len().min(start + TASK_ROWS);
            let plain = encoded.plain(rows.clone())?;
            let codes: Vec<f64> = plain.labels.iter().map(|&at| label_codes[at as usize]).collect();
            Ok::<_, DataError>(Moments::of(features, &plain.values, &codes, table.weights_of(rows)))
        };
        let mut moments = Moments::new(features);
        let starts: Vec<usize> = (0..table.len()).step_by(TASK_ROWS).collect();
        for wave in starts.chunks(64 * rayon::current_num_threads()) {
            let sums: Vec<Moments> = wave.par_iter().map(sum_task).collect::<Result<_, _>>()?;
            sums.iter().for_each(|sums| moments.add(sums));
        }
        Ok(moments)
    }

    /// Each feature's Pearson correlation with the class code, as [`Encoder::fit`] selects by it.
    pub fn correlations(
        table: &Table,
        encoding: &Encoding,
    ) -> Result<Vec<(String, f64)>, DataError> {
        let (_, survey) = Survey::of(table, encoding)?;
        let names = table.recipe().features().cloned().enumerate();
        Ok(names.map(|(feature, name)| (name, survey.correlation(feature))).collect())
    }

    /// An encoder with its classes and categories, and no features yet.
    pub(super) fn unscaled(
        table: &Table,
        classes: Classes,
        encoding: &Encoding,
    ) -> Result<Self, DataError> {
        let recipe = table.recipe().clone();
        if encoding.clip.is_nan() || encoding.clip < 0.0 || encoding.max_categories == 0 {
            return Err(DataError::Encoding(
                "clip must be 0 or more, and max_categories 1 or more".to_owned(),
            ));
        }
        let is_column = |name: &str| recipe.categories.iter().any(|c| same_column(c, name));
        if let Some(name) =
            encoding.orders.keys().find(|&name| name != CLASS_ORDER && !is_column(name))
        {
            return Err(DataError::Encoding(format!(
                "orders names {name:?}, which is no categorical column"
            )));
        }
        let columns = recipe.categories.iter().zip(table.dictionaries());
        let vocabularies =
            columns.map(|(name, values)| vocabulary(name, values, encoding)).collect();
        let is_clipped = encoding.scaling == Scaling::ZScore && encoding.clip > 0.0;
        let clip = if is_clipped { encoding.clip.min(NO_CLIP) } else { NO_CLIP };
        let (numbers, one_hot) = (Vec::new(), Vec::new());
        Ok(Self { recipe, classes, log: encoding.log, vocabularies, numbers, one_hot, clip })
    }
}

/// The statistics of the training rows.
struct Survey {
    moments: Moments,
    class_scatter: f64,
}

impl Survey {
    /// It comes after the unscaled encoder that it was made through.
    fn of(table: &Table, encoding: &Encoding) -> Result<(Encoder, Self), DataError> {
        let classes = Classes::of(table, encoding.classes, encoding.normal.as_deref())?;
        let encoder = Encoder::unscaled(table, classes, encoding)?;
        let names = encoder.classes.names();
        let mut ordered: Vec<&String> = names.iter().collect();
        ordered.sort_by_key(|name| place(encoding, CLASS_ORDER, &category_key(name)));
        let code = |class: u32| ordered.iter().position(|&name| *name == names[class as usize]);
        let label_codes = encoder.classes.classify(table).1.into_iter().map(code);
        let label_codes: Vec<f64> =
            label_codes.map(|code| code.unwrap_or_default() as f64).collect();

        let (moments, weights) = (encoder.moments(table, &label_codes)?, table.label_weights());
        let coded = || label_codes.iter().zip(&weights);
        let mean = coded().map(|(y, rows)| y * rows).sum::<f64>() / weights.iter().sum::<f64>();
        let class_scatter = coded().map(|(y, rows)| (y - mean).powi(2) * rows).sum();
        Ok((encoder, Self { moments, class_scatter }))
    }

    fn correlation(&self, feature: usize) -> f64 {
        self.moments.correlation(feature, self.class_scatter)
    }
}

/// The commonest values of a column, in the order of their codes.
fn vocabulary(column: &str, dictionary: &Dictionary, encoding: &Encoding) -> Vec<String> {
    let mut present: Vec<_> = dictionary.iter().filter(|&(_, &rows)| rows > 0).collect();
    present.sort_by_key(|&(value, rows)| (Reverse(rows), value));
    let commonest = present.into_iter().take(encoding.max_categories);
    let mut values: Vec<String> = commonest.map(|(value, _)| value.clone()).collect();
    values.sort_by_cached_key(|value| (place(encoding, column, value), value.clone()));
    values
}

/// Where the user's order for `column` puts `value`; last, if nowhere.
fn place(encoding: &Encoding, column: &str, value: &str) -> usize {
    let order = encoding.orders.iter().find(|(name, _)| same_column(name, column));
    let spelling = Spelling::of(column, None);
    let is_value = |listed: &String| spelling.key(listed) == spelling.key(value);
    let place = order.and_then(|(_, order)| order.iter().position(is_value));
    place.unwrap_or(usize::MAX)
}

fn scaled(feature: usize, moments: &Moments, scaling: Scaling) -> Number {
    let (centre, spread) = match scaling {
        Scaling::None => (0.0, 1.0),
        Scaling::ZScore => (moments.mean(feature), moments.standard_deviation(feature)),
        Scaling::MinMax => moments.range(feature),
    };
    // A constant is only shifted, so that a change in it still shows.
    let gain = Some((1.0 / spread) as f32).filter(|gain| gain.is_normal()).unwrap_or(1.0);
    let (centre, (lowest, span)) = (centre as f32, moments.range(feature));
    let seen =
        [lowest, lowest + span].map(|end| ((end as f32 - centre) * gain).clamp(-NO_CLIP, NO_CLIP));
    Number { feature, fill: moments.mean(feature) as f32, centre, gain, seen }
}
