//! Encoders, against values worked out by hand or with NumPy.
#![cfg(test)]

use std::collections::BTreeMap;

use approx::assert_abs_diff_eq;
use ids_core::conformance::with_threads;
use ids_core::{Dataset, Samples, Seed, UNKNOWN_CATEGORY};
use ids_data::simulate::{Part, kdd};
use ids_data::{Categories, ClassLevel, Encoder, Encoding, Input, ReadOptions, Scaling, Table};

const TRAIN: &str = "bytes,proto,label\n0,udp,normal\n3,tcp,normal\n15,icmp,scan\n63,tcp,flood\n";

fn read(csv: &str) -> Table {
    Table::read(&[Input::bytes("train.csv", csv)], &ReadOptions::default()).unwrap()
}

fn encode(encoder: &Encoder, csv: &str) -> Dataset {
    let table = Table::read_like(&[Input::bytes("test.csv", csv)], encoder.recipe()).unwrap();
    encoder.encode(&table).unwrap().dataset(0..table.len()).unwrap()
}

#[test]
fn the_default_is_log_z_score_clip_and_one_hot_from_training_rows_alone() {
    let encoder = Encoder::fit(&read(TRAIN), &Encoding::default()).unwrap();
    let test = encode(&encoder, "bytes,proto,label\n255,udp,scan\n1e30,sctp,worm\n,tcp,normal\n");
    // In units of ln 4, the training logs are 0, 1, 2 and 3: mean 1.5, variance 1.25.
    // 1e30 is past the clip of 4, and past all training rows.
    let beyond = (1e30f32.log(4.0) - 1.5) / 1.25f32.sqrt() - 4.0;
    let expected = [2.5 / 1.25f32.sqrt(), 4.0 + 4.0 * beyond / (beyond + 4.0), 0.0];
    assert_abs_diff_eq!(test.rows().all_numbers(), &expected[..], epsilon = 1e-5);
    assert_eq!([0, 1, 2].map(|row| test.rows().codes(row)[0]), [2, UNKNOWN_CATEGORY, 1]);
    assert_eq!(encoder.classes().names(), ["normal", "flood", "scan"]);
    assert_eq!(test.labels(), [2, 3, 0]);
}

#[test]
fn values_past_the_clip_tie_only_as_far_as_training_reached() {
    let train = format!("bytes,label\n{}900,normal\n", "9,normal\n11,scan\n".repeat(100));
    let encoder = Encoder::fit(&read(&train), &Encoding::default()).unwrap();
    let test = encode(&encoder, "bytes,label\n200,scan\n900,scan\n2000,scan\n1e10,scan\n");
    let &[odd, largest, larger, enormous] = test.rows().all_numbers() else { panic!("four rows") };
    assert_eq!([odd, largest], [4.0; 2]);
    assert!(4.0 < larger && larger < enormous && enormous < 8.0);
}

#[test]
fn ordinal_codes_follow_the_given_order_and_scale_like_numbers() {
    let orders = BTreeMap::from([("Proto".to_owned(), vec!["TCP".to_owned(), "udp".to_owned()])]);
    let (scaling, categories) = (Scaling::MinMax, Categories::Ordinal);
    let encoding = Encoding { log: false, scaling, categories, orders, ..Encoding::default() };
    let encoder = Encoder::fit(&read(TRAIN), &encoding).unwrap();
    let test = encode(&encoder, "bytes,proto,label\n21,udp,scan\n126,icmp,scan\n0,sctp,scan\n");
    // The unseen protocol gets the mean code, 1.75.
    let expected = [1.0 / 3.0, 0.5, 2.0, 1.0, 0.0, 0.375];
    assert_abs_diff_eq!(test.rows().all_numbers(), &expected[..], epsilon = 1e-6);
}

#[test]
fn pearson_selection_goes_by_size_or_by_sign() {
    let table = read("a,b,c,d,label\n1,9,5,1,normal\n2,7,5,2,normal\n4,2,5,2,scan\n9,1,5,1,scan\n");
    let plain = Encoding { log: false, min_correlation: Some(0.05), ..Encoding::default() };
    let r: Vec<f64> =
        Encoder::correlations(&table, &plain).unwrap().into_iter().map(|r| r.1).collect();
    let expected = [5.0 / 38f64.sqrt(), -6.5 / 44.75f64.sqrt(), 0.0, 0.0];
    assert_abs_diff_eq!(&r[..], &expected[..], epsilon = 1e-12);
    assert_eq!(Encoder::fit(&table, &plain).unwrap().feature_names(), ["a", "b"]);
    let signed = Encoding { signed_correlation: true, ..plain };
    assert_eq!(Encoder::fit(&table, &signed).unwrap().feature_names(), ["a"]);
}

#[test]
fn constants_and_sums_of_other_features_are_dependent() {
    let row = |at: usize| {
        let (a, b, e) = (at % 7, at % 11, at % 13);
        format!("{a},{b},{},5,{e},{}\n", 2 * a + b, ["normal", "scan"][at % 2])
    };
    let table = read(&format!("a,b,c,d,e,label\n{}", (0..300).map(row).collect::<String>()));
    let encoding = Encoding { log: false, max_dependence: Some(0.99), ..Encoding::default() };
    assert_eq!(Encoder::fit(&table, &encoding).unwrap().feature_names(), ["a", "b", "e"]);
}

#[test]
fn a_filtered_table_leaks_nothing_of_the_rows_left_out() {
    let part = read(&format!("{TRAIN}1e9,sctp,worm\n")).filter(|row| row < 4).unwrap();
    let fit = |table| Encoder::fit(table, &Encoding::default()).unwrap();
    assert_eq!(fit(&part), fit(&read(TRAIN)));
}

#[test]
fn kdd_attacks_are_classed_at_each_level() {
    let table = read(&kdd(Part::Train, 3000, Seed(1)));
    let names = |classes| {
        let encoder = Encoder::fit(&table, &Encoding { classes, ..Encoding::default() }).unwrap();
        encoder.classes().names().join(" ")
    };
    assert_eq!(names(ClassLevel::Binary), "normal attack");
    assert_eq!(names(ClassLevel::Family), "normal dos probe r2l u2r");
    let attacks = "normal buffer_overflow guess_passwd ipsweep neptune satan smurf warezclient";
    assert_eq!(names(ClassLevel::Attack), attacks);
}

#[test]
fn files_and_threads_do_not_change_the_samples() {
    let text = kdd(Part::Train, 20_000, Seed(1));
    let samples = |texts: &[&str]| {
        let inputs: Vec<Input> = texts.iter().map(|text| Input::bytes("part", text)).collect();
        let table = Table::read(&inputs, &ReadOptions::default()).unwrap();
        let encoder = Encoder::fit(&table, &Encoding::default()).unwrap();
        let encoded = encoder.encode(&table).unwrap();
        encoded.read(5000..20_000).unwrap().into_owned()
    };
    let (first, second) = text.split_at(text[..777_777].rfind('\n').unwrap() + 1);
    let whole = with_threads(1, || samples(&[&text])).unwrap();
    assert_eq!(whole, with_threads(3, || samples(&[first, second])).unwrap());
}
