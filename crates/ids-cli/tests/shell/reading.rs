//! Faults on the way in: damaged models, damaged packing, and absurd numbers.

use ids_core::Seed;
use ids_data::simulate::{Part, kdd};

use crate::Desk;

/// Each command that reads the model `$M`. The first four read its sums too.
const MODEL_READERS: [&str; 7] = [
    "ids update $M more.csv -o model.ids",
    "ids train more.csv --like $M -o new.ids",
    "ids merge $M model.ids -o model.ids",
    "ids merge model.ids $M -o model.ids",
    "ids eval $M test.csv",
    "ids detect $M test.csv",
    "ids inspect $M",
];

/// Each command that reads all of the table `$D` before it writes.
const TABLE_READERS: &[&str] = &[
    "ids train $D -o model.ids",
    "ids train $D --like model.ids -o new.ids",
    "ids update model.ids $D -o model.ids",
    "ids eval model.ids $D",
    "ids compare $D --models knn --seeds 1",
    "ids compare more.csv --test $D --models knn --seeds 1",
    "ids inspect $D",
];

/// The same for traffic.
const TRAFFIC_READERS: [&str; 3] = [
    "ids train $D --normal-only -o site.ids",
    "ids update site.ids $D --normal-only -o site.ids",
    "ids inspect $D",
];

fn flipped(bytes: &[u8], at: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[at] ^= 0x10;
    bytes
}

#[test]
fn a_cut_or_altered_model_is_refused_by_name() {
    let desk = Desk::new();
    let whole = desk.read("model.ids");
    let refuse = |bytes: &[u8], readers: &[&str], cause: &str| {
        desk.write("bad.ids", bytes);
        for reader in readers {
            let out = desk.refuse(&format!("M=bad.ids; {reader}"), &format!("bad.ids: {cause}"));
            assert_eq!(out, "");
        }
    };
    refuse(&[], &MODEL_READERS, "this is not a model file");
    for bytes in [&whole[..20], &whole[..whole.len() - 1], &flipped(&whole, 500)] {
        refuse(bytes, &MODEL_READERS, "the model file is damaged");
    }
    refuse(&flipped(&whole, whole.len() - 1), &MODEL_READERS[..4], "the model file is damaged");

    desk.succeed("mkdir folder.ids");
    for reader in MODEL_READERS {
        desk.refuse(&format!("M=absent.ids; {reader}"), "absent.ids: No such file");
        desk.refuse(&format!("M=folder.ids; {reader}"), "a model must be a plain file");
    }
    desk.refuse("ids detect <(cat model.ids) test.csv", "a model must be a plain file");
}

#[test]
fn a_cut_or_altered_gzip_gives_no_result() {
    let desk = Desk::new();
    desk.succeed("gzip -k train.csv today.pcap conn.log; mkdir folder");
    let inputs = [
        ("train.csv.gz", TABLE_READERS),
        ("today.pcap.gz", &TRAFFIC_READERS),
        ("conn.log.gz", &TRAFFIC_READERS),
    ];
    for (name, readers) in inputs {
        let whole = desk.read(name);
        let faults = [
            (&whole[..whole.len() / 2], "it is cut short"),
            // All the rows are there, but not the checksum that vouches for them.
            (&whole[..whole.len() - 6], "it is cut short"),
            (&flipped(&whole, whole.len() - 6), "corrupt"),
        ];
        for (bytes, cause) in faults {
            desk.write("folder/bad.gz", bytes);
            for reader in readers {
                for (input, name) in
                    [("folder/bad.gz", "bad.gz"), ("folder", "bad.gz"), ("-", "input")]
                {
                    let script = format!("D={input}; {reader} < folder/bad.gz");
                    assert_eq!(desk.refuse(&script, &format!("{name}: {cause}")), "");
                }
            }
        }
    }
}

#[test]
fn a_stream_gives_the_rows_before_a_cut_and_then_an_error() {
    let desk = Desk::new();
    desk.write("long.csv", kdd(Part::Test, 12_000, Seed(1)));
    desk.succeed("for day in 1 2 3 4; do ids flows quiet-week.pcap; done > long.log");
    let cases = [
        ("ids detect model.ids --all --no-reasons", "long.csv"),
        ("ids detect site.ids --all --no-reasons", "long.log"),
        ("ids flows", "long.log"),
        ("ids flows", "quiet-week.pcap"),
    ];
    for (command, input) in cases {
        desk.succeed(&format!("gzip -1 < {input} > cut.gz; truncate -s -2000 cut.gz"));
        let whole = desk.succeed(&format!("{command} {input}"));
        let part = desk.refuse(&format!("{command} cut.gz"), "cut.gz: it is cut short");
        let (whole, part) = (Vec::from_iter(whole.lines()), Vec::from_iter(part.lines()));
        assert!((100..whole.len()).contains(&part.len()), "{input}: {}", part.len());
        assert_eq!(part[..20], whole[..20]);
    }
}

#[test]
fn an_archive_that_cannot_be_spooled_names_the_way_out() {
    let desk = Desk::new();
    desk.refuse(r"printf 'PK\3\4' | TMPDIR=absent ids inspect -", "TMPDIR says where");
}

#[test]
fn ten_million_nodes_are_refused_by_every_model_that_has_nodes() {
    let desk = Desk::new();
    let listing = desk.succeed("ids models");
    let has_nodes = listing.split("\n\n").filter(|entry| entry.contains(" hidden="));
    let names: Vec<&str> = has_nodes.filter_map(|entry| entry.split([':', ' ']).next()).collect();
    assert!(names.contains(&"detector") && names.contains(&"i-elm"), "{names:?}");
    for name in names {
        let script =
            format!("ids train train.csv -o model.ids --model {name} --set hidden=10000000");
        desk.refuse(&script, "hidden");
    }
}

#[test]
fn an_absurd_flag_is_refused_by_name() {
    let desk = Desk::new();
    let cases = [
        ("ids train train.csv -o model.ids --threads", "threads"),
        ("ids train train.csv -o model.ids --false-alarm-rate", "false"),
        ("ids update model.ids more.csv -o model.ids --forget", "forget"),
        ("ids detect model.ids test.csv --false-alarm-rate", "false"),
        ("ids compare train.csv --models knn --seeds", "seeds"),
        ("ids compare train.csv --models knn --folds", "folds"),
    ];
    for (command, name) in cases {
        for value in ["0", "-1", "nan", "inf", "10000000"] {
            desk.refuse(&format!("{command}={value}"), name);
        }
    }
}
