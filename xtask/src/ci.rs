use anyhow::Result;

use crate::{cargo, succeed};

/// The checks that need only Rust. The last is the README's test command.
pub fn run() -> Result<()> {
    succeed(&mut cargo("fmt --all --check"))?;
    succeed(&mut cargo("clippy --locked --workspace --all-targets -- -D warnings"))?;
    succeed(&mut cargo("clippy --locked --package ids-eval --no-default-features -- -D warnings"))?;
    succeed(cargo("doc --locked --workspace --no-deps").env("RUSTDOCFLAGS", "-D warnings"))?;
    succeed(&mut cargo("test --workspace"))
}
