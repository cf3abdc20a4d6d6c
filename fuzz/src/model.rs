//! The model loader, and all that is done with a model once it has loaded.

use std::sync::LazyLock;

use ids_core::Run;
use ids_data::{Input, Recipe, Table};
use ids_detector::{Model, Registry};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Outcome, file_of};

pub fn model(bytes: &[u8]) -> Outcome {
    static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::built_in);
    let file = file_of(resealed(bytes).as_deref().unwrap_or(bytes))?;
    let model = Model::load(file.path(), &REGISTRY)?;
    let recipe = Recipe { label: Some("label".into()), ..model.encoder().recipe().clone() };
    let table = Table::read_like(&[Input::bytes("rows", rows_for(&recipe))], &recipe)?;

    let assessment = model.assess(&table)?;
    assessment.explain(&[0, 1])?;
    let _ = (assessment.p_value(0), assessment.scores().attack_score(0));
    if model.has_sums() {
        let run = Run::new(0);
        model
            .update(&table, 0.5, &REGISTRY, &run)?
            .merge(&model, &REGISTRY, &run)?
            .score(&table)?;
    }
    Ok(())
}

/// The file with its checksums put right, since a fuzzer cannot guess them. The first section,
/// which is JSON, takes up any change of length.
fn resealed(bytes: &[u8]) -> Option<Vec<u8>> {
    let (preamble, rest) = bytes.split_first_chunk::<16>()?;
    let (entries, rest) = rest.split_at_checked(24 * usize::from(preamble[12]))?;
    let (entries, body) = (entries.as_chunks::<8>().0.as_chunks::<3>().0, rest.get(8..)?);
    let mut lengths: Vec<u64> = entries.iter().map(|entry| u64::from_le_bytes(entry[1])).collect();
    let (first, others) = lengths.split_first_mut()?;
    *first = others.iter().try_fold(body.len() as u64, |left, &other| left.checked_sub(other))?;

    let (mut file, mut unread) = (preamble.to_vec(), body);
    for ([tag, ..], length) in entries.iter().zip(lengths) {
        let checksum = xxh3_64(unread.split_off(..length as usize)?);
        file.extend([*tag, length.to_le_bytes(), checksum.to_le_bytes()].concat());
    }
    file.extend(xxh3_64(&file).to_le_bytes());
    Some([&file, body].concat())
}

/// A table with the columns of `recipe`.
fn rows_for(recipe: &Recipe) -> String {
    let mut text: String = recipe.features().map(|name| format!("{name},")).collect();
    text += "label\n";
    let rows = [("0,", "tcp,", "normal\n"), ("900,", "SF,", "neptune\n"), (",", "x,", "new\n")];
    for (number, category, label) in rows {
        text += &(number.repeat(recipe.numbers.len()) + &category.repeat(recipe.categories.len()));
        text += label;
    }
    text
}
