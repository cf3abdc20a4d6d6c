use ids_data::{DataError, Input, Purpose, ReadOptions, Table};
use ids_flow::write::Format;
use ids_flow::{Rules, SECOND, State};

use crate::{clean, columns, connection, written};

/// 23 January 1998, 21:56:45 UTC.
const START: i64 = 885_592_605 * SECOND;

fn log() -> String {
    let rows = [
        connection(START, "10.0.0.1:1784", "10.0.1.8:80", State::S0),
        connection(START + 10 * SECOND, "10.0.0.1:1785", "10.0.1.8:6001", State::Rej),
        connection(START + 20 * SECOND, "10.0.1.8:20", "10.0.0.2:80", State::Sf),
        connection(START + 30 * SECOND, "[fd00::1]:9", "[fd00::2]:80", State::Sf),
    ];
    written(Format::Zeek, &rows)
}

fn labelled(rules: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table, DataError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, rules).unwrap();
    let rules = Rules::load(file.path())?;
    ids_flow::read(&[Input::bytes("conn.log", log())], Purpose::Train(options), Some(&rules))
}

fn labels(table: &Table) -> String {
    let names: Vec<&str> = table.label_counts().map(|(label, _)| label).collect();
    table.labels().unwrap().iter().map(|&at| names[at as usize]).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_first_line_that_matches_gives_the_label() {
    let cases = [
        ("src,label\n10.0.0.1,a\nfd00::/8,b", "a a normal b"),
        ("host,port,label\n10.0.1.0/24,80,a", "a normal a normal"),
        ("dst,port,proto,label\n*,6000-6063,tcp,a\n,,udp,b", "normal a normal normal"),
        ("src,src_port,label\n10.0.0.0/8,,a\n,1785,b\n10.0.0.1,,c", "a a a normal"),
        ("src,src_port,label\n,1785,b\n10.0.0.1,,c\n10.0.0.0/8,,a", "c b a normal"),
        ("port,note,label\n6001,\"seen\n\n# twice, \"\"so\"\"\",a\n80,a 5\" disk,b", "b a b b"),
        ("sep=;\nport;label\n6001;a", "normal a normal normal"),
        ("start,end,label\n1998-01-23T16:56:55-05:00,885592625,a", "normal a a normal"),
        (
            "\u{feff}# ours\r\nID.ORIG_H ; Label;note;\r\n;;;\r\n10.0.1.8;\"a;b\";x;\r\n",
            "normal normal a;b normal",
        ),
        (
            "1 01/23/1998 16:56:45 00:00:00 http 1784 80 010.000.000.001 10.0.1.8 1 phf\n\
          2 01/23/1998 16:57:05 00:00:01 ftp-data 20 80 10.0.1.8 10.0.0.2 0 -\n",
            "phf normal",
        ),
    ];
    for (rules, expected) in cases {
        assert_eq!(labels(&labelled(rules, &ReadOptions::default()).unwrap()), expected, "{rules}");
    }
}

#[test]
fn what_is_skipped_counts_in_the_windows_unless_only_normal_traffic_is_learned() {
    let rules = "src_port,label\n1784,skip\n1,worm\n";
    let table = labelled(rules, &ReadOptions::default()).unwrap();
    assert_eq!(columns(&table)["src_failed_100"], [2.0, 0.0, 0.0]);
    assert!(table.notes()[0].ends_with("no connection: 1, of which the first is line 3"));
    assert_eq!(columns(&labelled(rules, &clean()).unwrap())["src_failed_100"], [1.0, 0.0, 0.0]);
    let refusal = labelled("port,label\n", &clean()).unwrap_err().to_string();
    assert!(refusal.contains("it labels nothing"), "{refusal}");
}

#[test]
fn a_wrong_file_of_labels_names_its_line_and_value() {
    let cases = [
        (
            "10.0.0.1,scan",
            r#"line 1: column "1" holds "10.0.0.1", which is not a name for the header"#,
        ),
        ("src,label\n\n10.0.0.300,a", r#"line 3: column "src" holds "10.0.0.300""#),
        (
            "note,port,label\n\"a\nb\",1,a\n\"open,2,b\n,3,c",
            "line 4: this is not CSV: expected a closing",
        ),
        (
            "port,label,note\n1,a,\"open\n2,b,\"shut\"",
            "line 2: this is not CSV: expected a closing",
        ),
        (
            "note,port,label\n# ours, all\n#12 ticket,80,a",
            "line 3: column \"note\" holds \"#12 ticket\"",
        ),
        ("port,label\n90-80,a", "a port, or a range"),
        ("start,label\n2024-03-01 14:00,a", "a time with its zone"),
        ("start,end,label\n20,10,a", "the start before the end"),
        ("port,label\n80,", "line 2: column \"label\" is empty"),
        ("port,label\n80,443,a", "it has 3 fields, not 2"),
    ];
    for (rules, expected) in cases {
        let message = labelled(rules, &ReadOptions::default()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_log_s_own_labels_are_read_finest_first() {
    let own = ["Benign   -", "Malicious   C&C", "Malicious   -", "Benign   -"];
    let mut own = own.into_iter();
    let label = |line: &str| match line {
        _ if line.starts_with("#fields") => format!("{line}   label   detailed-label\n"),
        _ if line.starts_with('#') => format!("{line}\n"),
        _ => format!("{line}   {}\n", own.next().unwrap()),
    };
    let inputs = [Input::bytes("labelled", log().lines().map(label).collect::<String>())];
    let read = |inputs: &[Input], purpose| ids_flow::read(inputs, purpose, None);
    let (options, unlabelled) = (ReadOptions::default(), [Input::bytes("conn.log", log())]);
    let site = ids_data::Recipe { normal_only: false, ..crate::table(log()).recipe().clone() };
    for purpose in [Purpose::Train(&options), Purpose::Evaluate(&site)] {
        assert_eq!(labels(&read(&inputs, purpose).unwrap()), "Benign C&C Malicious Benign");
        assert!(read(&unlabelled, purpose).unwrap_err().to_string().contains("--labels FILE"));
    }
    let label = Some("lable".to_owned());
    let options = ReadOptions { label: label.clone(), ..clean() };
    let site = ids_data::Recipe { label, label_is_exact: true, ..site.clone() };
    for purpose in [Purpose::Train(&options), Purpose::Evaluate(&site)] {
        assert!(read(&inputs, purpose).unwrap_err().to_string().contains(r#"no column "lable""#));
    }
}
