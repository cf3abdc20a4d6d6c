//! Algorithms by name, and the [`Model`] that joins an encoder to a classifier and lives in a file.
//!
//! ```
//! use ids_core::{Run, Seed};
//! use ids_data::simulate::{Part, kdd};
//! use ids_data::{Encoding, Input, ReadOptions, Table};
//! use ids_detector::{Model, Registry, Settings};
//!
//! let input = Input::bytes("simulated", kdd(Part::Train, 2000, Seed(1)));
//! let table = Table::read(&[input], &ReadOptions::default())?;
//! let trainer = Registry::built_in().trainer("welm", &Settings::parse(["hidden=100"])?)?;
//! let model = Model::train(&table, &Encoding::default(), &trainer, &Run::new(0))?;
//! assert_eq!(model.score(&table)?.len(), 2000);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod algorithm;
mod budget;
mod catalogue;
mod codec;
mod composite;
mod error;
mod file;
mod model;
mod registry;
mod settings;
mod trainer;
mod two_stage;
mod updater;

pub use algorithm::{Algorithm, Plain, Record, Stored, StoredLearner};
pub use budget::{Budget, Calibration, FALSE_ALARM_RATE};
pub use catalogue::DEFAULT_ALGORITHM;
pub use error::{Error, FileProblem};
pub use file::{FORMAT_VERSION, check_destination, is_model_file};
pub use model::{Assessment, Explanation, Model, Provenance, Reason};
pub use registry::Registry;
pub use settings::Settings;
pub use trainer::{Fitted, Trainer};
pub use two_stage::{TwoStage, TwoStageModel};
pub use updater::Updater;
