//! States, histories, sizes and time-outs, worked out by hand from Zeek's manual.

use std::net::SocketAddr;
use std::time::Duration;

use ids_flow::capture::{Assembler, Skip};
use ids_flow::simulate::Recording;
use ids_flow::{Connection, SECOND};

use crate::{MILLI, NOON, assemble, back, ends, fragment, read, web};

/// Each step is a direction, flags, and perhaps `:payload` and `@seq`. Sequence numbers are counted
/// from each side's SYN, and wrap soon after it.
fn script(pair: [SocketAddr; 2], steps: &str) -> Recording {
    const FIRST: [u32; 2] = [u32::MAX - 5, 7000];
    let (mut recording, mut next) = (Recording::default(), [1_u32, 1]);
    for (at, step) in (0..).zip(steps.split(' ')) {
        let from = usize::from(step.starts_with('<'));
        let (step, seq) = step[1..].split_once('@').unwrap_or((&step[1..], ""));
        let (flags, payload) = step.split_once(':').unwrap_or((step, "0"));
        let payload: u32 = payload.parse().unwrap();
        let seq = seq.parse().unwrap_or(if flags.contains('S') { 0 } else { next[from] });
        next[from] = next[from].max(seq + payload + u32::from(flags.contains(['S', 'F'])));
        let numbers = [FIRST[from].wrapping_add(seq), FIRST[1 - from].wrapping_add(next[1 - from])];
        let way = [pair[from], pair[1 - from]];
        recording.tcp(NOON + at * MILLI, way, flags, numbers, payload as usize);
    }
    recording
}

/// The originator's port, the state, the history, and packets/payload each way.
fn summary(connections: &[Connection]) -> String {
    let one = |c: &Connection| {
        let [sent, received] = [c.originator, c.responder]
            .map(|side| format!("{}/{}", side.packets, side.payload_bytes.unwrap()));
        format!("{} {} {} {sent} {received}", c.originator.port, c.state.name(), c.history.as_str())
    };
    connections.iter().map(one).collect::<Vec<_>>().join(", ")
}

#[test]
fn tcp_has_zeeks_states_and_histories() {
    for (steps, expected) in [
        (">S", "S0 S 1/0 0/0"),
        (">S >S >S", "S0 S 3/0 0/0"),
        (">S <RA", "REJ Sr 1/0 1/0"),
        (">S <SA >A", "S1 ShA 2/0 1/0"),
        (">S <SA >A >A:10 <A:20 >FA <FA >A", "SF ShADdFf 5/10 3/20"),
        (">S <SA >A >FA:10 <A", "S2 ShAFa 3/10 2/0"),
        (">S <SA >A <FA", "S3 ShAf 2/0 2/0"),
        (">S <SA >R", "RSTO ShR 2/0 1/0"),
        (">S <SA >A:10 <R", "RSTR ShDr 2/10 2/0"),
        (">S >R", "RSTOS0 SR 2/0 0/0"),
        ("<SA <R", "RSTRH ^hr 0/0 2/0"),
        (">S >F", "SH SF 2/0 0/0"),
        ("<SA <FA", "SHR ^hf 0/0 2/0"),
        ("<A:20 >A", "OTH ^dA 1/0 1/20"),
        (">SF", "SH Q 1/0 0/0"),
        (">", "OTH  1/0 0/0"),
        // A reset after both FINs, or between them, spoils nothing.
        (">S <SA >FA <FA >R", "SF ShFfR 3/0 2/0"),
        (">S <SA >FA >R <FA", "SF ShFRf 3/0 2/0"),
        // Retransmissions count once, and data that was missed counts too.
        (">S <SA >A:10 >A:10@1 >A:10@1 <A", "S1 ShDTa 4/10 2/0"),
        (">S <SA >A:10 >A:10@101", "S1 ShD 3/110 1/0"),
        (">S <SA >A:10 >R@900000000", "RSTO ShDR 3/10 1/0"),
        // The ports are used again.
        (">S <RA >S <RA", "REJ Sr 1/0 1/0, 40000 REJ Sr 1/0 1/0"),
        (">S <SA >A >S@5000", "S1 ShA 2/0 1/0, 40000 S0 S 1/0 0/0"),
    ] {
        assert_eq!(summary(&read(&script(web(), steps))), format!("40000 {expected}"), "{steps}");
    }
}

#[test]
fn a_reply_may_be_recorded_before_its_request() {
    for pair in [web(), ends("10.0.0.9:40000", "10.0.0.2:50000")] {
        let found = |steps| summary(&read(&script(pair, steps)));
        assert_eq!(found("<SA >S >A >A:10"), "40000 S1 ^hSAD 3/10 1/0");
        assert_eq!(found("<RA >S"), "40000 REJ ^rS 1/0 1/0");
    }
    let (mut recording, pair) = (Recording::default(), ends("10.0.0.9:40000", "10.0.0.2:53"));
    recording.udp(NOON, back(pair), 90);
    recording.udp(NOON, pair, 30);
    recording.icmp(NOON, back(pair).map(|end| end.ip()), [0, 0], 56);
    recording.icmp(NOON, pair.map(|end| end.ip()), [8, 0], 56);
    let found = read(&recording);
    assert_eq!(summary(&found), "40000 SF ^dD 1/30 1/90, 8 OTH  1/56 1/56");
    assert!(found.iter().all(|c| c.originator.address == pair[0].ip()));
}

#[test]
fn the_duration_leaves_out_the_last_ack_and_sizes_pass_four_gigabytes() {
    let found = read(&script(web(), ">S <SA >A >FA <FA >A"));
    assert_eq!((found[0].start, found[0].duration), (NOON, 4 * MILLI));
    assert_eq!((found[0].originator.ip_bytes, found[0].responder.ip_bytes), (160, 80));

    let mut recording = Recording::default();
    (0..=6_u64).for_each(|at| recording.tcp(NOON, web(), "A", [(at << 30) as u32, 1], 100));
    assert_eq!(read(&recording)[0].originator.payload_bytes, Some((6 << 30) + 100));
}

