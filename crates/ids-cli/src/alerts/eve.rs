//! An alert as an event of Suricata's `eve.json`, which most SIEMs already take.

use ids_flow::{Connection, Protocol, SECOND, Sensor};
use xxhash_rust::xxh3::xxh3_64;

use super::fields::{self, eve_time};
use super::record::Record;
use super::{Alert, Group, reason};

/// The top of the range of signature ids that is set aside for local rules.
const SIGNATURE_IDS: std::ops::Range<u64> = 1_900_000..2_000_000;

pub fn write(
    alert: &Alert,
    class: &str,
    group: Option<Group>,
    (connection, sensor): &(Connection, Sensor),
    line: &mut String,
) {
    let Connection { originator: from, responder: to, protocol, uid, .. } = connection;
    let mut event = Record::new(false, line);
    event.word("timestamp", eve_time(connection.start));
    let flow_id = uid.as_str().parse::<u64>().ok().filter(|_| *sensor == Sensor::Suricata);
    flow_id.iter().for_each(|id| event.bare("flow_id", id));
    event.word("event_type", "alert");
    event.word("src_ip", from.address);
    event.word("dest_ip", to.address);
    if protocol.is_icmp() {
        event.bare("icmp_type", from.port);
    } else {
        event.bare("src_port", from.port);
        event.bare("dest_port", to.port);
    }
    match *protocol {
        Protocol::TCP => event.word("proto", "TCP"),
        Protocol::UDP => event.word("proto", "UDP"),
        Protocol::ICMP => event.word("proto", "ICMP"),
        Protocol::ICMP6 => event.word("proto", "IPv6-ICMP"),
        Protocol(number) => event.word("proto", format_args!("{number:03}")),
    }
    event.word("community_id", connection.community_id());
    event.object("alert", |rule| {
        let is_novel = alert.is_known == Some(false);
        rule.word("action", "allowed");
        rule.bare("gid", 1);
        rule.bare("signature_id", signature_id(class));
        rule.bare("rev", 1);
        rule.text("signature", &format!("IDS {class}"));
        rule.word("category", if is_novel { "Potentially Bad Traffic" } else { "Misc Attack" });
        rule.bare("severity", 2);
    });
    event.object("flow", |flow| {
        flow.bare("pkts_toserver", from.packets);
        flow.bare("pkts_toclient", to.packets);
        flow.bare("bytes_toserver", from.ip_bytes);
        flow.bare("bytes_toclient", to.ip_bytes);
        flow.word("start", eve_time(connection.start));
        flow.word("end", eve_time(connection.end()));
        flow.bare("age", connection.duration / SECOND);
    });
    event.object("ids", |own| {
        fields::verdict(alert, class, own);
        if flow_id.is_none() {
            own.text("uid", connection.uid_or_own().as_str());
        }
        group.iter().for_each(|group| fields::group(group, own));
        // As text, since a SIEM drops events in which a field is now a number and now a word.
        reason::write_as_text(&alert.reasons, own);
    });
    event.end();
}

/// It follows from the name alone, so that a SIEM's rules outlast a model.
fn signature_id(class: &str) -> u64 {
    SIGNATURE_IDS.start + xxh3_64(class.as_bytes()) % (SIGNATURE_IDS.end - SIGNATURE_IDS.start)
}
