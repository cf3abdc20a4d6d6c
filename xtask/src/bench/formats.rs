//! Races for the readers of Zeek's logs, on a log that is made here.

use std::fmt::Write;

use anyhow::{Result, ensure};
use ids_core::{Random, Seed};
use ids_data::{Input, Purpose, ReadOptions, Reader};
use serde_json::{Value, json};

use super::arena::{Arena, fastest};

const CONNECTIONS: usize = 400_000;

pub fn zeek(arena: &mut Arena<'_>) -> Result<()> {
    let (tsv, json) = logs()?;
    let options = ReadOptions::default();
    for (name, text, peer) in
        [("TSV", tsv, "formats.zeek_tsv"), ("JSON", json, "formats.zeek_json")]
    {
        let path = arena.python.folder.join("conn.log");
        std::fs::write(&path, text)?;
        let read = || Reader::new(&[Input::path(&path)], Purpose::Inspect(&options))?.read_all();
        let (ours, table) = fastest(read)?;
        let theirs = arena.python.call(peer, json!({ "path": path }))?;
        let rows = [table.len() as f64];
        ensure!(table.len() == CONNECTIONS && theirs.values == rows, "a reader lost rows");
        let job = format!("Read 400,000 connections, Zeek {name}");
        arena.race(&job, ours, "pyarrow", theirs.seconds, 2.0);
    }
    Ok(())
}

/// The same connections as Zeek writes them in each of its forms.
fn logs() -> Result<(String, String)> {
    let mut random = Seed(1).stream("conn.log");
    let (mut tsv, mut json) = (String::new(), String::new());
    for at in 0..CONNECTIONS {
        let Value::Object(mut fields) = connection(at, &mut random) else { continue };
        if at == 0 {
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
