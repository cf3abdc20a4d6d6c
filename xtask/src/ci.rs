use anyhow::Result;

use crate::{cargo, succeed};

const LIBRARIES: &str = "core linalg data metaheur elm baseline flow kernel detector eval";

/// The checks that need only Rust. The last is the README's test command.
pub fn run() -> Result<()> {
    succeed(&mut cargo("fmt --all --check"))?;
    succeed(&mut cargo("clippy --locked --workspace --all-targets -- -D warnings"))?;
    // In the whole workspace, one crate's features can hide that another lacks them.
    for library in LIBRARIES.split(' ') {
        succeed(&mut cargo(&format!("check --locked --package ids-{library} --all-targets")))?;
    }
    succeed(&mut cargo("clippy --locked --package ids-eval --no-default-features -- -D warnings"))?;
    succeed(cargo("doc --locked --workspace --no-deps").env("RUSTDOCFLAGS", "-D warnings"))?;
    succeed(&mut cargo("test --workspace"))
}
