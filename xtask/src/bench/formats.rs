//! Races for reading Zeek's logs and alerting on them, on a log that is made here.

use std::fmt::Write;
use std::ops::Range;
use std::process::Stdio;

use anyhow::{Result, ensure};
use ids_core::{Random, Seed};
use ids_data::source::Setup;
use ids_data::{DataError, Input, ReadOptions, Table};
use ids_flow::Connections;
use serde_json::{Value, json};

use super::arena::{Arena, TRAIN_FILE, fastest, percent};
use super::binary::Binary;

const CONNECTIONS: usize = 400_000;

pub fn zeek(arena: &mut Arena<'_>) -> Result<()> {
    let (tsv, json) = logs(0..CONNECTIONS)?;
    for (name, text, peer) in
        [("TSV", tsv, "formats.zeek_tsv"), ("JSON", json, "formats.zeek_json")]
    {
        let path = arena.python.folder.join("conn.log");
        std::fs::write(&path, text)?;
        let read = || {
            let mut stream = Connections::open(&[Input::path(&path)], Setup::default())?;
            let mut rows = 0;
            while let Some((connections, _)) = stream.next_batch()? {
                rows += connections.len();
            }
            Ok::<_, DataError>(rows)
        };
        let (ours, rows) = fastest(read)?;
        let theirs = arena.python.call(peer, json!({ "path": path }))?;
        ensure!(rows == CONNECTIONS && theirs.values == [rows as f64], "a reader lost rows");
        let job = format!("Read 400,000 connections, Zeek {name}");
        arena.race(&job, ours, "pyarrow", theirs.seconds, 2.0);
        let options = ReadOptions { normal_only: true, ..ReadOptions::default() };
        let (plain, _) = fastest(|| Table::read(&[Input::path(&path)], &options))?;
        arena.race("The same as a plain table", plain, "pyarrow", theirs.seconds, 2.0);
    }
    Ok(())
}

/// `ids detect` with its defaults, reasons included, on traffic like that of its training.
pub fn alerts(arena: &mut Arena<'_>) -> Result<()> {
    const TRAINING: usize = 200_000;
    const WATCHED: usize = 1_000_000;
    let (binary, folder) = (Binary::build()?, tempfile::tempdir_in(&arena.python.folder)?);
    let ids = |arguments: &str| {
        let mut command = binary.command(arguments);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let output = command.current_dir(&folder).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(output.stdout)
    };
    std::fs::write(folder.path().join("conn.log"), logs(0..TRAINING)?.0)?;
    ids("train conn.log --normal-only -o site.ids")?;
    let (tsv, json) = logs(TRAINING..TRAINING + WATCHED)?;
    for (name, text) in [("TSV", tsv), ("JSON", json)] {
        std::fs::write(folder.path().join("conn.log"), text)?;
        let (seconds, lines) = fastest(|| ids("detect site.ids conn.log"))?;
        let share = lines.iter().filter(|&&byte| byte == b'\n').count() as f64 / WATCHED as f64;
        let measured =
            format!("{:.0} a second, {} alerts", WATCHED as f64 / seconds, percent(share));
        arena.check(&format!("Zeek {name} to alerts, 1 million connections"), measured, "200000");
    }
    Ok(())
}

/// The same connections as Zeek writes them in each of its forms.
fn logs(rows: Range<usize>) -> Result<(String, String)> {
    let mut random = Seed(rows.start as u64 + 1).stream("conn.log");
    let (mut tsv, mut json) = (String::new(), String::new());
    for at in rows.clone() {
        let Value::Object(mut fields) = connection(at, &mut random) else { continue };
        if at == rows.start {
            let names: Vec<&str> = fields.keys().map(String::as_str).collect();
            writeln!(tsv, "#separator \\x09\n#path\tconn\n#fields\t{}", names.join("\t"))?;
        }
        let text = |value: &Value| match value {
            Value::Null => "-".to_owned(),
            Value::String(text) => text.clone(),
            number => number.to_string(),
        };
        writeln!(tsv, "{}", fields.values().map(text).collect::<Vec<_>>().join("\t"))?;
        fields.retain(|_, value| !value.is_null());
        writeln!(json, "{}", Value::Object(fields))?;
    }
    Ok((tsv, json))
}

fn connection(at: usize, random: &mut Random) -> Value {
    const KINDS: [(u16, &str, Option<&str>, &str, &str); 5] = [
        (443, "tcp", Some("ssl"), "SF", "ShADadFf"),
        (80, "tcp", Some("http"), "RSTO", "ShADadR"),
        (53, "udp", Some("dns"), "SF", "Dd"),
        (123, "udp", Some("ntp"), "SF", "Dd"),
        (23, "tcp", None, "S0", "S"),
    ];
    let (port, proto, service, state, history) = KINDS[random.below(KINDS.len())];
    let port = if random.below(50) == 0 { random.below(65_536) } else { port.into() };
    let uid: String = (0..17).map(|_| char::from(b'a' + random.below(26) as u8)).collect();
    let [micros, sent, received] =
        [12.0, 6.0, 8.0].map(|scale| (scale + 2.0 * random.normal()).exp() as u64);
    let [a, b, c, d] = [(); 4].map(|()| random.below(256));
    json!({
        "ts": (1.7e15 + 1013.0 * at as f64) / 1e6,
        "uid": format!("C{uid}"),
        "id.orig_h": format!("192.168.1.{a}"),
        "id.orig_p": 32_768 + random.below(28_000),
        "id.resp_h": format!("10.{b}.{c}.{d}"),
        "id.resp_p": port,
        "proto": proto,
        "service": service,
        "duration": service.map(|_| micros as f64 / 1e6),
        "orig_bytes": service.map(|_| sent),
        "resp_bytes": service.map(|_| received),
        "conn_state": state,
        "local_orig": null,
        "local_resp": null,
        "missed_bytes": 0,
        "history": history,
        "orig_pkts": 1 + sent / 500,
        "orig_ip_bytes": sent + 40 * (1 + sent / 500),
        "resp_pkts": received / 1000,
        "resp_ip_bytes": received + 40 * (received / 1000),
        "tunnel_parents": null,
    })
}

/// KDDTrain+ in other formats. Ours is the whole command with the least of models, since this
/// program is built without Parquet.
pub fn saved(arena: &mut Arena<'_>) -> Result<()> {
    let source = std::path::absolute(arena.store.fetch(TRAIN_FILE)?)?;
    for name in ["kdd.csv", "kdd.csv.gz", "kdd.jsonl", "kdd.parquet"] {
        let peer = json!({ "source": source, "name": name });
        let theirs = arena.python.call("formats.save_and_read", peer)?.seconds;
        let mut train = Binary::build()?.command("train -o least.ids --model elm --set hidden=1");
        train.arg(name).current_dir(&arena.python.folder);
        let (ours, ()) = fastest(|| crate::succeed(&mut train))?;
        let job = format!("`ids train` with one node, on KDDTrain+ as `{name}`");
        arena.race(&job, ours, "pandas, reading alone", theirs, 1.0);
    }
    Ok(())
}
