//! The layering rule of `docs/architecture.md`, checked on `cargo metadata`.
#![cfg(test)]

use std::process::Command;

use cargo_metadata::{DependencyKind, MetadataCommand};

/// A crate may depend only on crates in earlier rows.
const ROWS: [&[&str]; 7] = [
    &["ids-core", "ids-linalg"],
    &["ids-data", "ids-metaheur"],
    &["ids-elm", "ids-baseline", "ids-flow"],
    &["ids-kernel"],
    &["ids-detector"],
    &["ids-eval"],
    &["ids-cli", "ids-py", "ids-fuzz", "xtask"],
];

/// Libraries that only some crates may use.
const CONFINED: [(&str, &[&str]); 7] = [
    ("faer", &["ids-linalg"]),
    ("pulp", &["ids-linalg"]),
    ("bincode", &["ids-detector"]),
    ("anyhow", ROWS[6]),
    ("clap", ROWS[6]),
    ("indicatif", ROWS[6]),
    // Those that learn must not know files.
    (
        "ids-data",
        &["ids-flow", "ids-detector", "ids-eval", "ids-cli", "ids-py", "ids-fuzz", "xtask"],
    ),
];

#[test]
fn dependencies_point_only_downward() {
    let metadata = MetadataCommand::new().no_deps().exec().unwrap();
    let row = |name: &str| ROWS.iter().position(|row| row.contains(&name));
    let mut edges = 0;
    for package in metadata.workspace_packages() {
        let name = package.name.as_str();
        let own_row = row(name).unwrap_or_else(|| panic!("{name} has no row"));
        for dependency in &package.dependencies {
            let needed = dependency.name.as_str();
            if let Some(needed_row) = row(needed) {
                assert!(needed_row < own_row, "{name} must not depend on {needed}");
                edges += 1;
            }
            let users = CONFINED.iter().find(|(library, _)| *library == needed);
            if let Some((_, users)) = users.filter(|_| dependency.kind == DependencyKind::Normal) {
                assert!(users.contains(&name), "only {users:?} may use {needed}, not {name}");
            }
        }
    }
    assert!(edges > 0, "no dependency was checked");
}

/// Every crate that a user of `package` builds, if they take none of its default features.
fn pulled_in_by(package: &str) -> Vec<String> {
    let tree = "tree --offline --edges normal --prefix none --no-default-features --package";
    let output = Command::new(env!("CARGO")).args(tree.split(' ')).arg(package).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lines = String::from_utf8(output.stdout).unwrap();
    lines.lines().filter_map(|line| Some(line.split_once(' ')?.0.to_owned())).collect()
}

#[test]
fn the_mathematics_comes_without_file_formats_or_a_command_line() {
    let unwanted = "bincode clap comfy-table csv csv-core flate2 ids-data indicatif maud parquet \
        plotters serde_json tempfile toml zip zstd";
    for package in ["ids-elm", "ids-kernel", "ids-metaheur", "ids-baseline", "ids-eval"] {
        let crates = pulled_in_by(package);
        assert!(crates.iter().any(|name| name == "ids-core"), "{package}: {crates:?}");
        for name in unwanted.split(' ') {
            assert!(!crates.iter().any(|found| found == name), "{package} pulls in {name}");
        }
    }
}

#[test]
fn every_library_has_a_readme_that_is_a_doc_test_and_an_example() {
    let metadata = MetadataCommand::new().no_deps().exec().unwrap();
    let is_library = |name: &str| !ROWS[6].contains(&name);
    for package in metadata.workspace_packages().into_iter().filter(|it| is_library(&it.name)) {
        let read = |name| std::fs::read_to_string(package.manifest_path.with_file_name(name));
        let is_tested = read("README.md").is_ok_and(|readme| readme.contains("```rust"))
            && read("src/lib.rs").unwrap().contains(r#"include_str!("../README.md")"#);
        assert!(is_tested && package.targets.iter().any(|it| it.is_example()), "{}", package.name);
    }
}
