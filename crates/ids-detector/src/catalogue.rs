//! The built-in algorithms. A line here gives one the command line, the model file, the
//! experiments and the conformance tests.

use ids_elm::Elm;

use crate::{Plain, Registry};

/// The algorithm that is trained when none is named.
pub const DEFAULT_ALGORITHM: &str = "welm";

impl Registry {
    /// Every algorithm that comes with `ids`.
    pub fn built_in() -> Self {
        Self::default().with("elm", Plain::new("extreme learning machine", Elm::default())).with(
            "welm",
            Plain::new("weighted ELM: rare classes count as much as common ones", Elm::weighted()),
        )
    }
}
