//! KDD's names for services. It published no table, so the ports are those of the names in 1998.

use crate::{Connection, Protocol};

pub(super) fn name(connection: &Connection) -> &'static str {
    let (from, to) = (connection.originator.port, connection.responder.port);
    match connection.protocol {
        // An FTP server opens the data connection itself.
        Protocol::TCP if from == 20 => "ftp_data",
        Protocol::TCP => tcp(to),
        Protocol::UDP => udp(to),
        Protocol::ICMP | Protocol::ICMP6 => icmp(connection.protocol, from, to),
        _ => "other",
    }
}

fn tcp(port: u16) -> &'static str {
    match port {
        7 => "echo",
        9 => "discard",
        11 => "systat",
        13 => "daytime",
        15 => "netstat",
        20 => "ftp_data",
        21 => "ftp",
        22 => "ssh",
        23 => "telnet",
        25 => "smtp",
        37 => "time",
        42 => "name",
        43 => "whois",
        53 => "domain",
        57 => "mtp",
        70 => "gopher",
        71 => "remote_job",
        77 => "rje",
        79 => "finger",
        80 => "http",
        84 => "ctf",
        87 => "link",
        95 => "supdup",
        101 => "hostnames",
        102 => "iso_tsap",
        105 => "csnet_ns",
        109 => "pop_2",
        110 => "pop_3",
        111 => "sunrpc",
        113 => "auth",
        117 => "uucp_path",
        119 => "nntp",
        137 => "netbios_ns",
        138 => "netbios_dgm",
        139 => "netbios_ssn",
        143 => "imap4",
        150 => "sql_net",
        175 => "vmnet",
        179 => "bgp",
        194 => "IRC",
        210 => "Z39_50",
        389 => "ldap",
        433 => "nnsp",
        443 => "http_443",
        512 => "exec",
        513 => "login",
        514 => "shell",
        515 => "printer",
        520 => "efs",
        530 => "courier",
        540 => "uucp",
        543 => "klogin",
        544 => "kshell",
        2784 => "http_2784",
        5190 => "aol",
        8001 => "http_8001",
        6000..=6063 => "X11",
        6667 => "IRC",
        _ => unnamed(port),
    }
}

fn udp(port: u16) -> &'static str {
    match port {
        53 => "domain_u",
        69 => "tftp_u",
        123 => "ntp_u",
        _ => unnamed(port),
    }
}

/// KDD's sweeps of the low ports, and its SNMP, are `private`.
fn unnamed(port: u16) -> &'static str {
    if (1024..49_152).contains(&port) { "other" } else { "private" }
}

fn icmp(protocol: Protocol, kind: u16, code: u16) -> &'static str {
    match (protocol == Protocol::ICMP, kind, code) {
        (true, 8, _) | (false, 128, _) => "eco_i",
        (true, 0, _) | (false, 129, _) => "ecr_i",
        (true, 3, 3) | (false, 1, 4) => "urp_i",
        (true, 3, _) | (false, 1, _) => "urh_i",
        (true, 5, _) | (false, 137, _) => "red_i",
        (true, 11, _) | (false, 3, _) => "tim_i",
        _ => "other",
    }
}
