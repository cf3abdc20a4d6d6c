//! Each format and each wrapping gives the rows of the plain table.
#![cfg(test)]

mod common;

use std::fs;
use std::io::{Cursor, Write};

use common::{classes, features, inspect, read, reason, refusal, rows, rows_like};
use ids_data::{Input, ReadOptions, Table};

const CSV: &str = "bytes,zone,label\n10,it's a lab,normal\n,dmz,scan\n0,dmz,normal\n";
const ROWS: [&str; 3] = ["[10.0] [1] normal", "[5.0] [0] scan", "[0.0] [0] normal"];

const ZEEK_FIELDS: &str = "ts uid id.orig_h id.orig_p id.resp_h id.resp_p proto service duration \
    orig_bytes resp_bytes conn_state local_orig missed_bytes history orig_pkts orig_ip_bytes \
    resp_pkts resp_ip_bytes tunnel_parents label";
const ZEEK_ROWS: [&str; 3] = [
    "1.5 Ca 10.0.0.1 4000 10.0.0.2 80 tcp a#\"b 2.5 10 20 SF T 0 Dd 1 50 2 100 (empty) benign",
    "2.5 Cb 10.0.0.1 4001 10.0.0.3 23 tcp - - - - S0 T 0 S 1 60 0 0 - scan",
    "3.5 Cc 10.0.0.1 4002 10.0.0.2 80 tcp a#\"b 0.5 30 40 SF F 0 dD 1 70 2 120 - benign",
];
const ZEEK_READ: [&str; 3] = [
    "[2.5, 10.0, 20.0, 0.0, 1.0, 50.0, 2.0, 100.0] [1, 0, 1, 1, 0] normal",
    "[1.5, 20.0, 30.0, 0.0, 1.0, 60.0, 0.0, 0.0] [0, 0, 0, 0, 1] scan",
    "[0.5, 30.0, 40.0, 0.0, 1.0, 70.0, 2.0, 120.0] [1, 0, 1, 1, 2] normal",
];

fn zeek(fields: &str, rows: &[&str]) -> String {
    let body = format!("#path conn\n#fields {fields}\n#types time\n{}\n", rows.join("\n"));
    format!("#separator \\x09\n{}", body.replace(' ', "\t"))
}

