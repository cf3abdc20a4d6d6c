//! From packets to alerts through the `ids` binary: its speed, and its memory under a flood.

use std::fs::{self, File};
use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ids_flow::simulate::Recording;
use serde_json::json;

use super::arena::{Arena, fastest};
use super::binary::Binary;
use crate::succeed;

const SAMPLE: &str = "darpa1998/sample_data01.tcpdump";
const FILE_HEADER: usize = 24;

pub fn packets(arena: &mut Arena<'_>) -> Result<()> {
    let folder = tempfile::tempdir_in(&arena.python.folder)?;
    let (binary, model) = trained(arena, folder.path())?;
    let path = folder.path().join("repeated.pcap");
    let capture = repeated(&fs::read(arena.store.fetch(SAMPLE)?)?, 100)?;
    let connections = ids_flow::capture::connections(&capture)?;
    let packets: u64 = connections.iter().map(|c| c.originator.packets + c.responder.packets).sum();
    fs::write(&path, capture)?;

    let mut command = binary.command("detect");
    command.args([&model, &path]);
    let (ours, ()) = fastest(|| succeed(&mut command))?;
    let theirs = arena.python.call("packets.flows", json!({ "path": path }))?;
    let job = "Packets to alerts, the DARPA sample 100 times";
    arena.race(job, ours, "nfstream, flows alone", theirs.seconds, 20.0);
    let rate = format!("{:.1} million a second", packets as f64 / ours / 1e6);
    arena.check("Packets in that run", rate, "");
    let counts = format!("{}, {packets}", connections.len());
    let peers = format!("nfstream: {}, {}", theirs.values[0], theirs.values[1]);
    arena.check("Its connections, and their packets", counts, &peers);
    Ok(())
}

/// Ten million SYNs in ten seconds, each from an address of its own, which overfill the flow table.
pub fn flood(arena: &mut Arena<'_>) -> Result<()> {
    const BATCH: u32 = 100_000;
    let folder = tempfile::tempdir_in(&arena.python.folder)?;
    let (binary, model) = trained(arena, folder.path())?;
    let path = folder.path().join("flood.pcap");
    let mut file = File::create(&path)?;
    for batch in 0..100 {
        let mut recording = Recording::default();
        for nth in batch * BATCH..(batch + 1) * BATCH {
            let source = SocketAddr::from((Ipv4Addr::from_bits((10 << 24) + nth), 40_000));
            let ends = [source, SocketAddr::from(([192, 0, 2, 1], 80))];
            recording.tcp(1_700_000_000_000_000 + i64::from(nth), ends, "S", [nth, 0], 0);
        }
        file.write_all(&recording.pcap()[if batch == 0 { 0 } else { FILE_HEADER }..])?;
    }
    let mut command = binary.words("detect");
    command.extend([model, path].map(|file| file.display().to_string()));
    let reply = arena.python.call("online.gauge", json!({ "command": command, "piped": [] }))?;
    let measured = format!("{:.1} s; {:.0} MB", reply.seconds, reply.values[0] / 1e6);
    arena.check("`ids detect` on 10 million one-packet flows", measured, "500 MB");
    Ok(())
}

/// The binary, and its default model of the sample's traffic.
fn trained(arena: &Arena<'_>, folder: &Path) -> Result<(Binary, PathBuf)> {
    let (binary, model) = (Binary::build()?, folder.join("model.ids"));
    let sample = arena.store.fetch(SAMPLE)?;
    succeed(binary.command("train --normal-only").arg(sample).arg("-o").arg(&model))?;
    Ok((binary, model))
}

/// A big-endian pcap file's packets `times` over, each copy an hour after the last.
fn repeated(capture: &[u8], times: u32) -> Result<Vec<u8>> {
    ensure!(capture.starts_with(&[0xa1, 0xb2]), "{SAMPLE} is not a big-endian pcap file");
    let word = |at: usize| {
        let bytes = capture.get(at..).and_then(<[u8]>::first_chunk).context("it is cut short")?;
        Ok::<_, anyhow::Error>(u32::from_be_bytes(*bytes))
    };
    let mut file = capture[..FILE_HEADER].to_vec();
    for copy in 0..times {
        let mut at = FILE_HEADER;
        while at < capture.len() {
            let end = at + 16 + word(at + 8)? as usize;
            file.extend((word(at)? + 3600 * copy).to_be_bytes());
            file.extend(capture.get(at + 4..end).context("it is cut short")?);
            at = end;
        }
    }
    Ok(file)
}
