//! A simulated office, and rows of Zeek's log for its model to judge.

use ids_core::Seed;
use ids_flow::simulate::{clean, scanned};
use serde_json::Value;

use crate::desk::Desk;

pub const HEADER: &str = "#separator \\x09\n#fields\tts\tuid\tid.orig_h\tid.orig_p\tid.resp_h\tid.resp_p\tproto\tconn_state\n";

/// A row that the office's model has never seen the like of.
pub fn odd_row(time: u32, uid: &str, source: &str) -> String {
    format!("{time}\t{uid}\t{source}\t4000\t10.0.0.2\t31337\ttcp\tRSTOS0\n")
}

/// A folder with `clean.pcap`, `scan.pcap` and its `conn.log`, and `site.ids` trained on the first.
pub fn office() -> Desk {
    let site = Desk::empty();
    site.write("clean.pcap", clean(Seed(1)).pcap());
    site.write("scan.pcap", scanned(Seed(1)).pcap());
    site.write("conn.log", site.succeed("flows scan.pcap"));
    site.succeed("train clean.pcap --normal-only -o site.ids");
    site
}

pub fn objects(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
