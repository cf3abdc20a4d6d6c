use std::fs;

use ids_core::Seed;
use ids_data::simulate::{Part, kdd};
use ids_data::{Input, Purpose, ReadOptions};
use ids_flow::simulate::{Recording, scanned};
use ids_flow::write::Format;
use ids_flow::{Connection, SECOND, State};

use crate::{clean, columns, connection, connections, gzip, read, table, written};

#[test]
fn windows_count_as_worked_out_by_hand() {
    let log = [
        connection(100 * SECOND, "10.0.0.1:1", "10.0.0.8:22", State::Rej),
        connection(100 * SECOND + 1, "10.0.0.1:2", "10.0.0.8:80", State::Sf),
        connection(100 * SECOND + 2, "10.0.0.2:3", "10.0.0.8:22", State::S0),
        connection(100 * SECOND + 3, "10.0.0.1:4", "10.0.0.9:22", State::S0),
        connection(900 * SECOND, "10.0.0.1:5", "10.0.0.8:22", State::Sf),
        // Late: it belongs with the first four.
        connection(100 * SECOND + 4, "10.0.0.1:6", "10.0.0.8:22", State::Rej),
    ];
    let table = table(written(Format::Zeek, &log));
    let expected = [
        ("src_conns_2s", [1, 2, 1, 3, 1, 4]),
        ("src_hosts_2s", [1, 1, 1, 2, 1, 2]),
        ("src_ports_2s", [1, 2, 1, 2, 1, 2]),
        ("src_failed_2s", [1, 1, 1, 2, 0, 3]),
        ("src_failed_hosts_100", [1, 1, 1, 2, 2, 2]),
        ("src_failed_ports_100", [1, 1, 1, 1, 1, 1]),
        ("src_failed_100", [1, 1, 1, 2, 2, 3]),
        ("srv_conns_2s", [1, 1, 2, 1, 1, 3]),
        ("srv_sources_2s", [1, 1, 2, 1, 1, 2]),
        ("srv_failed_2s", [1, 0, 2, 1, 0, 3]),
        ("srv_failed_100", [1, 0, 2, 1, 2, 3]),
    ];
    let columns = columns(&table);
    for (name, values) in expected {
        assert_eq!(columns[name], values.map(|value| value as f32), "{name}");
    }
    assert!(table.recipe().categories.contains(&"id.resp_p".to_owned()));
    assert_eq!(table.times().unwrap().unwrap()[4], 900.0);
}

#[test]
fn a_scan_survives_any_order_of_its_log() {
    let mut log = connections(scanned(Seed(1)).pcap());
    let is_scan = |connection: &Connection| connection.originator.port == 40_000;
    for seed in 0..5 {
        Seed(seed).stream("order").shuffle(&mut log);
        let columns = columns(&table(written(Format::Zeek, &log)));
        for name in ["src_ports_2s", "src_failed_ports_100"] {
            let values = |scan: bool| {
                let rows = log.iter().zip(&columns[name]);
                rows.filter(move |(row, _)| is_scan(row) == scan).map(|(_, &value)| value)
            };
            let usual = values(false).fold(0.0, f32::max);
            assert!(values(true).filter(|&value| value > usual).count() >= 180, "{name}");
        }
    }
}

#[test]
fn a_capture_and_its_logs_give_the_same_features_whole_or_rotated() {
    let recording = scanned(Seed(2));
    let (log, expected) = (connections(recording.pcap()), columns(&table(recording.pcap())));
    for format in [Format::Zeek, Format::Csv] {
        assert!(columns(&table(gzip(written(format, &log)))) == expected);
    }

    let captures = tempfile::tempdir().unwrap();
    for (at, packets) in recording.packets.chunks(recording.packets.len() / 12).enumerate() {
        let part = Recording { packets: packets.to_vec() }.pcap();
        let name = if at == 0 { "day.pcap".to_owned() } else { format!("day.pcap{at}") };
        fs::write(captures.path().join(name), part).unwrap();
    }
    let logs = tempfile::tempdir().unwrap();
    let names = ["conn.log.10.gz", "conn.log.2.gz", "conn.log.1", "conn.log"];
    for (name, part) in names.into_iter().zip(log.chunks(log.len().div_ceil(4))) {
        fs::write(logs.path().join(name), written(Format::Zeek, part)).unwrap();
    }
    for folder in [captures, logs] {
        assert!(columns(&read(&[Input::path(folder.path())]).unwrap()) == expected);
    }
}

#[test]
fn a_cut_capture_yields_what_it_has() {
    let capture = scanned(Seed(1)).pcap();
    let (whole, packed) = (table(&capture).len(), gzip(&capture));
    let cut = table(&capture[..capture.len() - 9]);
    assert!(cut.len() > whole / 2 && cut.notes().iter().any(|note| note.starts_with("traffic: ")));
    // Cut packing may hide any amount, so it is not trained on.
    let refusal = read(&[Input::bytes("traffic", &packed[..packed.len() * 9 / 10])]).unwrap_err();
    assert!(refusal.to_string().contains("cut short"), "{refusal}");
}

#[test]
fn features_can_be_left_out_and_not_added() {
    let log =
        [Input::bytes("conn.log", written(Format::Zeek, &connections(scanned(Seed(1)).pcap())))];
    let read = |options| ids_flow::read(&log, Purpose::Train(&options), None);
    let table = read(ReadOptions { ignore: vec!["dest_port".into(), "uid".into()], ..clean() });
    assert_eq!(table.unwrap().recipe().categories, ["proto", "conn_state"]);
    let refusal = read(ReadOptions { keep: vec!["history".into()], ..clean() }).unwrap_err();
    assert!(refusal.to_string().contains("fixed set of features"), "{refusal}");
}

#[test]
fn a_kdd_model_takes_packets_only_with_the_features_that_they_give() {
    let rows = [Input::bytes("kdd", kdd(Part::Train, 300, Seed(1)))];
    let capture = scanned(Seed(1)).pcap();
    let log = connections(&capture);
    let score = |options: &ReadOptions, traffic: &[u8]| {
        let trained = ids_flow::read(&rows, Purpose::Train(options), None).unwrap();
        ids_flow::read(&[Input::bytes("traffic", traffic)], Purpose::Detect(trained.recipe()), None)
    };
    let refusal = score(&ReadOptions::default(), &capture).unwrap_err().to_string();
    assert!(refusal.contains("13 features") && refusal.contains("num_failed_logins"), "{refusal}");

    let only = ids_flow::kdd::NAMES.map(String::from).into();
    let options = ReadOptions { only, ..ReadOptions::default() };
    let table = score(&options, &capture).unwrap();
    assert_eq!((table.len(), table.recipe().features().count()), (log.len(), 28));
    let refusal = score(&options, written(Format::Zeek, &log).as_bytes()).unwrap_err();
    assert!(refusal.to_string().contains("need a capture"), "{refusal}");
}

#[test]
fn a_table_and_traffic_are_not_mixed() {
    let (capture, csv) =
        (Input::bytes("a", scanned(Seed(1)).pcap()), Input::bytes("b", "n,label\n1,0\n"));
    let refusal = |inputs: [&Input; 2]| read(&inputs.map(Input::clone)).unwrap_err().to_string();
    assert!(refusal([&capture, &csv]).starts_with("b: connections are needed here"));
    assert!(refusal([&csv, &capture]).starts_with("a: this is a capture"));
}
