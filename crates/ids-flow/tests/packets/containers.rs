//! The same packets give the same connections, however they are wrapped and cut.

use ids_flow::capture::{Assembler, CaptureError, Skip, connections};
use ids_flow::simulate::Recording;

use crate::{NOON, assemble, mixture, pcapng, read, web};

#[test]
fn every_link_type_gives_the_same_connections() {
    let (recording, macs) = (mixture(), [2; 12]);
    let expected = read(&recording);
    assert_eq!(expected.len(), 6);
    let kind = |ip: &[u8]| if ip[0] >> 4 == 4 { [8, 0] } else { [0x86, 0xdd] };
    let check = |name: &str, link_type, frame: &dyn Fn(&[u8]) -> Vec<u8>| {
        assert_eq!(assemble(&recording.pcap_with(link_type, frame)).0, expected, "{name}");
    };
    check("padded", 1, &|ip| [&macs[..], &kind(ip), ip, &[0; 20]].concat());
    check("two VLANs", 1, &|ip| {
        [&macs[..], &[0x88, 0xa8, 0, 1, 0x81, 0, 0, 2], &kind(ip), ip].concat()
    });
    check("MPLS", 1, &|ip| [&macs[..], &[0x88, 0x47, 0, 1, 0, 64, 0, 2, 1, 64], ip].concat());
    check("PPPoE", 1, &|ip| {
        let protocol = if ip[0] >> 4 == 4 { 0x21 } else { 0x57 };
        [&macs[..], &[0x88, 0x64, 0x11, 0, 0, 1, 0, 0, 0, protocol], ip].concat()
    });
    check("cooked", 113, &|ip| [&[0; 14][..], &kind(ip), ip].concat());
    check("cooked v2", 276, &|ip| [&kind(ip)[..], &[0; 18], ip].concat());
    check("loopback", 0, &|ip| [&[if ip[0] >> 4 == 4 { 2 } else { 30 }, 0, 0, 0], ip].concat());
    check("raw", 101, &<[u8]>::to_vec);
}

/// A pcap file of raw IP, cut to `snap` bytes.
fn pcap(magic: u32, ticks: i64, snap: usize, word: fn(u32) -> [u8; 4]) -> Vec<u8> {
    let mut file = [magic, 0, 0, 0, snap as u32, 101].map(word).concat();
    for (time, packet) in mixture().packets {
        let kept = &packet[..packet.len().min(snap)];
        let (seconds, fraction) = (time / 1_000_000, time % 1_000_000 * ticks);
        let fields = [seconds as u32, fraction as u32, kept.len() as u32, packet.len() as u32];
        file.extend([fields.map(word).as_flattened(), kept].concat());
    }
    file
}

#[test]
fn every_container_gives_the_same_connections_however_its_bytes_arrive() {
    let expected = read(&mixture());
    let files = [
        pcap(0xa1b2_c3d4, 1, 65_535, u32::to_be_bytes),
        pcap(0xa1b2_3c4d, 1000, 65_535, u32::to_le_bytes),
        pcap(0xa1b2_c3d4, 1, 56, u32::to_le_bytes),
        pcapng(&mixture(), false),
        pcapng(&mixture(), true),
    ];
    for (at, file) in files.iter().enumerate() {
        for size in [1, 7, 100, file.len()] {
            let (mut assembler, mut closed) = (Assembler::default(), Vec::new());
            file.chunks(size).for_each(|bytes| assembler.push(bytes, &mut closed).unwrap());
            assembler.finish(&mut closed);
            assert_eq!(closed, expected, "file {at} in pieces of {size}");
        }
    }
}

#[test]
fn rotated_captures_form_one_stream_even_when_joined() {
    let mut first = mixture();
    let second = Recording { packets: first.packets.split_off(15) };
    let expected = read(&mixture());
    for one in [first.pcap(), pcapng(&first, true)] {
        for other in [second.pcap(), pcapng(&second, false)] {
            assert_eq!(assemble(&[&one[..], &other].concat()).0, expected);
            let (mut assembler, mut closed) = (Assembler::default(), Vec::new());
            for file in [&one, &other] {
                assembler.push(file, &mut closed).unwrap();
                assembler.end_capture().unwrap();
            }
            assembler.finish(&mut closed);
            assert_eq!(closed, expected);
        }
    }
}

#[test]
fn a_capture_that_ends_in_mid_packet_yields_the_rest_and_says_so() {
    let mut shorter = mixture();
    shorter.packets.pop();
    for file in [mixture().pcap(), pcapng(&mixture(), false)] {
        let (mut assembler, mut closed) = (Assembler::default(), Vec::new());
        assembler.push(&file[..file.len() - 9], &mut closed).unwrap();
        assert!(assembler.end_capture().unwrap().unwrap().contains("mid-packet"));
        assembler.finish(&mut closed);
        assert_eq!(closed, read(&shorter));
    }
}

#[test]
fn skipped_packets_are_counted_by_reason() {
    let mut recording = Recording::default();
    (0..5).for_each(|_| recording.tcp(NOON, web(), "S", [1, 0], 0));
    recording.packets[0].1[0] = 0;
    recording.packets[1].1[9] = 47;
    recording.packets[2].1.truncate(30);
    recording.packets[3].1[32] = 0xf0;
    let (found, totals) = assemble(&recording.pcap());
    let reasons = [Skip::NotIp, Skip::OtherProtocol, Skip::CutShort, Skip::Malformed];
    assert_eq!(reasons.map(|reason| totals.skipped(reason)), [1; 4]);
    assert_eq!((totals.packets, found[0].originator.packets), (5, 1));
}

#[test]
fn what_cannot_be_read_is_named() {
    assert!(matches!(connections(b"duration,proto\n1,tcp\n"), Err(CaptureError::NotACapture)));
    let wifi = mixture().pcap_with(127, <[u8]>::to_vec);
    assert!(matches!(connections(&wifi), Err(CaptureError::UnknownLink(127))));
    let mut damaged = mixture().pcap();
    damaged[32..36].fill(255);
    assert!(matches!(connections(&damaged), Err(CaptureError::Damaged { offset: 24, .. })));
}
