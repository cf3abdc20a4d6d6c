//! Finds the label column. Of several that agree with each other, the finest is the class.

use std::collections::{BTreeMap, BTreeSet};

use crate::Problem;
use crate::classes::is_normal;
use crate::names::label_key;
use crate::read::{Columns, looks_numeric};

/// Keys of columns that hold a label, from those that promise the least detail to the most.
const NAMES: [&[&str]; 4] = [
    &[
        "isattack",
        "ismalicious",
        "isanomaly",
        "binarylabel",
        "labelbinary",
        "attacklabel",
        "malicious",
        "anomaly",
    ],
    &[
        "label",
        "labels",
        "class",
        "target",
        "outcome",
        "attack",
        "xattack",
        "classlabel",
        "groundtruth",
    ],
    &[
        "category",
        "detailedlabel",
        "attackcat",
        "attackcategory",
        "attacktype",
        "attackname",
        "attackclass",
        "trafficcategory",
    ],
    &["subcategory", "attacksubcategory"],
];
/// Keys that are too common to be a label, unless they agree with one.
const VAGUE_NAMES: [&str; 2] = ["type", "family"];

/// Whether a column with this key is named like a label.
pub(crate) fn is_named_so(key: &str) -> bool {
    NAMES.iter().any(|names| names.contains(&key))
}

/// The label among the `eligible` columns.
pub(crate) fn find(
    columns: &Columns,
    eligible: impl Fn(usize) -> bool,
) -> Result<Option<usize>, Problem> {
    if let Some(known) = of_schema(columns).find(|&at| eligible(at)) {
        return Ok(Some(known));
    }
    let named = |test: fn(&str) -> bool| {
        let eligible = &eligible;
        (0..columns.names.len()).filter(move |&at| test(&columns.keys[at]) && eligible(at))
    };
    let mut candidates: Vec<usize> = named(is_named_so).collect();
    let Some(&first) = candidates.first() else { return Ok(None) };
    let has_normal = |at| columns.sample.values(at).any(is_normal);
    let vague = named(|key| VAGUE_NAMES.contains(&key));
    candidates.extend(vague.filter(|&at| has_normal(at) && agree(columns, at, first)));

    // The head may hold normal rows only, and then the names must tell.
    let detail = |at: usize| {
        let values: BTreeSet<_> =
            columns.sample.cells(at).iter().map(|cell| label_key(cell)).collect();
        let rank = NAMES.iter().position(|names| names.contains(&&*columns.keys[at]));
        (values.len(), !columns.sample.mostly(at, looks_numeric), rank.unwrap_or(2))
    };
    let finest = candidates.iter().copied().max_by_key(|&at| detail(at)).unwrap_or(first);
    let yields =
        |&at: &usize| at == finest || detail(at) < detail(finest) && agree(columns, finest, at);
    if candidates.iter().all(yields) {
        return Ok(Some(finest));
    }
    let candidates = candidates.iter().map(|&at| columns.names[at].clone()).collect();
    Err(Problem::AmbiguousLabel { candidates })
}

/// A coarser label, for the rows in which `label` is empty, as it often is for normal traffic.
pub(crate) fn fallback(
    columns: &Columns,
    label: usize,
    eligible: impl Fn(usize) -> bool,
) -> Option<usize> {
    let is_coarser = |&at: &usize| {
        at != label
            && is_named_so(&columns.keys[at])
            && !columns.sample.has_gaps(at)
            && agree(columns, label, at)
    };
    let known = of_schema(columns).skip_while(|&at| at != label).skip(1);
    known.chain((0..columns.names.len()).filter(is_coarser)).find(|&at| eligible(at))
}

fn of_schema(columns: &Columns) -> impl Iterator<Item = usize> {
    columns.schema.iter().flat_map(|schema| &schema.labels).filter_map(|name| columns.find(name))
}

/// Whether the two call the same first rows normal, and `fine` tells what `coarse` is.
fn agree(columns: &Columns, fine: usize, coarse: usize) -> bool {
    let mut implied = BTreeMap::new();
    columns.sample.cells(fine).iter().zip(columns.sample.cells(coarse)).all(|(fine, coarse)| {
        fine.is_empty()
            || is_normal(fine) == (is_normal(coarse) || coarse.is_empty())
                && *implied.entry(label_key(fine)).or_insert(label_key(coarse)) == label_key(coarse)
    })
}
