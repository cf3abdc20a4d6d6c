//! From captures, built here, to connections and their features.
#![cfg(test)]

mod connections;
mod containers;
mod features;
mod limits;
mod mirror;

use std::net::SocketAddr;

use ids_flow::capture::{Assembler, Totals};
use ids_flow::simulate::Recording;
use ids_flow::{Connection, Micros, SECOND};

const NOON: Micros = 1_700_000_000 * SECOND;
const MILLI: Micros = 1000;

fn ends(from: &str, to: &str) -> [SocketAddr; 2] {
    [from, to].map(|end| end.parse().unwrap())
}

fn web() -> [SocketAddr; 2] {
    ends("10.0.0.9:40000", "10.0.0.2:80")
}

fn back<T: Copy>([from, to]: [T; 2]) -> [T; 2] {
    [to, from]
}

fn assemble(capture: &[u8]) -> (Vec<Connection>, Totals) {
    let (mut assembler, mut closed) = (Assembler::default(), Vec::new());
    assembler.push(capture, &mut closed).unwrap();
    assert_eq!(assembler.end_capture().unwrap(), None);
    assembler.finish(&mut closed);
    (closed, assembler.totals())
}

fn read(recording: &Recording) -> Vec<Connection> {
    assemble(&recording.pcap()).0
}

/// TCP, UDP and ICMP over both versions of IP.
fn mixture() -> Recording {
    let mut recording = Recording::default();
    for pair in [web(), ends("[2001:db8::9]:40000", "[2001:db8::2]:80")] {
        let [ask, answer] = if pair[0].is_ipv4() { [8, 0] } else { [128, 129] };
        let hosts = pair.map(|end| end.ip());
        recording.session(NOON, MILLI, pair, [100, 3000]);
        recording.udp(NOON + 1, pair, 30);
        recording.udp(NOON + 2, back(pair), 90);
        recording.icmp(NOON + 3, hosts, [ask, 0], 56);
        recording.icmp(NOON + 4, back(hosts), [answer, 0], 56);
    }
    recording.sort();
    recording
}

/// The bytes `extent` of a packet's body, as a fragment.
fn fragment(packet: &[u8], extent: std::ops::Range<usize>, is_last: bool) -> Vec<u8> {
    let (offset, length) = (extent.start as u16, extent.len() as u16);
    if packet[0] >> 4 == 4 {
        let bits = offset / 8 + if is_last { 0 } else { 0x2000 };
        let fields = [20 + length, 77, bits].map(u16::to_be_bytes).concat();
        return [&packet[..2], &fields, &packet[8..20], &packet[20..][extent]].concat();
    }
    let ([high, low], bits) = ((8 + length).to_be_bytes(), offset + u16::from(!is_last));
    let header = [&[packet[6], 0][..], &bits.to_be_bytes(), &[0, 0, 0, 77]].concat();
    [&packet[..4], &[high, low, 44], &packet[7..40], &header, &packet[40..][extent]].concat()
}

/// A pcapng block.
fn block(kind: u32, body: &[u8], word: fn(u32) -> [u8; 4]) -> Vec<u8> {
    let mut body = body.to_vec();
    body.resize(body.len().next_multiple_of(4), 0);
    let length = word(12 + body.len() as u32);
    [&word(kind)[..], &length, &body, &length].concat()
}

/// A pcapng file whose packets take turns on two raw IP interfaces. The second counts nanoseconds
/// from an offset.
fn pcapng(recording: &Recording, is_big_endian: bool) -> Vec<u8> {
    let word: fn(u32) -> [u8; 4] = if is_big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
    let pair = |a: u32, b: u32| word(if is_big_endian { a << 16 | b } else { b << 16 | a });
    let section = [word(0x1a2b_3c4d), pair(1, 0), [255; 4], [255; 4]];
    let offset = if is_big_endian { [word(0), word(1000)] } else { [word(1000), word(0)] };
    let nano = [pair(101, 0), word(0), pair(9, 1), [9, 0, 0, 0], pair(14, 8), offset[0], offset[1]];
    let mut file = block(0x0a0d_0d0a, section.as_flattened(), word);
    file.extend(block(1, &nano.as_flattened()[..8], word));
    file.extend(block(0xbad, b"a block of an unknown kind", word));
    file.extend(block(1, nano.as_flattened(), word));
    for (at, (time, packet)) in (0..).zip(&recording.packets) {
        let ticks = if at % 2 == 0 { *time } else { (time - 1000 * SECOND) * 1000 };
        let length = packet.len() as u32;
        let fields = [at % 2, (ticks >> 32) as u32, ticks as u32, length, length].map(word);
        file.extend(block(6, &[fields.as_flattened(), packet].concat(), word));
    }
    file
}
