//! Columns that give the label away in a data set, and say nothing about new traffic.

use std::net::IpAddr;

/// Keys of columns that hold a label.
pub(crate) const LABELS: [&str; 14] = [
    "label",
    "labels",
    "class",
    "target",
    "outcome",
    "category",
    "subcategory",
    "detailedlabel",
    "attack",
    "attackcat",
    "attackcategory",
    "attacktype",
    "isattack",
    "xattack",
];

const ROW_NUMBERS: [&str; 8] = ["", "#", "id", "index", "no", "row", "rownumber", "pkseqid"];
const FLOW_IDS: [&str; 4] = ["flowid", "uid", "communityid", "sessionid"];
const ADDRESSES: [&str; 12] = [
    "srcip",
    "dstip",
    "destip",
    "sourceip",
    "destinationip",
    "srcaddr",
    "dstaddr",
    "saddr",
    "daddr",
    "idorigh",
    "idresph",
    "ip",
];
const SOURCE_PORTS: [&str; 5] = ["sport", "srcport", "sourceport", "l4srcport", "idorigp"];
const DESTINATION_PORTS: [&str; 7] =
    ["dport", "dsport", "dstport", "destport", "destinationport", "l4dstport", "idrespp"];
const TIMES: [&str; 9] =
    ["ts", "time", "timestamp", "date", "datetime", "stime", "ltime", "starttime", "endtime"];

/// Why a column is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Leak {
    RowNumber,
    FlowId,
    Address,
    SourcePort,
    Time,
    LabelTwin,
}

impl Leak {
    /// What the column with this `key` and these first `values` would leak.
    pub fn of(key: &str, values: &[String]) -> Option<Self> {
        let mostly =
            |holds: fn(&str) -> bool| 2 * values.iter().filter(|v| holds(v)).count() > values.len();
        if ROW_NUMBERS.contains(&key) || key.starts_with("unnamed:") {
            Some(Self::RowNumber)
        } else if FLOW_IDS.contains(&key) {
            Some(Self::FlowId)
        } else if ADDRESSES.contains(&key) || mostly(|value| value.parse::<IpAddr>().is_ok()) {
            Some(Self::Address)
        } else if SOURCE_PORTS.contains(&key) {
            Some(Self::SourcePort)
        } else if TIMES.contains(&key) || mostly(is_date) {
            Some(Self::Time)
        } else {
            LABELS.contains(&key).then_some(Self::LabelTwin)
        }
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::RowNumber => "a row number",
            Self::FlowId => "a flow id",
            Self::Address => "an address",
            Self::SourcePort => "a source port",
            Self::Time => "a time",
            Self::LabelTwin => "another form of the label",
        }
    }
}

/// Whether an alert should repeat this column, so that its reader can find the connection.
pub(crate) fn identifies(key: &str, values: &[String]) -> bool {
    DESTINATION_PORTS.contains(&key)
        || matches!(
            Leak::of(key, values),
            Some(Leak::FlowId | Leak::Address | Leak::SourcePort | Leak::Time)
        )
}

/// Three runs of digits, as `2017-07-07` or `7/7/2017`, with or without a time after them.
fn is_date(value: &str) -> bool {
    let date = value.split([' ', 'T']).next().unwrap_or_default();
    let parts: Vec<&str> = date.split(['-', '/', '.']).collect();
    parts.len() == 3
        && parts.iter().any(|part| part.len() == 4)
        && parts.iter().all(|part| part.len() <= 4 && part.parse::<u16>().is_ok())
}
