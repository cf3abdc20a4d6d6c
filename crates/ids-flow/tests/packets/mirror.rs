//! Real captures beside other tools' accounts of them, where `IDS_DATA_MIRROR` names their folder.

use std::io::{Write, stderr};
use std::path::Path;

use ids_flow::Sensor;
use ids_flow::capture::connections;
use ids_flow::write::{Format, Writer};

/// The columns of a conn.log from the endpoints to the IP bytes, but for those that need payloads
/// or a list of local networks.
const COMPARED: [usize; 14] = [2, 3, 4, 5, 6, 8, 9, 10, 11, 15, 16, 17, 18, 19];

fn file(name: &str) -> Option<Vec<u8>> {
    let mirror = std::env::var_os("IDS_DATA_MIRROR").filter(|path| !path.is_empty());
    let bytes = mirror.and_then(|mirror| std::fs::read(Path::new(&mirror).join(name)).ok());
    if bytes.is_none() {
        // Written directly, since the test harness hides what a passing test prints.
        writeln!(stderr(), "skipped: IDS_DATA_MIRROR is not set, or lacks {name}").unwrap();
    }
    bytes
}

fn conn_log(capture: &[u8]) -> Vec<u8> {
    let (mut writer, mut text) = (Writer::new(Format::Zeek), String::new());
    connections(capture)
        .unwrap()
        .iter()
        .for_each(|one| writer.write(one, Sensor::Packets, &mut text));
    text.into()
}

fn rows(table: &[u8], columns: &[usize]) -> Vec<String> {
    let row = |line: &str| {
        let fields: Vec<_> = line.split_whitespace().collect();
        columns.iter().map(|&at| fields[at]).collect::<Vec<_>>().join(" ")
    };
    let lines = str::from_utf8(table).unwrap().lines();
    let mut rows: Vec<_> = lines.filter(|line| !line.starts_with(['#', 'i'])).map(row).collect();
    rows.sort();
    rows
}

#[test]
fn zeeks_test_captures_give_zeeks_connections() {
    for (name, count) in [("ftp-ipv6", 6), ("mixed-vlan-mpls", 3), ("wikipedia", 34)] {
        let files =
            ["pcap", "conn.log"].map(|end| file(&format!("captures/with-zeek-log/{name}.{end}")));
        let [Some(capture), Some(log)] = files else { return };
        let ours = rows(&conn_log(&capture), &COMPARED);
        assert_eq!(ours, rows(&log, &COMPARED), "{name}");
        assert_eq!(ours.len(), count);
    }
}

#[test]
fn every_session_that_darpa_lists_is_found() {
    let files = ["darpa1998/sample_data01.tcpdump", "darpa1998/tcpdump.list"].map(file);
    let [Some(capture), Some(list)] = files else { return };
    let (ours, listed) = (rows(&conn_log(&capture), &[2, 3, 4, 5]), rows(&list, &[7, 5, 8, 6]));
    let missing: Vec<_> = listed.iter().filter(|session| !ours.contains(session)).collect();
    assert!(
        listed.len() == 295 && missing.is_empty(),
        "{} of {}: {missing:?}",
        missing.len(),
        listed.len()
    );
}
