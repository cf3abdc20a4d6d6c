//! Suricata's `eve.json`: JSON lines, of which only the flow events are rows.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::json::JsonLines;
use super::{Head, Located, Section, TextFormat};
use crate::names::category_key;
use crate::read::lines::lines;

const OWN_KEYS: [&str; 5] =
    ["\"flow_id\"", "\"stats\"", "\"engine\"", "\"signature_id\"", "\"anomaly\":{"];
/// What every flow event has. A log may start with a long run of other events.
const FIELDS: [&str; 15] = [
    "timestamp",
    "flow_id",
    "src_ip",
    "src_port",
    "dest_ip",
    "dest_port",
    "proto",
    "flow.pkts_toserver",
    "flow.pkts_toclient",
    "flow.bytes_toserver",
    "flow.bytes_toclient",
    "flow.start",
    "flow.end",
    "flow.age",
    "flow.state",
];

pub(super) const FORMAT: TextFormat = TextFormat {
    recognise,
    example: [
        "",
        r#"{"flow_id":1,"event_type":"flow","proto":"TCP","flow":{"pkts_toserver":1,"pkts_toclient":2,"bytes_toserver":60,"bytes_toclient":90,"age":3,"state":"new"},"label":"normal"}
{"flow_id":2,"event_type":"flow","proto":"UDP","flow":{"pkts_toserver":9,"pkts_toclient":0,"bytes_toserver":99,"bytes_toclient":0,"age":0,"state":"new"},"label":"scan"}
"#,
    ],
};

fn recognise(head: &Head<'_>) -> Located<Option<Section>> {
    let is_event = |line: &[u8]| {
        let has = |key: &str| Finder::new(key).find(line).is_some();
        let is_other = is_other_event(line);
        // Other programs write `event_type` too.
        let is_ours = OWN_KEYS.into_iter().any(has);
        line.starts_with(b"{") && is_ours && (is_other || has("pkts_toserver"))
    };
    if !lines(head.text).next().is_some_and(|line| is_event(line.text)) {
        return Ok(None);
    }
    let mut section = JsonLines { pass_over }.section("suricata", &FIELDS, head)?;
    (section.columns.is_log, section.is_ready) = (true, true);
    Ok(Some(section))
}

fn pass_over(line: &[u8]) -> Option<&'static str> {
    let is_other = line.ends_with(b"}") && is_other_event(line);
    is_other.then_some("events that are not flows")
}

fn is_other_event(line: &[u8]) -> bool {
    let is_flow =
        |kind: &[u8]| kind == b"flow" || category_key(&String::from_utf8_lossy(kind)) == "flow";
    event_type(line).is_some_and(|kind| !is_flow(kind))
}

/// Found without parsing, since the other events are long and deep. Inside a string the quotes
/// would be escaped, so traffic cannot fake it.
fn event_type(line: &[u8]) -> Option<&[u8]> {
    const KEY: &str = "\"event_type\"";
    static FINDER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(KEY));
    let value = FINDER
        .find_iter(line)
        .filter(|&at| at > 0 && line[at - 1] != b'\\')
        .find_map(|at| line[at + KEY.len()..].trim_ascii_start().strip_prefix(b":"))?;
    value.trim_ascii_start().strip_prefix(b"\"")?.split(|&byte| byte == b'"').next()
}
