//! Windows, KDD rows, the Community ID and the writers.

use std::collections::BTreeSet;
use std::net::SocketAddr;

use ids_core::Seed;
use ids_flow::simulate::Recording;
use ids_flow::window::{LastWindow, Mark, Tally, TimeWindow};
use ids_flow::write::{Format, Writer};
use ids_flow::{Connection, Micros, Protocol, SECOND, Sensor, Word};

use crate::{MILLI, NOON, back, ends, read, web};

type Record = (Micros, Mark<2, 1>);

fn records(count: usize) -> Vec<Record> {
    let mut random = Seed(3).stream("records");
    let mut draw = |bound| random.below(bound) as u64;
    let mut record = |_| {
        let mark = Mark { group: draw(4), values: [draw(3), draw(30)], flags: [draw(3) == 0] };
        (draw(20_000_000) as Micros - 5 * SECOND, mark)
    };
    (0..count).map(&mut record).collect()
}

/// The tally of the last of `group`, by plain counting.
fn counted(group: &[&Record]) -> Tally<2, 1> {
    let values = |at: usize| group.iter().map(move |(_, mark)| mark.values[at]);
    let own = group[group.len() - 1].1.values;
    Tally {
        count: group.len() as u32,
        same: [0, 1].map(|at| values(at).filter(|&value| value == own[at]).count() as u32),
        distinct: [0, 1].map(|at| values(at).collect::<BTreeSet<_>>().len() as u32),
        flagged: [group.iter().filter(|(_, mark)| mark.flags[0]).count() as u32],
    }
}

#[test]
fn windows_agree_with_plain_counting() {
    let records = records(1500);
    let (mut last, mut timed) = (LastWindow::new(20), TimeWindow::new(2 * SECOND));
    for (at, (time, mark)) in records.iter().enumerate() {
        let group: Vec<_> = records[..=at].iter().filter(|r| r.1.group == mark.group).collect();
        assert_eq!(last.add(mark), counted(&group[group.len().saturating_sub(20)..]));
        let second = time.div_euclid(SECOND) * SECOND;
        let [earlier, later] = [second - SECOND, second].map(|from| {
            let within = group.iter().filter(|r| (from..from + 2 * SECOND).contains(&r.0));
            counted(&within.copied().collect::<Vec<_>>())
        });
        assert_eq!(
            timed.add(*time, mark),
            if later.count > earlier.count { later } else { earlier }
        );
    }
}

#[test]
fn a_scan_survives_being_shuffled_into_hours_of_traffic() {
    let scan = |port| (NOON + port as Micros * MILLI, Mark { group: 0, values: [port], flags: [] });
    let other =
        |at| (NOON + at as Micros * 50 * MILLI, Mark { group: at, values: [80], flags: [] });
    let mut records: Vec<_> = (0..200).map(scan).chain((1..300_000).map(other)).collect();
    Seed(1).stream("order").shuffle(&mut records);
    let (mut last, mut timed) = (LastWindow::new(100), TimeWindow::new(2 * SECOND));
    let mut seen = 0;
    for (time, mark) in &records {
        seen += u32::from(mark.group == 0);
        let ports = if mark.group == 0 { seen } else { 1 };
        assert_eq!(timed.add(*time, mark).distinct, [ports]);
        assert_eq!(last.add(mark).distinct, [ports.min(100)]);
    }
}

#[test]
fn windows_forget_a_group_that_stays_away() {
    let (mut last, mut timed) = (LastWindow::new(100), TimeWindow::new(2 * SECOND));
    for group in (0..=100_000).chain([0]) {
        let mark = Mark { group, values: [], flags: [] };
        assert_eq!((last.add(&mark).count, timed.add(NOON, &mark).count), (1, 1));
    }
}

fn written(format: Format, connections: &[Connection]) -> Vec<String> {
    let (mut writer, mut text) = (Writer::new(format), String::new());
    connections.iter().for_each(|connection| writer.write(connection, Sensor::Packets, &mut text));
    text.lines().map(String::from).collect()
}

