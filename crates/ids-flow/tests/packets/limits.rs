//! Floods, clocks that jump, and damage.

use std::net::{Ipv4Addr, SocketAddr};

use ids_core::Seed;
use ids_data::Input;
use ids_data::source::Setup;
use ids_flow::capture::Assembler;
use ids_flow::simulate::Recording;
use ids_flow::write::{Format, Writer};
use ids_flow::{Connections, Micros, SECOND, Sensor, State};

use crate::{MILLI, NOON, fragment, mixture, pcapng, read, web};

fn syn(recording: &mut Recording, time: Micros, nth: u32) {
    let source = SocketAddr::from((Ipv4Addr::from_bits(0xc612_0000 + nth), 1234));
    recording.tcp(time, [source, web()[1]], "S", [nth, 0], 0);
}

#[test]
fn a_flood_evicts_its_own_kind_and_loses_nothing_whatever_the_key() {
    let mut recording = Recording::default();
    recording.session(NOON, 100 * MILLI, web(), [100, 3000]);
    let session = read(&recording)[0];
    (0..5000).for_each(|nth| syn(&mut recording, NOON + 150 * MILLI + 200 * i64::from(nth), nth));
    recording.sort();
    // Each assembler draws its own key.
    let [(closed, totals), again] = [(); 2].map(|()| {
        let (mut assembler, mut closed) = (Assembler::with_cap(100), Vec::new());
        assembler.push(&recording.pcap(), &mut closed).unwrap();
        assembler.finish(&mut closed);
        (closed, assembler.totals())
    });
    assert_eq!((closed.len(), totals.connections, totals.evicted), (5001, 5001, 4901));
    assert!(closed.contains(&session));
    assert!(totals.notes()[0].contains("4901 of 5001"));
    assert!(again == (closed, totals));
}

#[test]
fn a_full_table_is_handed_over_in_parts_at_the_end() {
    let mut recording = Recording::default();
    (0..70_000).for_each(|nth| syn(&mut recording, NOON + i64::from(nth), nth));
    let inputs = [Input::bytes("flood", recording.pcap())];
    let (mut stream, mut all) = (Connections::open(&inputs, Setup::default()).unwrap(), Vec::new());
    while let Some((part, _)) = stream.next_batch().unwrap() {
        assert!(part.len() < 40_000);
        all.extend(part);
    }
    assert!(all.len() == 70_000 && all == read(&recording));
}

#[test]
fn time_outs_go_on_after_time_jumps() {
    const YEAR: Micros = 365 * 86_400 * SECOND;
    for (stray, step) in [(0, -YEAR), (0, YEAR), (YEAR, 0), (-YEAR, 0), (0, -20 * SECOND)] {
        let mut recording = Recording::default();
        syn(&mut recording, NOON, 0);
        syn(&mut recording, NOON + stray, 1);
        recording.session(NOON + step, 100 * MILLI, web(), [100, 3000]);
        (2..12).for_each(|nth| syn(&mut recording, NOON + step + i64::from(nth) * SECOND, nth));
        let (mut assembler, mut closed) = (Assembler::default(), Vec::new());
        assembler.push(&recording.pcap(), &mut closed).unwrap();
        // The attempts of the last five seconds are still open.
        assert_eq!(closed.len(), 8, "{stray} {step}");
        let session = closed.iter().find(|c| c.state == State::Sf).unwrap();
        assert_eq!((session.start, session.duration), (NOON + step, SECOND));
    }
}

#[test]
fn no_connection_spans_a_large_step_back() {
    let mut recording = Recording::default();
    recording.udp(NOON, web(), 10);
    recording.udp(NOON - 86_400 * SECOND, web(), 10);
    assert_eq!(read(&recording).iter().map(|c| c.duration).collect::<Vec<_>>(), [0, 0]);
}

#[test]
fn cut_and_altered_captures_never_panic_and_keep_their_books() {
    let mut recording = mixture();
    for (time, packet) in mixture().packets.into_iter().filter(|(_, ip)| ip.len() > 1000) {
        recording.packets.push((time, fragment(&packet, 0..16, false)));
        recording.packets.push((time, fragment(&packet, 16..100, true)));
    }
    // Short packets leave more of the damage to headers.
    recording.packets.iter_mut().for_each(|(_, packet)| packet.truncate(72));
    let files = [recording.pcap(), pcapng(&recording, false), pcapng(&recording, true)];
    let mut random = Seed(9).stream("damage");
    let mut writers = [Format::Zeek, Format::Kdd].map(Writer::new);
    let mut read_to_the_end = 0;
    for round in 0..20_000 {
        let mut file = files[round % 3].clone();
        for _ in 0..=random.below(12) {
            let at = random.below(file.len());
            match random.below(40) {
                0 => file.truncate(at + 1),
                1 => file.insert(at, 0),
                2..8 => file[at..].iter_mut().take(4).for_each(|byte| *byte = 255),
                8..14 => file[at] = 0,
                _ => file[at] = random.next_u64() as u8,
            }
        }
        let cap = 1 + random.below(8);
        let [whole, in_pieces] = [file.len(), 1 + random.below(200)].map(|size| {
            let (mut assembler, mut closed) = (Assembler::with_cap(cap), Vec::new());
            let pushed = file.chunks(size).try_for_each(|bytes| assembler.push(bytes, &mut closed));
            let is_read = pushed.is_ok() && assembler.end_capture().is_ok();
            assembler.finish(&mut closed);
            (closed, assembler.totals(), is_read)
        });
        assert_eq!(whole, in_pieces, "round {round}");
        let (closed, totals, is_read) = whole;
        read_to_the_end += usize::from(is_read);
        let packets: u64 = closed.iter().map(|c| c.originator.packets + c.responder.packets).sum();
        assert!(packets <= totals.packets && closed.len() as u64 == totals.connections);
        for connection in &closed {
            assert!(connection.duration >= 0, "round {round}");
            writers[round % 2].write(connection, Sensor::Packets, &mut String::new());
        }
    }
    assert!(read_to_the_end > 2000, "{read_to_the_end}");
}
