//! The files that lie beside data in a download or a log folder. Each is skipped and listed.

use super::formats::Section;
use super::unpack::Origin;
use crate::Problem;

const STARTS: [&str; 9] = [
    "__macosx",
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
