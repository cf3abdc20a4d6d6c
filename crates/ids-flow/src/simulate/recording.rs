//! Builds captures in memory, packet by packet.

use std::net::{IpAddr, SocketAddr};

use crate::{Micros, Protocol, SECOND};

const ETHERNET: u32 = 1;
const SEGMENT: usize = 1400;

/// IP packets with their times. Payloads are zeros, and checksums are right.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// Each packet's time, and its bytes from the IP header on.
    pub packets: Vec<(Micros, Vec<u8>)>,
}

impl Recording {
    /// Adds a TCP segment. `flags` has letters of `FSRPAU`, and `numbers` is `[seq, ack]`.
    pub fn tcp(
        &mut self,
        time: Micros,
        [from, to]: [SocketAddr; 2],
        flags: &str,
        numbers: [u32; 2],
        payload: usize,
    ) {
        let bits = flags.chars().filter_map(|flag| "FSRPAU".find(flag)).map(|at| 1 << at).sum();
        let mut body = [from.port(), to.port()].map(u16::to_be_bytes).concat();
        body.extend(numbers.map(u32::to_be_bytes).concat());
        body.extend([5 << 4, bits, 255, 255]);
        body.resize(20 + payload, 0);
        self.ip(time, [from.ip(), to.ip()], Protocol::TCP, body, 16);
    }

    /// Adds a UDP datagram.
    pub fn udp(&mut self, time: Micros, [from, to]: [SocketAddr; 2], payload: usize) {
        let mut body = [from.port(), to.port(), 8 + payload as u16].map(u16::to_be_bytes).concat();
        body.resize(8 + payload, 0);
        self.ip(time, [from.ip(), to.ip()], Protocol::UDP, body, 6);
    }

    /// Adds an ICMP message with this type and code.
    pub fn icmp(&mut self, time: Micros, hosts: [IpAddr; 2], kind: [u8; 2], payload: usize) {
        let mut body = kind.to_vec();
        body.resize(8 + payload, 0);
        let protocol = if hosts[0].is_ipv4() { Protocol::ICMP } else { Protocol::ICMP6 };
        self.ip(time, hosts, protocol, body, 2);
    }

    /// Adds a whole TCP connection, a packet every `step`: a handshake, a request and a reply of
    /// these `sizes`, and an orderly close.
    pub fn session(
        &mut self,
        start: Micros,
        step: Micros,
        ends: [SocketAddr; 2],
        sizes: [usize; 2],
    ) {
        let (mut time, mut next) = (start, [start as u32, !(start as u32)]);
        let mut send = |from: usize, flags: &str, payload: usize| {
            let numbers = [next[from], if flags == "S" { 0 } else { next[1 - from] }];
            self.tcp(time, [ends[from], ends[1 - from]], flags, numbers, payload);
            let length = payload as u32 + u32::from(flags.contains(['S', 'F']));
            next[from] = next[from].wrapping_add(length);
            time += step;
        };
        send(0, "S", 0);
        send(1, "SA", 0);
        send(0, "A", 0);
        for (from, size) in sizes.into_iter().enumerate() {
            for sent in (0..size).step_by(SEGMENT) {
                send(from, "PA", SEGMENT.min(size - sent));
            }
            send(1 - from, "A", 0);
        }
        send(0, "FA", 0);
        send(1, "FA", 0);
        send(0, "A", 0);
    }

    /// Puts the packets in order of time.
    pub fn sort(&mut self) {
        self.packets.sort_by_key(|&(time, _)| time);
    }

    /// A pcap file of Ethernet frames.
    pub fn pcap(&self) -> Vec<u8> {
        self.pcap_with(ETHERNET, |ip| {
            let kind =
                if ip.first().is_some_and(|first| first >> 4 == 6) { 0x86dd } else { 0x0800 };
            [&[2, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 2][..], &u16::to_be_bytes(kind), ip].concat()
        })
    }

    /// A pcap file of another link type, in which `frame` wraps each packet.
    pub fn pcap_with(&self, link_type: u32, frame: impl Fn(&[u8]) -> Vec<u8>) -> Vec<u8> {
        let header = [0xa1b2_c3d4, 4 << 16 | 2, 0, 0, 262_144, link_type];
        let mut file = header.map(u32::to_le_bytes).concat();
        for (time, ip) in &self.packets {
            let frame = frame(ip);
            let (seconds, micros) = ((time / SECOND) as u32, (time % SECOND) as u32);
            let length = frame.len() as u32;
            file.extend([seconds, micros, length, length].map(u32::to_le_bytes).as_flattened());
            file.extend(frame);
        }
        file
    }

    fn ip(
        &mut self,
        time: Micros,
        hosts: [IpAddr; 2],
        protocol: Protocol,
        mut body: Vec<u8>,
        checksum_at: usize,
    ) {
        let (mut packet, addresses);
        let length = body.len() as u16;
        if let [IpAddr::V4(from), IpAddr::V4(to)] = hosts {
            addresses = [from.octets(), to.octets()].concat();
            let [high, low] = length.wrapping_add(20).to_be_bytes();
            packet = vec![0x45, 0, high, low, 0, 0, 0, 0, 64, protocol.0, 0, 0];
            let sum = checksum(&[&packet, &addresses]);
            packet[10..].copy_from_slice(&sum);
        } else {
            let octets = |host| match host {
                IpAddr::V4(host) => host.to_ipv6_mapped().octets(),
                IpAddr::V6(host) => host.octets(),
            };
            addresses = hosts.map(octets).concat();
            let [high, low] = length.to_be_bytes();
            packet = vec![0x60, 0, 0, 0, high, low, protocol.0, 64];
        }
        let sum = match protocol {
            Protocol::ICMP => checksum(&[&body]),
            _ => checksum(&[&addresses, &[0, protocol.0], &length.to_be_bytes(), &body]),
        };
        body[checksum_at..][..2].copy_from_slice(&sum);
        packet.extend(addresses);
        packet.extend(body);
        self.packets.push((time, packet));
    }
}

/// The internet checksum. Only the last part may have an odd length.
fn checksum(parts: &[&[u8]]) -> [u8; 2] {
    let word = |pair: &[u8]| u64::from(pair[0]) << 8 | u64::from(*pair.get(1).unwrap_or(&0));
    let sum: u64 = parts.iter().flat_map(|part| part.chunks(2)).map(word).sum();
    (!((sum % 0xffff) as u16)).to_be_bytes()
}