#[test]
fn each_kind_of_connection_has_its_time_out() {
    type Packet<'a> = &'a dyn Fn(&mut Recording, i64);
    let dns = ends("10.0.0.9:40000", "10.0.0.2:53");
    let kinds: [(i64, Packet<'_>); 5] = [
        (5, &|recording, time| recording.tcp(time, web(), "S", [1, 0], 0)),
        (300, &|recording, time| recording.tcp(time, web(), "A", [1, 1], 5)),
        (10, &|recording, time| recording.udp(time, dns, 5)),
        (60, &|recording, time| recording.udp(time, web(), 5)),
        (60, &|recording, time| recording.icmp(time, web().map(|end| end.ip()), [3, 1], 5)),
    ];
    for (seconds, add) in kinds {
        for (gap, expected) in [(seconds * SECOND - 1, 1), (seconds * SECOND, 2)] {
            let mut recording = Recording::default();
            add(&mut recording, NOON);
            add(&mut recording, NOON + gap);
            assert_eq!(read(&recording).len(), expected, "{gap}");
        }
    }
}

#[test]
fn a_quiet_pipe_gives_a_closed_connection_within_a_second() {
    let mut recording = script(web(), ">S <SA >A >FA <FA >A");
    recording.tcp(NOON + 5 * MILLI, ends("10.0.0.9:1", "10.0.0.2:2"), "S", [1, 0], 0);
    let (mut assembler, mut closed) = (Assembler::default(), Vec::new());
    assembler.push(&recording.pcap(), &mut closed).unwrap();
    for (millis, expected) in [(400, 0), (600, 1), (4900, 1), (5000, 2)] {
        assembler.idle(Duration::from_millis(millis), &mut closed);
        assert_eq!(closed.len(), expected, "{millis}");
    }
    assert_eq!(closed, read(&recording));
}

#[test]
fn a_pipe_that_delivers_once_a_second_does_not_hurry_the_clock() {
    let (mut assembler, mut closed) = (Assembler::default(), Vec::new());
    for second in 0..=55 {
        let (mut recording, time) = (Recording::default(), NOON + second * SECOND);
        if second % 55 == 0 {
            recording.udp(time, ends("10.0.0.9:1", "10.0.0.2:2"), 5);
        }
        (0..100).for_each(|at| recording.udp(time + at * 10 * MILLI, web(), 5));
        assembler.push(&recording.pcap(), &mut closed).unwrap();
        assembler.idle(Duration::from_millis(950), &mut closed);
    }
    assert_eq!(closed, []);
}

#[test]
fn a_straggler_is_counted_and_starts_no_connection() {
    let mut recording = script(web(), ">S <SA >A >FA <FA >A");
    recording.packets[5].0 += 2 * SECOND;
    let (found, totals) = assemble(&recording.pcap());
    assert_eq!(summary(&found), "40000 SF ShAFf 3/0 2/0");
    assert_eq!(totals.notes(), ["skipped 1 of 6 packets: 1 after a connection's close"]);
}

#[test]
fn fragments_in_any_order_count_as_their_datagram() {
    for pair in [web(), ends("[2001:db8::9]:40000", "[2001:db8::2]:80")] {
        let mut whole = Recording::default();
        whole.tcp(NOON, pair, "S", [1, 0], 2000);
        let packet = &whole.packets[0].1;
        // The first holds only part of the TCP header, and one comes twice.
        let pieces = [(1000..2020, true), (0..8, false), (0..8, false), (8..1000, false)];
        let packets = pieces.map(|(extent, last)| (NOON, fragment(packet, extent, last))).into();
        assert_eq!(read(&Recording { packets }), read(&whole));
    }
}

#[test]
fn fragments_that_overlap_or_never_come_are_counted() {
    let mut whole = Recording::default();
    whole.udp(NOON, web(), 100);
    let cut = |pieces: &[(usize, usize, bool)]| {
        let piece = |&(from, to, last)| (NOON, fragment(&whole.packets[0].1, from..to, last));
        assemble(&Recording { packets: pieces.iter().map(piece).collect() }.pcap())
    };
    let teardrop = cut(&[(0, 36, false), (24, 28, true)]).0[0];
    assert_eq!((teardrop.wrong_fragments, teardrop.originator.payload_bytes), (2, Some(28)));
    assert_eq!(cut(&[(0, 48, false)]).0[0].wrong_fragments, 1);
    let (found, totals) = cut(&[(48, 56, false), (56, 108, true)]);
    assert_eq!((found.len(), totals.skipped(Skip::StrayFragment)), (0, 2));
}

#[test]
fn extension_headers_and_unstated_lengths_are_read() {
    let mut recording = Recording::default();
    recording.udp(NOON, ends("[2001:db8::9]:40000", "[2001:db8::2]:80"), 10);
    recording.tcp(NOON, web(), "A", [1, 1], 9000);
    let hop_by_hop = &mut recording.packets[0].1;
    hop_by_hop.splice(40..40, [17, 0, 1, 4, 0, 0, 0, 0]);
    (hop_by_hop[5], hop_by_hop[6]) = (26, 0);
    recording.packets[1].1[2..4].fill(0);
    let found = read(&recording);
    assert_eq!(summary(&found), "40000 S0 D 1/10 0/0, 40000 OTH D 1/9000 0/0");
    assert_eq!([found[0].originator.ip_bytes, found[1].originator.ip_bytes], [66, 9040]);
}
