//! Reading text, and looking at what was read.
#![allow(dead_code, reason = "each test file uses its own part")]

use ids_core::UNKNOWN_CATEGORY;
use ids_data::{
    ClassLevel, Classes, DataError, Encoder, Encoding, Input, Purpose, ReadOptions, Reader,
    Scaling, Table,
};

pub fn inspect(inputs: &[Input], options: &ReadOptions) -> Result<Table, DataError> {
    Reader::new(inputs, Purpose::Inspect(options))?.read_all()
}

#[track_caller]
pub fn read(bytes: impl AsRef<[u8]>) -> Table {
    inspect(&[Input::bytes("flows", bytes)], &ReadOptions::default()).unwrap()
}

/// The message with which training refuses `bytes`.
#[track_caller]
pub fn refusal(bytes: impl AsRef<[u8]>) -> String {
    let table = Table::read(&[Input::bytes("flows", bytes)], &ReadOptions::default());
    table.and_then(|table| Encoder::fit(&table, &Encoding::default())).unwrap_err().to_string()
}

/// Each row as its numbers, the alphabetical places of its categories, and its class.
#[track_caller]
pub fn rows(table: &Table) -> Vec<String> {
    rows_like(table, table)
}

/// The same, as the model of `train` sees them.
#[track_caller]
pub fn rows_like(train: &Table, table: &Table) -> Vec<String> {
    let plain = Encoding { log: false, scaling: Scaling::None, ..Encoding::default() };
    let encoder = Encoder::fit(train, &plain).unwrap();
    let encoded = encoder.encode(table).unwrap();
    let data = encoded.dataset(0..table.len()).unwrap();
    let row = |at| {
        let code = |&code: &u32| if code == UNKNOWN_CATEGORY { -1 } else { code as i32 };
        let codes: Vec<i32> = data.rows().codes(at).iter().map(code).collect();
        let class = &encoded.class_names()[data.labels()[at] as usize];
        format!("{:?} {codes:?} {class}", data.rows().numbers(at))
    };
    (0..table.len()).map(row).collect()
}

pub fn features(table: &Table) -> String {
    let recipe = table.recipe();
    format!("{} | {}", recipe.numbers.join(" "), recipe.categories.join(" "))
}

pub fn classes(table: &Table) -> String {
    let counts = Classes::counts(table, ClassLevel::Family, None).into_iter();
    counts.map(|(class, rows)| format!("{class} {rows}")).collect::<Vec<_>>().join(", ")
}

/// Why `column` was left out.
#[track_caller]
pub fn reason<'a>(table: &'a Table, column: &str) -> &'a str {
    &table.recipe().ignored.iter().find(|(name, _)| name == column).expect(column).1
}
