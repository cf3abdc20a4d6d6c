//! What every text format must do, tested on its own example.

use std::io::Write;

use ids_core::Seed;

use super::{HEAD_BYTES, Head, TEXT_FORMATS};
use crate::{DataError, Input, ReadOptions, Table};

fn read(bytes: impl AsRef<[u8]>) -> Result<Table, DataError> {
    Table::read(&[Input::bytes("example", bytes)], &ReadOptions::default())
}

/// A hash of each row's features, and its label.
#[track_caller]
fn rows(table: Result<Table, DataError>) -> Vec<(u128, String)> {
    let table = table.unwrap();
    let names: Vec<&str> = table.label_counts().map(|(name, _)| name).collect();
    let labels = table.labels().unwrap().into_iter().map(|at| names[at as usize].to_owned());
    table.row_hashes().unwrap().into_iter().zip(labels).collect()
}

#[test]
fn every_format_takes_its_own_example_and_leaves_delimited_text() {
    let taker = |text: &str| {
        let head = Head { text: text.as_bytes(), schemas: &[] };
        TEXT_FORMATS.iter().position(|format| !matches!((format.recognise)(&head), Ok(None)))
    };
    for (at, example) in TEXT_FORMATS.iter().map(|format| format.example.concat()).enumerate() {
        assert_eq!(taker(&example), Some(at), "{example}");
        let [normal, scan] = &rows(read(&example))[..] else { panic!("not two rows: {example}") };
        assert!(normal.1 == "normal" && scan.1 == "scan" && normal.0 != scan.0, "{example}");
    }
    for text in ["bytes,label\n10,normal\n", "bytes\tlabel\n10\tnormal\n", "10;tcp;normal\n"] {
        assert_eq!(taker(text), None, "{text}");
    }
}

#[test]
fn every_format_gives_the_same_rows_however_it_was_saved() {
    for example in TEXT_FORMATS.iter().map(|format| format.example.concat()) {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        gzip.write_all(example.as_bytes()).unwrap();
        let marked = format!("\u{feff}{example}");
        let forms: [Vec<u8>; 6] = [
            gzip.finish().unwrap(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.into(),
            example.replace('\n', "\r\n").into(),
            example.replace('\n', "\n\n").into(),
            example.trim_end().into(),
        ];
        for form in forms {
            assert_eq!(rows(read(&form)), rows(read(&example)), "{}", form.escape_ascii());
        }
    }
}

#[test]
fn every_format_keeps_its_rows_in_order_across_chunks() {
    for [header, body] in TEXT_FORMATS.iter().map(|format| format.example) {
        let (short, copies) = (read([header, body].concat()).unwrap(), 2 * HEAD_BYTES / body.len());
        // Read for training, so many copies would make some columns look like leaks.
        let long = Input::bytes("long", header.to_owned() + &body.repeat(copies));
        let long = Table::read_like(&[long], short.recipe());
        assert!(rows(long) == vec![rows(Ok(short)); copies].concat(), "{body}");
    }
}

#[test]
fn no_format_panics_on_altered_bytes() {
    let mut random = Seed(1).stream("damage");
    for example in TEXT_FORMATS.iter().map(|format| format.example.concat()) {
        let marks = [example.as_bytes(), b"\n\r\t ,;:=\"'\\#{}[]@%.0\xff"].concat();
        for _ in 0..500 {
            let mut bytes = example.clone().into_bytes();
            for _ in 0..1 + random.below(4) {
                bytes[random.below(example.len())] = marks[random.below(marks.len())];
            }
            bytes.truncate(random.below(4 * bytes.len()));
            // A panic on the reading thread shows as this error.
            assert!(!matches!(read(&bytes), Err(DataError::Stopped)), "{}", bytes.escape_ascii());
        }
    }
}