fn zeek_json(row: &str) -> String {
    let member = |(key, value): (&str, &str)| match value.parse::<f64>() {
        Ok(_) => format!("{key:?}:{value}"),
        Err(_) => format!("{key:?}:{value:?}"),
    };
    let members = ZEEK_FIELDS.split(' ').zip(row.split(' ')).filter(|&(_, value)| value != "-");
    format!("{{{}}}\n", members.map(member).collect::<Vec<_>>().join(","))
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packer.write_all(bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn arff_has_quotes_comments_and_sparse_rows() {
    let header = "% made, by hand\n@RELATION flows\n\n@attribute 'bytes' real\n\
        @ATTRIBUTE zone\t{dmz, 'it\\'s a lab'}\n@attribute class {'normal','scan'}\n@data\n";
    let first = "10, 'it\\'s a lab', normal\n% a remark\n";
    for rest in
        ["?,dmz,scan\n0,\"dmz\",normal\n".to_owned(), format!("{header}{{0 ?, 2 scan}}\n{{}}\n")]
    {
        assert_eq!(rows(&read(format!("{header}{first}{rest}"))), ROWS, "{rest}");
    }
    let codes = "@relation r\n@attribute vlan {10,20}\n@attribute on {0,1}\n@data\n10,1\n";
    assert_eq!(features(&read(codes)), "on | vlan");
    assert!(
        refusal(format!("{header}1,'dmz,scan\n"))
            .contains("line 8: this is not ARFF: expected a closing quote")
    );
    assert!(refusal(header.replace("@data\n", "")).contains("without its @data line"));
}

#[test]
fn json_lines_have_keys_in_any_order_and_python_s_nan() {
    let first = r#"{"bytes": 10, "zone": "it\u0027s a lab", "label": "normal"}"#;
    let last = r#"{"Label":"normal","zone":"dmz","bytes":"0"}"#;
    for gap in ["", r#""bytes":null,"#, r#""bytes":NaN,"#, r#""bytes":-Infinity,"#] {
        let text = format!("{first}\r\n\n{{{gap}\"zone\":\"dmz\",\"label\":\"scan\"}}\n{last}");
        assert_eq!(rows(&read(&text)), ROWS, "{text}");
    }
    assert!(
        refusal(format!("{first}\n{}\n", &last[..20]))
            .contains("line 2: this is not a line of JSON")
    );
    assert!(refusal(format!("[{first},{last}]")).contains("jq -c"));
    let lacking =
        Table::read_like(&[Input::bytes("j", r#"{"bytes":1,"label":0}"#)], read(CSV).recipe());
    assert!(lacking.unwrap_err().to_string().contains(r#"there is no column "zone""#));
}

#[test]
fn a_key_that_comes_late_is_listed_and_can_be_kept() {
    let text =
        "{\"n\":1,\"label\":0}\n".repeat(70_000) + "{\"n\":2,\"in\":{\"late\":7},\"label\":1}\n";
    assert_eq!(reason(&read(&text), "in.late"), "the first rows do not have it");
    let options = ReadOptions { keep: vec!["in.late".into()], ..ReadOptions::default() };
    assert_eq!(
        rows(&inspect(&[Input::bytes("j", text)], &options).unwrap())[70_000],
        "[7.0, 2.0] [] 1"
    );
}

#[test]
fn every_form_of_a_zeek_log_gives_the_same_rows() {
    let log = zeek(ZEEK_FIELDS, &ZEEK_ROWS);
    let json = ZEEK_ROWS.map(zeek_json).concat();
    let extra = ZEEK_ROWS.map(|row| format!("7 {row}"));
    let wider = zeek(&format!("vlan {ZEEK_FIELDS}"), &[&extra[1], &extra[2]]);
    let first = zeek(ZEEK_FIELDS, &ZEEK_ROWS[..1]);
    let forms = [
        log.clone(),
        format!("### a remark\n{log}#close\t2024-01-01-00-00-00\n"),
        log.replace("id.", "id_").replace("\n1.5", "\n2024-01-01T00:00:01.5Z"),
        log.replace("\tlabel", "   label")
            .replace("\tbenign", "   benign")
            .replace("\tscan", "   scan"),
        format!("{first}#close\tnow\n{}{wider}", zeek(ZEEK_FIELDS, &[])),
        format!("{}{wider}", first.trim_end()),
        json.clone(),
        format!("{{\"ts\":1,\"id.orig_h\":\"::1\",\"query\":\"a.example\"}}\n{json}"),
        json.replace("id.", "id_").replace(":1.5,", ":\"2024-01-01T00:00:01.5Z\",\"vlan\":7,"),
    ];
    for text in forms {
        assert_eq!(rows(&read(&text)), ZEEK_READ, "{text}");
    }
    let bad = format!("{first}{}", wider.replace("\t70\t", "\t7x\t"));
    assert!(refusal(bad).starts_with(r#"flows, line 11: column "orig_ip_bytes" holds "7x""#));
}

#[test]
fn a_zeek_log_may_lack_optional_fields() {
    let train = read(zeek(ZEEK_FIELDS, &ZEEK_ROWS));
    let bare = zeek(
        &ZEEK_FIELDS.replace(" service duration", ""),
        &[&ZEEK_ROWS[1].replacen(" - -", "", 1)],
    );
    for text in [bare, zeek_json(ZEEK_ROWS[1])] {
        let table = Table::read_like(&[Input::bytes("conn.log", text)], train.recipe()).unwrap();
        assert_eq!(rows_like(&train, &table), ZEEK_READ[1..2]);
    }
}

#[test]
fn iot_23_is_classed_by_its_finer_label() {
    let log = zeek(ZEEK_FIELDS, &ZEEK_ROWS).replace("\tlabel", "   label   detailed-label");
    let table =
        read(log.replace("\tbenign", "   Benign   -").replace("\tscan", "   Malicious   C&C"));
    assert_eq!(
        (classes(&table), reason(&table, "label")),
        ("normal 2, C&C 1".into(), "another form of the label")
    );
}

#[test]
fn only_the_flow_events_of_suricata_are_rows() {
    let flow = r#"{"timestamp":"2024-01-01T00:00:00+0000","flow_id":7,"event_type":"flow","src_ip":"10.0.0.1","dest_ip":"10.0.0.2","proto":"ICMP","flow":{"pkts_toserver":1,"pkts_toclient":2,"bytes_toserver":60,"bytes_toclient":90,"age":3,"state":"new","alerted":true},"label":"benign"}"#;
    let other = r#"{"flow_id":7,"payload":"\"event_type\":\"flow\"","event_type":"alert","flow":{"pkts_toserver":9}}"#;
    let table = read(format!("{other}\n{flow}\n{other}\n"));
    assert_eq!((table.format(), table.len()), ("suricata", 1));
    assert_eq!(table.notes(), ["passed over events that are not flows: 2"]);
}

#[test]
fn the_content_tells_the_packing() {
    let (start, end) = CSV.split_at(30);
    let packed = [
        [gzip(start), gzip(end)].concat(),
        zstd::encode_all(CSV.as_bytes(), 1).unwrap(),
        zip(&[("__MACOSX/._a", b"\0"), ("day/a.bin", &gzip(CSV)), ("README", b"one, two")]),
    ];
    for bytes in packed {
        assert_eq!(rows(&read(&bytes)), ROWS);
        assert!(refusal(&bytes[..bytes.len() - 6]).starts_with("flows: "));
    }
    assert!(
        refusal((0..6).fold(CSV.into(), |bytes: Vec<u8>, _| gzip(bytes)))
            .contains("packed over 4 times")
    );
    assert!(refusal(zip(&[("[Content_Types].xml", b"<a/>")])).contains("save the table as CSV"));
}

#[test]
fn a_folder_is_read_at_any_depth_and_what_is_skipped_is_listed() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("day2")).unwrap();
    let files = [
        ("capture_loss.log", b"{\"ts\":1.0,\"gaps\":0}\n".to_vec()),
        ("conn.log", zeek(ZEEK_FIELDS, &ZEEK_ROWS[..2]).into()),
        ("day2/conn.00.log.gz", gzip(zeek_json(ZEEK_ROWS[2]))),
        ("day2/conn.01.log", zeek(ZEEK_FIELDS, &[]).into()),
        ("dns.log", zeek("ts uid id.orig_h query", &["1 C 10.0.0.1 a.example"]).into()),
        ("stderr.log", b"listening, on eth0".to_vec()),
    ];
    files.iter().for_each(|(name, bytes)| fs::write(path(name), bytes).unwrap());
    let inputs = [Input::path(folder.path()), Input::path(path("day2/../conn.log"))];
    let table = Table::read(&inputs, &ReadOptions::default()).unwrap();
    assert_eq!(rows(&table), ZEEK_READ);
    let ends = [
        "capture_loss.log: it is not a log",
        "dns.log: it is not a log",
        "stderr.log",
        "given twice",
    ];
    assert_eq!(table.notes().len(), ends.len());
    assert!(
        table.notes().iter().zip(ends).all(|(note, end)| note.contains(end)),
        "{:?}",
        table.notes()
    );

    fs::write(path("day2/conn.02.log"), "").unwrap();
    let failure = Table::read(&inputs, &ReadOptions::default()).unwrap_err().to_string();
    assert!(failure.contains("conn.02.log, line 1: the file is empty"), "{failure}");
}

#[test]
fn a_json_list_of_numbers_is_refused_as_a_list() {
    let message = refusal(r#"{"sizes":[60,1500],"label":"normal"}"#);
    assert!(message.contains("holds lists, train with --ignore"), "{message}");
}

#[test]
fn altered_bytes_never_panic() {
    let mut random = ids_core::Seed(1).stream("damage");
    let arff =
        "@relation r\n@attribute 'n' real\n@attribute class {a,b}\n@data\n1,'a'\n{0 2,1 b}\n";
    let samples =
        [CSV.into(), arff.into(), zeek(ZEEK_FIELDS, &ZEEK_ROWS[..1]), zeek_json(ZEEK_ROWS[0])];
    for round in 0..4000 {
        let mut bytes = samples[round % samples.len()].clone().into_bytes();
        for _ in 0..1 + random.below(4) {
            let (at, marks) = (random.below(bytes.len()), b"\n\r\t ,;\"'\\#{}[]@%.0\xff");
            bytes[at] = marks[random.below(marks.len())];
        }
        bytes.truncate(random.below(4 * bytes.len()));
        // A panic on the reading thread shows as this error.
        let outcome = inspect(&[Input::bytes("flows", &bytes)], &ReadOptions::default());
        assert!(!matches!(outcome, Err(ids_data::DataError::Stopped)), "{}", bytes.escape_ascii());
    }
}
