//! Tables from columns in memory, against the same cells in a file.
#![cfg(test)]

mod common;

use std::sync::Arc;

use common::{features, read, reason, rows};
use ids_core::Samples;
use ids_data::{Column, Encoder, Encoding, Frame, ReadOptions, Table};

fn numbers(values: &[f64]) -> Column {
    Column::Numbers(Arc::new(values.to_vec()))
}

fn texts(values: &[&str], places: &[i32]) -> Column {
    Column::Texts(values.iter().map(|&it| it.into()).collect(), Arc::new(places.to_vec()))
}

fn table(columns: Vec<(&str, Column)>) -> Result<Table, String> {
    let columns = columns.into_iter().map(|(name, column)| (name.to_owned(), column)).collect();
    let make = |frame: Frame| frame.table(&frame.recipe(&ReadOptions::default(), None)?);
    Frame::new(columns).and_then(make).map_err(|error| error.to_string())
}

fn labels() -> (&'static str, Column) {
    ("label", texts(&["normal", "flood"], &[0, 1, 0]))
}

#[test]
fn a_frame_is_the_table_that_a_file_of_its_cells_is() {
    let file = read(
        "src_ip,size,rate,proto,zone,label\n\
         10.0.0.1,-0,1.5,6,DMZ,normal\n10.0.0.2,inf,?,17,,flood\n10.0.0.1,7,2,6,dmz,normal\n",
    );
    let frame = table(vec![
        ("src_ip", texts(&["10.0.0.1", "10.0.0.2"], &[0, 1, 0])),
        ("size", numbers(&[-0.0, f64::INFINITY, 7.0])),
        ("rate", texts(&["1.5", "?", "2"], &[0, 1, 2])),
        ("proto", numbers(&[6.0, 17.0, 6.0])),
        ("zone", texts(&["DMZ", "dmz", "unused"], &[0, -1, 1])),
        labels(),
    ])
    .unwrap();
    assert_eq!(features(&frame), "rate size | proto zone");
    assert_eq!(reason(&frame, "src_ip"), "an address");
    assert_eq!(rows(&frame), rows(&file));
}

#[test]
fn bad_cells_are_refused_by_place_and_value() {
    let error = table(vec![("size", texts(&["1", "2", "12x"], &[0, 1, 2])), labels()]).unwrap_err();
    assert_eq!(error, r#"the data, row 2: column "size" holds "12x", which is not a number"#);
    let unlabelled = ("label", texts(&["normal"], &[0, -1, 0]));
    let error = table(vec![("size", numbers(&[1.0, 5.0, 2.0])), unlabelled]).unwrap_err();
    assert!(error.starts_with(r#"the data, row 1: column "label" is empty"#), "{error}");
    let error = table(vec![("size", numbers(&[1.0])), labels()]).unwrap_err();
    assert!(error.contains("has 3 rows, and others 1"), "{error}");
}

#[test]
fn a_weight_scales_the_encoder_as_copies_do_and_zero_removes_a_row() {
    let weighted = read("size,zone,label\n1,a,normal\n9,b,flood\n500,c,scan\n");
    let weighted = weighted.with_weights(vec![3.0, 1.0, 0.0]).unwrap();
    let copied = read("size,zone,label\n1,a,normal\n1,a,normal\n1,a,normal\n9,b,flood\n");
    let [left, right] = [&weighted, &copied].map(|it| Encoder::fit(it, &Encoding::default()));
    let encoder = left.unwrap();
    assert_eq!(encoder, right.unwrap());
    let encoded = encoder.encode(&weighted).unwrap();
    assert_eq!(encoded.class_weights().unwrap(), [3.0, 1.0]);
    assert_eq!(encoded.dataset(0..2).unwrap().weights(), [3.0, 1.0]);
}

#[test]
fn recipes_of_parts_keep_what_only_one_part_finds_dull() {
    let part = |row: fn(usize) -> String| {
        read("size,zone,extra,flagged,label\n".to_owned() + &(0..40).map(row).collect::<String>())
    };
    let first = part(|at| format!("{},dmz,,0,normal\n", at % 7));
    let second = part(|at| {
        let (zone, label) = (["dmz", "lan", "wan"][at % 3], ["normal", "flood"][at % 2]);
        format!("{},{zone},{},{},{label}\n", at % 7, at % 5, at % 2)
    });
    assert_eq!(features(&first), "flagged size | ");
    let recipe = first.recipe().clone().joined(second.recipe());
    assert_eq!([recipe.numbers, recipe.categories], [vec!["extra", "size"], vec!["zone"]]);
}
