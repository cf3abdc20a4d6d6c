//! The real data sets and logs, where `IDS_DATA_MIRROR` names a folder of them.
#![cfg(test)]

mod common;

use std::io::Write;
use std::path::Path;

use ids_data::{Input, ReadOptions};

/// Rows as `wc`, `grep` and `jq` count them.
const FILES: [(&str, &str, usize); 15] = [
    ("nsl-kdd/KDDTrain+.txt", "kdd", 125_973),
    ("nsl-kdd/KDDTrain+_20Percent.txt", "kdd", 25_192),
    ("nsl-kdd/KDDTrain+_20Percent.arff.gz", "kdd", 25_192),
    ("nsl-kdd/KDDTest+.txt", "kdd", 22_544),
    ("nsl-kdd/KDDTest+.arff", "kdd", 22_544),
    ("nsl-kdd/KDDTest-21.txt", "kdd", 11_850),
    ("kdd99/kddcup.data_10_percent.gz", "kdd", 494_021),
    ("kdd99/corrected.gz", "kdd", 311_029),
    ("cic-ids2017/Friday-DDos.labelledflows.head.csv", "cic-ids2017", 299),
    ("cic-ids2017/Thursday-WebAttacks.head.csv", "cic-ids2017", 1664),
    ("cic-ids2017/cicids2017_sample.multiclass.csv.gz", "cic-ids2017", 12_001),
    ("iot-23/CTU-Honeypot-Capture-4-1.conn.log.labeled", "iot-23", 452),
    ("iot-23/CTU-IoT-Malware-Capture-34-1.conn.log.labeled", "iot-23", 23_145),
    ("zeek/horizontal-scan.conn.log", "zeek", 41),
    ("zeek/mixed.conn.json.log", "zeek", 576),
];

#[test]
fn every_file_loads_with_no_options_and_all_its_rows() {
    let Some(mirror) = std::env::var_os("IDS_DATA_MIRROR").filter(|path| !path.is_empty()) else {
        // Written directly, since the test harness hides what a passing test prints.
        return writeln!(std::io::stderr(), "skipped: IDS_DATA_MIRROR is not set").unwrap();
    };
    for (file, schema, rows) in FILES {
        let path = Path::new(&mirror).join(file);
        if !path.exists() {
            writeln!(std::io::stderr(), "skipped: the mirror has no {file}").unwrap();
            continue;
        }
        let table = common::inspect(&[Input::Path(path)], &ReadOptions::default()).unwrap();
        let found = table.recipe().schema.as_ref().map(|schema| &*schema.name);
        assert_eq!((found, table.len()), (Some(schema), rows), "{file}");
    }
}
