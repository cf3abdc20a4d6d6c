//! Columns that a folder of parts keeps in the names of its folders, as in `label=dos/part-0.parquet`.

use percent_encoding::percent_decode_str;

use super::Columns;
use crate::label;
use crate::names::{column_key, same_column};

/// What Hive, Spark and Arrow write for a missing value.
const NO_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

/// The name and the value of each such column of the file at `path`, unless it has one of that name.
pub(super) fn partitions(path: &str, own: &Columns) -> Vec<(String, String)> {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut found: Vec<(String, String)> = Vec::new();
    for (name, value) in path.rsplit(['/', '\\']).skip(1).filter_map(|name| name.split_once('=')) {
        let name = decoded(name);
        let is_new = found.iter().all(|(other, _)| !same_column(other, &name));
        if is_new && !name.is_empty() && own.find(&name).is_none() {
            found.push((name, if value == NO_VALUE { String::new() } else { decoded(value) }));
        }
    }
    found
}

/// Why a text file at `path` cannot be learned from: its rows would lose their label.
pub(super) fn lost_label(path: &str, own: &Columns) -> Option<String> {
    let is_label = |key: &String| label::is_named_so(key);
    let mut names = partitions(path, own).into_iter().map(|(name, _)| name);
    let name = names.find(|name| is_label(&column_key(name)) && !own.keys.iter().any(is_label))?;
    Some(format!(
        "its {name:?} is in the name of its folder, which is read for Parquet alone; \
         save it as a column, or rename the folder"
    ))
}
