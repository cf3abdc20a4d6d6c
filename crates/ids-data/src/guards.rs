//! Columns that give the label away in a data set, and say nothing about new traffic. They are
//! known by their names and by their first values.

use std::net::{IpAddr, SocketAddr};

use foldhash::HashSet;

use crate::names::{PROTOCOLS, category_key};
use crate::read::{Columns, looks_numeric};
use crate::{label, parse_time};

const ROW_NUMBERS: [&str; 13] = [
    "",
    "#",
    "id",
    "idx",
    "index",
    "indexlevel0",
    "no",
    "row",
    "rowid",
    "rownumber",
    "pkseqid",
    "seq",
    "framenumber",
];
const FLOW_IDS: [&str; 7] =
    ["flowid", "uid", "uuid", "communityid", "sessionid", "connid", "connectionid"];
/// A key that starts with one of the first and ends with one of the second, as `src_ip`.
const ENDPOINTS: [&str; 12] = [
    "s",
    "d",
    "src",
    "dst",
    "dest",
    "source",
    "destination",
    "orig",
    "resp",
    "client",
    "server",
    "",
];
const ADDRESS_WORDS: [&str; 9] = [
    "ip",
    "addr",
    "address",
    "ipaddr",
    "ipaddress",
    "ipv4address",
    "ipv6address",
    "mac",
    "macaddress",
];
const ADDRESSES: [&str; 6] = ["idorigh", "idresph", "ipsrc", "ipdst", "ipv4srcaddr", "ipv4dstaddr"];
const SOURCE_PORTS: [&str; 8] =
    ["sport", "sp", "srcpt", "idorigp", "origp", "origport", "clientport", "sourcetransportport"];
const DESTINATION_PORTS: [&str; 10] = [
    "dport",
    "dp",
    "dstpt",
    "dsport",
    "idrespp",
    "respp",
    "respport",
    "destport",
    "serverport",
    "destinationtransportport",
];
const TIMES: [&str; 14] = [
    "ts",
    "te",
    "time",
    "date",
    "datetime",
    "stime",
    "ltime",
    "starttime",
    "endtime",
    "lasttime",
    "firstseen",
    "lastseen",
    "firstswitched",
    "lastswitched",
];
const TIME_STARTS: [&str; 5] =
    ["timestamp", "flowstart", "flowend", "frametimeepoch", "datefirstseen"];
/// Keys of the columns that describe a connection in every flow export.
const TRAFFIC: [&str; 7] =
    ["protocoltype", "service", "flag", "flags", "state", "connstate", "history"];

/// Rows that it takes before a pattern in them is more than chance.
pub(crate) const ENOUGH_ROWS: usize = 20;

/// Why a column is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Leak {
    RowNumber,
    FlowId,
    Address,
    SourcePort,
    Time,
    LabelTwin,
    Copy,
}

impl Leak {
    /// What column `at` would leak.
    pub fn of(columns: &Columns, at: usize) -> Option<Self> {
        let (sample, namesake) = (&columns.sample, columns.namesake(at));
        let is_copy = |&first: &usize| {
            let cells = sample.cells(at);
            cells == sample.cells(first) && cells.iter().any(|cell| *cell != cells[0])
        };
        Self::by_name(&columns.keys[namesake.unwrap_or(at)])
            .or(namesake.filter(is_copy).map(|_| Self::Copy))
            .or_else(|| Self::by_values(columns, at))
    }

    fn by_name(key: &str) -> Option<Self> {
        let is_address =
            |end: &str| key.strip_prefix(end).is_some_and(|word| ADDRESS_WORDS.contains(&word));
        if ROW_NUMBERS.contains(&key) || key.starts_with("unnamed:") {
            Some(Self::RowNumber)
        } else if FLOW_IDS.contains(&key) {
            Some(Self::FlowId)
        } else if ADDRESSES.contains(&key) || ENDPOINTS.into_iter().any(is_address) {
            Some(Self::Address)
        } else if SOURCE_PORTS.contains(&key) || is_port(key, ["srcport", "sourceport"]) {
            Some(Self::SourcePort)
        } else if TIMES.contains(&key) || TIME_STARTS.iter().any(|start| key.starts_with(start)) {
            Some(Self::Time)
        } else {
            label::is_named_so(key).then_some(Self::LabelTwin)
        }
    }

