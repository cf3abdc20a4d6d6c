//! Delimited text, as people save it.
#![cfg(test)]

mod common;

use common::{classes, features, read, reason, refusal, rows};
use ids_data::{Input, Repeats, Table, limits};

const CLEAN: &str =
    "bytes,rate,proto,label\n10,0.5,tcp,normal\n2000,12.25,udp,scan\n30,7,tcp,normal\n";
const ROWS: [&str; 3] =
    ["[10.0, 0.5] [0] normal", "[2000.0, 12.25] [1] scan", "[30.0, 7.0] [0] normal"];

fn each_line(edit: impl Fn(usize, &str) -> String) -> String {
    CLEAN.lines().enumerate().map(|(at, line)| edit(at, line) + "\n").collect()
}

#[test]
fn every_way_of_saving_a_table_gives_its_rows() {
    let (header, body) = CLEAN.split_once('\n').unwrap();
    let saved = [
        CLEAN.to_owned(),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace("0.5", "\"0,5\"").replace("12.25", "\"12,25\""),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n  \n,,,\n-,-,-,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("Flows of March\n\n{CLEAN}"),
        format!("Exported,today\nsizes,,kind,\n{CLEAN}"),
        format!("sep=,\n{CLEAN}"),
        format!("{CLEAN}Total,19.75,,\n"),
        format!("{CLEAN}2040,19.75,TOTAL,\n"),
        format!(" Bytes, RATE, proto, Label\n{body}"),
        CLEAN.replace("30,", &format!("\u{feff}{header}\n30,")),
        CLEAN.replace("30,7,tcp", "3e1,7.0, TCP. "),
        CLEAN.replace("tcp", "6").replace("udp", "17.0"),
        each_line(|_, line| format!("\"{}\"", line.replace(',', "\",\""))),
        each_line(|at, line| format!("{},{line}", ["", "7", "3", "9"][at])),
        each_line(|_, line| line.rsplit(',').collect::<Vec<_>>().join(",")),
        each_line(|_, line| format!("{},{line}", line.split(',').next().unwrap())),
    ];
    for text in saved {
        assert_eq!(rows(&read(&text)), ROWS, "{text}");
    }
    let utf16 = format!("\u{feff}{}", CLEAN.replace(',', "\t"));
    assert_eq!(
        rows(&read(utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())),
        ROWS
    );
    assert_eq!(read(format!("{CLEAN}Total,19.75,,\n")).notes(), ["passed over rows of totals: 1"]);
}

#[test]
fn a_name_used_twice_keeps_both_columns_if_they_differ() {
    assert_eq!(
        rows(&read("n,n,label\n1,2,0\n3,5,1\n")),
        ["[1.0, 2.0] [] normal", "[3.0, 5.0] [] 1"]
    );
    assert_eq!(
        reason(&read("n,label,label\n1,0,0\n3,1,1\n"), "label.1"),
        "another form of the label"
    );
}

#[test]
fn spellings_of_a_label_are_one_class() {
    let labels: [&[u8]; 9] = [
        b"Normal",
        b"normal.",
        b"BENIGN",
        b" benign",
        b"0.0",
        b"Web Attack \x96 XSS",
        "Web Attack \u{2013} XSS".as_bytes(),
        "Web Attack \u{fffd} XSS".as_bytes(),
        b"web attack - xss.",
    ];
    let rows = labels.map(|label| [b"1,", label, b"\n"].concat()).concat();
    let table = read([b"n,label\n", &rows[..]].concat());
    assert_eq!(classes(&table).to_lowercase(), "normal 5, web attack - xss 4");
    assert_eq!(classes(&read("n,class\n5,2\n6,0\n7,1\n8,2\n")), "normal 1, 1 1, 2 2");
}

#[test]
fn missing_numbers_are_counted_and_filled_with_the_mean() {
    let cells = ["2", "4", "Infinity", "inf", "-inf", "NaN", "-", "?", "", "#DIV/0!"];
    let table = read(format!("n,label\n{}", cells.map(|cell| format!("{cell},normal\n")).concat()));
    assert_eq!(table.missing_cells(), 8);
    assert_eq!(rows(&table)[2..], ["[3.0] [] normal"; 8]);
}

