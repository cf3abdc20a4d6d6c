//! Parquet gives the rows of the same table as text.
#![cfg(test)]
#![cfg(feature = "parquet")]

mod common;

use std::fmt::Write;
use std::fs;

use common::{classes, features, inspect, read, reason, refusal, rows};
use ids_data::{Input, Purpose, ReadOptions, Reader};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

/// The rows of `csv`, in columns of these `kinds` and in groups of `group_rows`.
fn parquet(csv: &str, kinds: &[&str], group_rows: usize) -> Vec<u8> {
    let table: Vec<Vec<&str>> = csv.lines().map(|line| line.split(',').collect()).collect();
    let field = |(kind, name): (&&str, &&str)| format!("optional {};", kind.replace('*', name));
    let fields: String = kinds.iter().zip(&table[0]).map(field).collect();
    let schema = parse_message_type(&format!("message m {{ {fields} }}")).unwrap();
    let mut file =
        SerializedFileWriter::new(Vec::new(), schema.into(), Default::default()).unwrap();
    for rows in table[1..].chunks(group_rows) {
        let mut group = file.next_row_group().unwrap();
        for at in 0..kinds.len() {
            let levels: Vec<i16> = rows.iter().map(|row| (!row[at].is_empty()).into()).collect();
            let cells = rows.iter().map(|row| row[at]).filter(|cell| !cell.is_empty());
            let mut column = group.next_column().unwrap().unwrap();
            macro_rules! store {
                ($writer:ident, $value:expr) => {
                    $writer.write_batch(&cells.map($value).collect::<Vec<_>>(), Some(&levels), None)
                };
            }
            // An unsigned number is stored as its bits.
            let whole = |cell: &str| cell.parse::<i128>().unwrap() as i64;
            match column.untyped() {
                ColumnWriter::Int32ColumnWriter(out) => store!(out, |cell| whole(cell) as i32),
                ColumnWriter::Int64ColumnWriter(out) => store!(out, whole),
                ColumnWriter::FloatColumnWriter(out) => store!(out, |cell| cell.parse().unwrap()),
                ColumnWriter::DoubleColumnWriter(out) => store!(out, |cell| cell.parse().unwrap()),
                ColumnWriter::BoolColumnWriter(out) => store!(out, |cell| cell == "true"),
                ColumnWriter::ByteArrayColumnWriter(out) => store!(out, ByteArray::from),
                _ => panic!("no such column"),
            }
            .unwrap();
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

const TEXT: &str = "binary * (UTF8)";

#[test]
fn each_type_and_each_gap_is_read_as_its_text_would_be() {
    let csv = "ts,small,count,big,rate,mean,written,dst_port,is_local,zone,label\n\
        1700000000000,-3,4000000000,18000000000000000000,0.1,-0,7,80,true,it's a lab,normal\n\
        1700000002500,,,,,,,,,,scan\n\
        1700000001000,5,1,2,inf,1e300,2.5,443,false,dmz,normal\n\
        1700000009000,16777217,2,3,NaN,0.30000000000000004,-,80,true,dmz,normal\n";
    let kinds = [
        "int64 * (TIMESTAMP_MILLIS)",
        "int32 *",
        "int32 * (UINT_32)",
        "int64 * (UINT_64)",
        "float *",
        "double *",
        TEXT,
        "double *",
        "boolean *",
        TEXT,
        TEXT,
    ];
    let text = read(csv);
    assert_eq!(features(&text), "big count mean rate small written | dst_port is_local zone");
    for group_rows in [1, 3, 9] {
        let table = read(parquet(csv, &kinds, group_rows));
        assert_eq!((table.format(), table.recipe()), ("parquet", text.recipe()));
        assert_eq!((rows(&table), table.missing_cells()), (rows(&text), 10));
        assert_eq!(table.times().unwrap(), text.times().unwrap());
    }
}

#[test]
fn a_bad_row_is_known_by_its_number_and_detection_goes_on_after_it() {
    const BAD_ROWS: [usize; 3] = [50_000, 50_001, 90_000];
    let mut csv = "size,src_port,label\n".to_owned();
    for row in 1..=90_000 {
        let size = if BAD_ROWS.contains(&row) { "lots".into() } else { (row % 7).to_string() };
        writeln!(csv, "{size},{row},normal").unwrap();
    }
    let bytes = parquet(&csv, &[TEXT, "int64 *", TEXT], 70_000);
    assert!(refusal(&bytes).starts_with(r#"flows, line 50000: column "size" holds "lots""#));

    let trained = read("size,label\n1,normal\n");
    let inputs = [Input::bytes("flows", bytes)];
    let mut reader = Reader::new(&inputs, Purpose::Detect(trained.recipe())).unwrap();
    let (mut ports, mut bad_lines) = (Vec::new(), 0);
    while let Some((table, bad)) = reader.next_batch().unwrap() {
        ports
            .extend((0..table.len()).map(|row| table.identifier(row, 0).parse::<usize>().unwrap()));
        bad_lines += bad.len();
    }
    assert!(ports.into_iter().eq((1..=90_000).filter(|row| !BAD_ROWS.contains(row))));
    assert_eq!(bad_lines, BAD_ROWS.len());
}

#[test]
fn it_may_be_packed_but_not_cut_or_empty() {
    let kinds = ["double *", TEXT];
    let bytes = parquet("size,label\n4,normal\n", &kinds, 9);
    assert_eq!(rows(&read(zstd::encode_all(&bytes[..], 0).unwrap())), ["[4.0] [] normal"]);
    assert!(refusal(&bytes[..bytes.len() - 9]).starts_with("flows: "));
    assert_eq!(refusal(parquet("size,label\n", &kinds, 9)), refusal("size,label\n"));
}

#[test]
fn a_folder_of_parts_keeps_columns_in_the_names_of_its_folders() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, bytes: &[u8]| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    };
    let part = |rows: &str| parquet(&format!("size\n{rows}"), &["double *"], 9);
    save("_metadata", b"PAR1");
    save("day=1/proto=tcp/label=normal/0.parquet", &part(""));
    save("day=1/proto=tcp/label=normal/1.parquet", &part("1\n2"));
    save("day=2/proto=__HIVE_DEFAULT_PARTITION__/label=port%20scan/0.parquet", &part("3"));
    let read_with = |options| inspect(&[Input::path(folder.path())], &options);
    let table = read_with(ReadOptions::default()).unwrap();
    let text = read("size,proto,label\n1,tcp,normal\n2,tcp,normal\n3,,port scan\n");
    assert_eq!((rows(&table), classes(&table)), (rows(&text), "normal 2, port scan 1".into()));
    assert_eq!(reason(&table, "day"), "it comes from a folder's name");
    let kept = read_with(ReadOptions { keep: vec!["day".into()], ..ReadOptions::default() });
    assert_eq!(features(&kept.unwrap()), "day size | proto");

    save("day=3/label=worm/0.csv", b"size,proto\n4,udp\n");
    let refusal = read_with(ReadOptions { normal_only: true, ..ReadOptions::default() });
    assert!(refusal.unwrap_err().to_string().contains("in the name of its folder"));
}

/// Three made-up rows that pandas saved with page checksums. `lag` and `wait` are the same
/// durations in milliseconds and in nanoseconds, `uid` is a UUID, and `src_ip` is four bytes.
const FROM_PANDAS: &[u8] = include_bytes!("pandas.parquet");

#[test]
fn durations_are_seconds_and_raw_bytes_are_hexadecimal() {
    let table = read(FROM_PANDAS);
    assert_eq!(
        rows(&table),
        ["[1.5, 1.5] [] normal", "[0.25, 0.25] [] scan", "[74.0, 74.0] [] normal"]
    );
    assert_eq!(reason(&table, "sizes"), "a list");
    let inputs = [Input::bytes("flows", FROM_PANDAS)];
    let alerts = Reader::new(&inputs, Purpose::Detect(table.recipe())).unwrap().next_batch();
    let (alerts, _) = alerts.unwrap().unwrap();
    assert_eq!(alerts.identifier(0, 0), "00010203-0405-0607-0809-0a0b0c0d0e0f");
    assert_eq!(alerts.identifier(0, 1), "0a000001");
}

#[test]
fn a_page_that_fails_its_checksum_is_refused() {
    let mut bytes = FROM_PANDAS.to_vec();
    let at = bytes.windows(8).position(|value| value == 1500_i64.to_le_bytes()).unwrap();
    bytes[at] ^= 1;
    assert!(refusal(bytes).contains("checksum"));
}

/// Twenty made-up rows, with a bit flipped in a data page.
#[test]
fn damage_on_which_the_parquet_library_panics_is_an_error_that_names_the_file() {
    let message = refusal(include_bytes!("damaged.parquet"));
    assert!(message.starts_with("flows: "), "{message}");
}
