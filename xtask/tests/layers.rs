//! The layering rule of `docs/architecture.md`, checked on `cargo metadata`.
#![cfg(test)]

use cargo_metadata::{DependencyKind, MetadataCommand};

/// A crate may depend only on crates in earlier rows.
const ROWS: [&[&str]; 7] = [
    &["ids-core", "ids-linalg"],
    &["ids-data", "ids-metaheur"],
    &["ids-elm", "ids-baseline", "ids-flow"],
    &["ids-kernel"],
    &["ids-detector"],
    &["ids-eval"],
    &["ids-cli", "ids-py", "xtask"],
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
    ("ids-data", &["ids-flow", "ids-detector", "ids-eval", "ids-cli", "ids-py", "xtask"]),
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