#[test]
fn a_column_is_typed_by_all_of_its_rows() {
    let head = format!("a,late,label\n{}", "12345,,normal\n".repeat(100_000));
    let table = read(format!("{head}0.5,2.5,scan\n"));
    assert_eq!(
        (features(&table), &*rows(&table)[100_000]),
        ("a late | ".into(), "[0.5, 2.5] [] scan")
    );
    let table = read(format!("{head}1,dns,scan\n"));
    assert_eq!((features(&table), table.missing_cells()), ("a | late".into(), 0));
    assert_eq!(rows(&table)[99_999..], ["[12345.0] [0] normal", "[1.0] [1] scan"]);
    assert_eq!(reason(&read(&head), "late"), "it holds no values");
    let message = refusal(format!("{head}1,7,scan\n1,dns,scan\n"));
    assert!(message.contains(r#""late" holds numbers, and also "dns""#), "{message}");
}

#[test]
fn quoted_line_ends_survive_the_cuts_between_chunks() {
    let table = read(
        format!("n,zone,label\n{}x,c,scan\n", "1,\"a\nb\",normal\n".repeat(3)).replace("x,", "2,"),
    );
    assert_eq!(table.len(), 4);
    let text =
        format!("n,zone,label\n{}x,c,scan\n", "1,\"a\r\n,\"\"b\",normal\r\n".repeat(100_000));
    assert!(refusal(text).starts_with(r#"flows, line 200002: column "n" holds "x""#));
}

#[test]
fn a_refusal_names_the_line_the_column_and_the_way_out() {
    let cases = [
        (format!("{CLEAN}1,2\n"), r#"line 5: the row ends before column "proto""#),
        (format!("{CLEAN}1,2,tcp,scan,9\n"), r#"line 5: the row goes on after its last column"#),
        (format!("{CLEAN}12x,2,tcp,scan\n"), r#"line 5: column "bytes" holds "12x""#),
        (format!("{CLEAN}1,2,tcp,\n"), r#"line 5: column "label" is empty"#),
        (format!("{CLEAN}1,2,\"tcp,scan\n"), "line 5: a quote in column 3 is not closed"),
        (format!("{CLEAN}rate,bytes,proto,label\n"), "line 5: this header names other columns"),
        ("n;label\n12;normal\n1.234;scan\n".into(), "may part thousands or decimals"),
        ("n,label\n12,normal\n\"1,234\",scan\n".into(), "may part thousands or decimals"),
        ("n,label\n".into(), "line 1: the columns are named, but no rows follow"),
        (String::new(), "line 1: the file is empty"),
        ("1,2,3\n4,5,6\n".into(), "line 1: there is no header"),
        ("n,verdict\n1,ok\n".into(), "name it with --label"),
        (
            "n,label\n1,ok\n2,bad\n".into(),
            r#"are "bad", "ok". Name the normal class with --normal"#,
        ),
    ];
    for (text, part) in cases {
        assert!(refusal(&text).contains(part), "{}", refusal(&text));
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let numbered =
        |count: usize, item: fn(usize) -> String| (0..=count).map(item).collect::<String>();
    let cases = [
        ("x".repeat(2 * limits::ROW_BYTES), "line 1: the row is over"),
        (format!("{CLEAN}{}", "1".repeat(2 * limits::ROW_BYTES)), "line 5: the row is over"),
        (numbered(limits::COLUMNS, |at| format!("c{at},")) + "\n", "over 20000 columns"),
        (format!("{CLEAN}1,2,{},scan\n", "x".repeat(2000)), "a text of over 1024 bytes"),
        (
            CLEAN.to_owned() + &numbered(limits::CATEGORIES, |at| format!("1,2,p{at},scan\n")),
            "distinct values",
        ),
        (
            CLEAN.to_owned() + &numbered(limits::CLASSES, |at| format!("1,2,tcp,c{at}\n")),
            "the limit is 256",
        ),
        (format!("{{\"a\":{}\n", "[".repeat(100_000)), "nested over 64 deep"),
        ("{\"a\":".repeat(100_000) + "\n", "nested over 64 deep"),
    ];
    for (text, part) in cases {
        assert!(refusal(&text).contains(part), "{part}: {}", refusal(&text));
    }
}

#[test]
fn later_files_are_matched_by_name() {
    let other = "PROTO;extra;Class;rate;bytes\ntcp;1;BENIGN;0,5;10\n";
    let table =
        Table::read(&[Input::bytes("a", CLEAN), Input::bytes("b", other)], &Default::default())
            .unwrap();
    assert_eq!(rows(&table)[3], ROWS[0]);
    assert_eq!(reason(&table, "extra"), "the first rows do not have it");
    let lacking =
        Table::read_like(&[Input::bytes("c", "bytes,proto,label\n1,tcp,0\n")], table.recipe());
    assert!(
        lacking.unwrap_err().to_string().starts_with(r#"c, line 1: there is no column "rate""#)
    );
}

#[test]
fn duplicates_and_conflicts_are_counted_by_class() {
    let table = read("n,label\n1,normal\n1,BENIGN\n2,normal\n2,scan\n2,scan\n3,scan\n");
    assert_eq!(
        Repeats::of(&table, Default::default(), None).unwrap(),
        Repeats { duplicates: 2, conflicts: 3 }
    );
}
