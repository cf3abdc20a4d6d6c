#![doc = include_str!("../README.md")]

mod classifier;
pub mod conformance;
mod distinct;
mod error;
mod features;
mod layout;
mod learner;
mod memory;
mod run;
mod samples;
mod seed;
mod updatable;
mod weighting;

pub use classifier::{Classifier, Scale, Scores, best_attack};
pub use distinct::{pick_distinct, pick_distinct_per_class};
pub use error::{FitError, InputError};
pub use features::{Features, Rows};
pub use layout::{Layout, UNKNOWN_CATEGORY};
pub use learner::{Learner, RowWeights, Traits};
pub use memory::ensure_memory;
pub use run::{Finding, Progress, Run, Stage};
pub use samples::{Dataset, Samples, blocks, collect, in_one_block};
pub use seed::{Random, Seed};
pub use updatable::{Online, Part, Updatable};
pub use weighting::Weighting;

/// The class of normal traffic. Every other class is an attack.
pub const NORMAL: u32 = 0;