    fn by_values(columns: &Columns, at: usize) -> Option<Self> {
        let sample = &columns.sample;
        let distinct: HashSet<&str> = sample.values(at).collect();
        // Most columns are plain numbers, and wide tables would spend their time on these tests.
        let is_text = |value: &str| fast_float2::parse::<f64, _>(value).is_err();
        if is_code(columns, at) {
            None
        } else if sample.mostly(at, |value| is_text(value) && is_address(value)) {
            Some(Self::Address)
        } else if sample.mostly(at, |value| is_text(value) && is_date(value))
            || are_epoch_times(&distinct)
        {
            Some(Self::Time)
        } else if sample.counts_up(at) && sample.rows() >= ENOUGH_ROWS {
            Some(Self::RowNumber)
        } else {
            let never_repeats =
                distinct.len() == sample.cells(at).len() && distinct.len() >= 2 * ENOUGH_ROWS;
            (never_repeats && !sample.mostly(at, looks_numeric)).then_some(Self::FlowId)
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
            Self::Copy => "a copy of the column of the same name",
        }
    }
}

/// Whether an alert should repeat this column, so that its reader can find the connection.
pub(crate) fn identifies(columns: &Columns, at: usize) -> bool {
    is_destination_port(&columns.keys[at])
        || matches!(
            Leak::of(columns, at),
            Some(Leak::FlowId | Leak::Address | Leak::SourcePort | Leak::Time)
        )
}

/// The first column that holds a time with one reading.
pub(crate) fn time_column(columns: &Columns) -> Option<usize> {
    (0..columns.names.len()).find(|&at| {
        Leak::of(columns, at) == Some(Leak::Time)
            && columns.sample.mostly(at, |value| parse_time(value.as_bytes()).is_some())
    })
}

/// Whether its numbers are names, as those of ports and protocols are. Port 81 is not near port 80.
pub(crate) fn is_code(columns: &Columns, at: usize) -> bool {
    let key = &*columns.keys[at];
    // Some sets have scaled them, or averaged them over a window.
    let is_measure =
        |value: &str| value.parse::<f64>().is_ok() && category_key(value).parse::<u32>().is_err();
    key == "l7proto"
        || (is_destination_port(key) || PROTOCOLS.contains(&key))
            && !columns.sample.mostly(at, is_measure)
}

/// Whether a column with this key describes traffic, however well it tells the classes apart.
pub(crate) fn describes_traffic(key: &str) -> bool {
    TRAFFIC.contains(&key) || PROTOCOLS.contains(&key) || is_destination_port(key)
}

fn is_destination_port(key: &str) -> bool {
    DESTINATION_PORTS.contains(&key) || is_port(key, ["dstport", "destinationport"])
}

fn is_port(key: &str, names: [&str; 2]) -> bool {
    let layer = ["l4", "tcp", "udp"].iter().find_map(|layer| key.strip_prefix(layer));
    names.contains(&layer.unwrap_or(key))
}

fn is_address(value: &str) -> bool {
    let is_byte = |part: &str| part.len() == 2 && u8::from_str_radix(part, 16).is_ok();
    let is_mac = value.len() == 17 && value.split([':', '-']).all(is_byte);
    is_mac || value.parse::<IpAddr>().is_ok() || value.parse::<SocketAddr>().is_ok()
}

/// A date such as `2017-07-07` or `7/7/17`, with or without a time after it, or a time of day.
fn is_date(value: &str) -> bool {
    let is_number = |part: &&str| part.len() <= 4 && part.parse::<u16>().is_ok();
    let first = value.split([' ', 'T']).next().unwrap_or_default();
    let parts: Vec<&str> = first.split(['-', '/', '.']).collect();
    let has_year = first.contains('/') || parts.iter().any(|part| part.len() == 4);
    let is_clock = |word: &str| {
        let parts: Vec<&str> =
            word.split(['.', '+', 'Z']).next().unwrap_or_default().split(':').collect();
        matches!(parts.len(), 2 | 3) && parts.iter().all(|part| part.len() <= 2 && is_number(part))
    };
    parts.len() == 3 && has_year && parts.iter().all(is_number) || value.split(' ').any(is_clock)
}

/// Seconds since 1970, or thousandths, millionths or billionths, all from 1998 to 2040.
fn are_epoch_times(values: &HashSet<&str>) -> bool {
    let is_in = |unit: f64, value: &str| {
        value.parse().is_ok_and(|time: f64| (8.8e8..2.2e9).contains(&(time / unit)))
    };
    values.len() > 2
        && [1.0, 1e3, 1e6, 1e9]
            .into_iter()
            .any(|unit| values.iter().all(|value| is_in(unit, value)))
}
