//! A model file is whole or refused, and saving destroys nothing.
#![cfg(test)]

use std::fs;
use std::path::Path;

use ids_core::Run;
use ids_data::{Encoding, Input, ReadOptions, Table};
use ids_detector::{Model, Registry, Settings};

fn model() -> Model {
    let input = Input::bytes("tiny", "bytes,label\n1,normal\n2,normal\n900,flood\n");
    let table = Table::read(&[input], &ReadOptions::default()).unwrap();
    let trainer = Registry::built_in().trainer("logistic", &Settings::default()).unwrap();
    Model::train(&table, &Encoding::default(), &trainer, &Run::new(0)).unwrap()
}

fn refusal(path: &Path, bytes: &[u8]) -> String {
    fs::write(path, bytes).unwrap();
    let error =
        Model::load(path, &Registry::built_in()).err().expect("it should be refused").to_string();
    assert!(error.starts_with(path.to_str().unwrap()), "{error}");
    error
}

#[test]
fn any_cut_or_flipped_bit_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.ids");
    model().save(&path).unwrap();
    let whole = fs::read(&path).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1 << (at % 8);
        let causes = [refusal(&path, &whole[..at]), refusal(&path, &flipped)];
        // Before that come the magic number and the version.
        assert!(at < 12 || causes.iter().all(|cause| cause.contains("is damaged")), "{causes:?}");
    }
    assert!(refusal(&path, &[&whole[..], b"\n"].concat()).contains("is damaged"));
    assert!(refusal(&path, b"bytes,label\n1,normal\n").contains("not a model file"));
    assert!(
        refusal(&path, &[&whole[..8], &[2], &whole[9..]].concat())
            .contains("a newer ids wrote this model")
    );
}

#[test]
fn a_newer_payload_is_refused() {
    let mut record = model().classifier().record().unwrap();
    record.version += 1;
    let error = Registry::built_in().load(&record).err().unwrap().to_string();
    assert!(error.contains("logistic version 2; this one reads 1"), "{error}");
}

#[test]
fn saving_replaces_a_model_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let (path, data) = (folder.path().join("model.ids"), folder.path().join("flows.csv"));
    model().save(&path).unwrap();
    model().save(&path).unwrap();
    fs::write(&data, "precious").unwrap();
    for occupied in [&data, folder.path()] {
        assert!(
            model().save(occupied).unwrap_err().to_string().contains("saving would destroy it")
        );
    }
    assert_eq!(fs::read_to_string(&data).unwrap(), "precious");
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn saving_keeps_a_link_and_the_old_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (path, link) = (folder.path().join("model.ids"), folder.path().join("current.ids"));
    model().save(&path).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&path, &link).unwrap();
    model().save(&link).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);
}
