//! `ids_elm._engine`: what the Python package in `python/` calls. `_engine.pyi` gives its types.
//!
//! Settings and recipes cross as JSON, columns as borrowed buffers, and results as bytes that
//! NumPy wraps.
#![cfg(feature = "python")]

mod buffer;
mod error;
mod model;
mod parts;
mod plan;
mod rows;
mod work;

use std::sync::LazyLock;

use ids_detector::Registry;
use pyo3::prelude::*;

static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::built_in);

#[pymodule]
mod _engine {
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::parts::{Job, join_summaries, summarise};
    #[pymodule_export]
    use crate::plan::{can_merge, default_encoding, default_settings, is_normal};
    #[pymodule_export]
    use crate::rows::{Rows, join_recipes};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
