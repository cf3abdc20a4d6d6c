//! Made-up captures, for tests and for trying `ids` out. They say nothing of real accuracy.

mod recording;

use std::net::{Ipv4Addr, SocketAddr};

use ids_core::{Random, Seed};

pub use self::recording::Recording;
use crate::{Micros, SECOND};

/// 6 January 2025, 09:00 UTC.
const MORNING: Micros = 1_736_154_000 * SECOND;
const MINUTE: Micros = 60 * SECOND;

/// The host that scans in [`scanned`].
pub const SCANNER: Ipv4Addr = Ipv4Addr::new(192, 168, 1, 66);
/// The server that it scans.
pub const SERVER: Ipv4Addr = Ipv4Addr::new(192, 168, 1, 5);
const GATEWAY: Ipv4Addr = Ipv4Addr::new(192, 168, 1, 1);

/// An hour of a small office: name lookups, web, mail, a file server, time and pings.
pub fn clean(seed: Seed) -> Recording {
    office(MORNING, 60, &mut seed.stream("clean"))
}

/// Ten minutes of the same office a day later, in which [`SCANNER`] tries ports 1 to 200 of
/// [`SERVER`].
pub fn scanned(seed: Seed) -> Recording {
    let (start, random) = (MORNING + 24 * 60 * MINUTE, &mut seed.stream("scanned"));
    let mut recording = office(start, 10, random);
    for port in 1..=200 {
        let time = start + 5 * MINUTE + i64::from(port) * 10_000;
        let (scanner, server) = ((SCANNER, 40_000).into(), (SERVER, port).into());
        let seq = random.next_u64() as u32 / 2;
        recording.tcp(time, [scanner, server], "S", [seq, 0], 0);
        if matches!(port, 22 | 80) {
            recording.tcp(time + 300, [server, scanner], "SA", [7, seq + 1], 0);
            recording.tcp(time + 400, [scanner, server], "R", [seq + 1, 0], 0);
        } else {
            recording.tcp(time + 300, [server, scanner], "RA", [0, seq + 1], 0);
        }
    }
    recording.sort();
    recording
}

fn office(start: Micros, minutes: i64, random: &mut Random) -> Recording {
    let mut recording = Recording::default();
    for _ in 0..30 * minutes {
        let time = start + (random.unit() * (minutes * MINUTE) as f64) as Micros;
        errand(&mut recording, time, random);
    }
    recording.sort();
    recording
}

/// One thing that one desk does.
fn errand(recording: &mut Recording, time: Micros, random: &mut Random) {
    let desk = Ipv4Addr::new(192, 168, 1, 20 + random.below(12) as u8);
    let site = Ipv4Addr::new(203, 0, 113, 1 + random.below(40) as u8);
    let first_port = 32_768 + random.below(28_000) as u16;
    let from = |nth: u16| SocketAddr::from((desk, first_port + nth));
    let (near, far) = (200 + random.below(400) as Micros, 4000 + random.below(20_000) as Micros);
    let mut exchange = |server: SocketAddr, wait, [asked, answered]: [usize; 2]| {
        recording.udp(time, [from(0), server], asked);
        recording.udp(time + wait, [server, from(0)], answered);
    };
    match random.below(20) {
        0 => exchange((GATEWAY, 123).into(), near, [48, 48]),
        1 => {
            recording.icmp(time, [desk.into(), GATEWAY.into()], [8, 0], 56);
            recording.icmp(time + near, [GATEWAY.into(), desk.into()], [0, 0], 56);
        }
        2..6 => {
            let server = (SERVER, [22, 80, 445, 445][random.below(4)]).into();
            recording.session(time, near, [from(0), server], sizes(random));
        }
        kind => {
            exchange((GATEWAY, 53).into(), far, [30 + random.below(20), 60 + random.below(120)]);
            let server = (site, if kind < 8 { 993 } else { 443 }).into();
            for nth in 1..=1 + random.below(3) as u16 {
                let start = time + 2 * far * i64::from(nth);
                recording.session(start, far, [from(nth), server], sizes(random));
            }
        }
    }
}

fn sizes(random: &mut Random) -> [usize; 2] {
    [5.5, 7.0].map(|scale| (scale + 0.7 * random.normal()).exp() as usize)
}
