//! The files of a download or a log folder: their order, and those that are skipped and listed.

use std::cmp::Reverse;

use super::formats::Section;
use super::unpack::Origin;
use crate::Problem;

const STARTS: [&str; 14] = [
    "__macosx",
    "_metadata",
    "_common_metadata",
    "_success",
    "_started_",
    "_committed_",
    "readme",
    "license",
    "conn-summary.",
    "stderr.",
    "stdout.",
    "fast.log",
    "stats.log",
    "suricata.log",
];
const ENDS: [&str; 12] = [
    ".md", ".html", ".pdf", ".png", ".names", ".ids", ".toml", ".md5", ".py", ".ipynb", ".docx",
    ".crc",
];
/// A file that is named like data and cannot be read is an error, and is never skipped.
const DATA: [&str; 9] =
    [".csv", ".tsv", ".txt", ".data", ".arff", ".json", ".parquet", "conn.", "binetflow"];

/// Whether a file or folder is known by its name to hold no rows.
pub(super) fn is_companion(name: &str) -> bool {
    let name = name.to_lowercase();
    (name.starts_with('.') && !matches!(&*name, "." | ".."))
        || STARTS.iter().any(|start| name.starts_with(start))
        || ENDS.iter().any(|end| name.ends_with(end))
}

/// Why to skip a stream that is one of several, given what its head turned out to be.
pub(super) fn reason_to_skip(
    origin: &Origin,
    head: Result<&Section, &Problem>,
) -> Option<&'static str> {
    let name = origin.name.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    let may_be_other = origin.is_found && !DATA.iter().any(|part| name.contains(part));
    match head {
        Ok(section) if section.columns.schema.is_some() => None,
        Ok(section) => {
            let is_json_log = section.format == "jsonl" && may_be_other && name.contains(".log");
            (section.format.starts_with("zeek") || is_json_log)
                .then_some("it is not a log of connections")
        }
        Err(Problem::Empty | Problem::NotText | Problem::OneColumn) if may_be_other => {
            Some("it is not a table")
        }
        Err(_) => None,
    }
}

/// Sorts names so that rotated files come oldest first: `day2` before `day10`, as tcpdump counts,
/// and `eve.json.2.gz` before `eve.json.1` before `eve.json`, as logrotate does.
pub(super) fn rotation_order(name: &str) -> impl Ord + use<> {
    let unpacked = [".gz", ".zst"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    let is_log = |stem: &str| stem.ends_with(".log") || stem.ends_with(".json");
    let aged = unpacked.rsplit_once('.').filter(|(stem, age)| is_log(stem) && age.len() <= 3);
    let aged = aged.and_then(|(stem, age)| Some((stem, age.parse::<u16>().ok()?)));
    let (stem, age) = aged.map_or((unpacked, None), |(stem, age)| (stem, Some(age)));
    let runs = stem.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let padded = runs.map(|run| match (String::from_utf8_lossy(run), run[0].is_ascii_digit()) {
        (digits, true) => format!("{digits:0>20}"),
        (text, false) => text.into_owned(),
    });
    (padded.collect::<String>(), Reverse(age), name.to_owned())
}