#[test]
fn kdd_rows_are_those_worked_out_by_hand() {
    let mut recording = Recording::default();
    recording.session(NOON, MILLI, web(), [181, 5450]);
    recording.session(NOON + 20 * MILLI, MILLI, ends("10.0.0.9:40001", "10.0.0.3:80"), [1, 1]);
    let refused = ends("10.0.0.9:40000", "10.0.0.2:23");
    recording.tcp(NOON + 40 * MILLI, refused, "S", [1, 0], 0);
    recording.tcp(NOON + 41 * MILLI, back(refused), "RA", [0, 2], 0);
    recording.tcp(NOON + 50 * MILLI, ends("10.0.0.9:40002", "10.0.0.2:80"), "S", [1, 0], 0);
    recording.tcp(NOON + 9 * SECOND, ends("10.0.0.2:79", "10.0.0.2:79"), "SU", [1, 0], 0);
    recording.icmp(NOON + 9 * SECOND, web().map(|end| end.ip()), [0, 0], 1024);
    let rows = written(Format::Kdd, &read(&recording));
    assert_eq!(
        rows[3],
        "0,tcp,http,S0,0,0,0,0,0,3,3,0.33,0.33,0.33,0.00,0.67,0.67,0.67,\
         3,3,0.67,0.67,0.33,0.67,0.33,0.33,0.33,0.00"
    );
    assert_eq!(
        rows[4],
        "0,tcp,finger,S0,0,0,1,0,1,1,1,1.00,1.00,0.00,0.00,1.00,0.00,0.00,\
         4,1,0.25,0.75,0.25,0.00,0.50,1.00,0.25,0.00"
    );
    assert!(rows[0].starts_with("0,tcp,http,SF,181,5450,0,0,0,1,1,"));
    assert!(rows[5].starts_with("0,icmp,ecr_i,SF,1032,0,"));
}

/// The values that the specification's reference implementation publishes.
#[test]
fn community_ids_are_the_published_ones() {
    let (link, global) = ("fe80::200:86ff:fe05:80da", "3ffe:507:0:1:200:86ff:fe05:80da");
    for (protocol, from, to, expected) in [
        (6, ("128.232.110.120", 34_855), ("66.35.250.204", 80), "1:LQU9qZlK+B5F3KDmev6m5PMibrg="),
        (6, ("66.35.250.204", 80), ("128.232.110.120", 34_855), "1:LQU9qZlK+B5F3KDmev6m5PMibrg="),
        (17, ("192.168.1.52", 54_585), ("8.8.8.8", 53), "1:d/FP5EW3wiY1vCndhwleRRKHowQ="),
        (132, ("192.168.170.8", 7), ("192.168.170.56", 7), "1:MP2EtRCAUIZvTw6MxJHLV7N7JDs="),
        (1, ("192.168.0.89", 8), ("192.168.0.1", 0), "1:X0snYXpgwiv9TZtqg64sgzUn6Dk="),
        (1, ("192.168.0.1", 0), ("192.168.0.89", 20), "1:X0snYXpgwiv9TZtqg64sgzUn6Dk="),
        (1, ("192.168.0.89", 20), ("192.168.0.1", 1), "1:tz/fHIDUHs19NkixVVoOZywde+I="),
        (58, (link, 135), ("fe80::260:97ff:fe07:69ea", 0), "1:dGHyGvjMfljg6Bppwm3bg0LO8TY="),
        (58, (global, 3), ("3ffe:507:0:1:260:97ff:fe07:69ea", 0), "1:/OGBt9BN1ofenrmSPWYicpij2Vc="),
    ] {
        let [from, to] =
            [from, to].map(|(host, port)| SocketAddr::new(host.parse().unwrap(), port));
        assert_eq!(Connection::new(0, Protocol(protocol), from, to).community_id(), expected);
    }
}

#[test]
fn lines_are_zeeks_and_a_logs_text_stays_text() {
    let mut recording = Recording::default();
    recording.session(NOON + 42, MILLI, web(), [100, 200]);
    let mut connection = read(&recording)[0];
    (connection.uid, connection.service) = (Word::new("=cmd|\"\x1b\t"), Word::new("ssl,ftp-data"));
    let line = "1700000000.000042 _cmd____ 10.0.0.9 40000 10.0.0.2 80 tcp ssl,ftp-data 0.008000 \
        100 200 SF - - - ShADadFf 6 340 4 360 - 6";
    assert_eq!(written(Format::Zeek, &[connection]), [line.replace(' ', "\t")]);
    let csv = line.replace(" -", " ").replace(' ', ",").replace("ssl,ftp-data", "\"ssl,ftp-data\"");
    assert_eq!(written(Format::Csv, &[connection]), [csv]);
}
