//! The contract that every part of `ids` shares. It knows no algorithm and no file format.
//!
//! A [`Learner`] holds settings. It reads [`Samples`] and returns a [`Classifier`], which turns
//! [`Rows`] into [`Scores`]. A [`Run`] brings the seed, and takes progress and findings away.
//! [`conformance::check`] tests a learner against all of it. An [`Updatable`] model can also learn
//! more rows later.
//!
//! Classes are numbered from zero, and class [`NORMAL`] is normal traffic.
//!
//! ```
//! use ids_core::{Dataset, Features, Layout, Samples};
//!
//! // Two numbers and one category with three values, for each of two rows.
//! let layout = Layout::new(2, vec![3]);
//! let features = Features::new(layout, vec![0.5, 1.0, -0.5, 2.0], vec![0, 2])?;
//! let samples = Dataset::new(features, vec![0, 1], 2)?;
//! assert_eq!(samples.class_weights()?, [1.0, 1.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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

pub use classifier::{Classifier, Scale, Scores};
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
