#![doc = include_str!("../README.md")]

mod algorithm;
mod budget;
mod catalogue;
mod codec;
mod composite;
mod error;
mod file;
mod model;
mod registry;
mod replacement;
mod settings;
mod trainer;
mod two_stage;
mod updater;

pub use algorithm::{Algorithm, Plain, Record, Stored, StoredLearner};
pub use budget::{Budget, Calibration, Draws, FALSE_ALARM_RATE, Survey};
pub use catalogue::DEFAULT_ALGORITHM;
pub use error::{Error, FileProblem};
pub use file::{FORMAT_VERSION, check_destination, is_model_file};
pub use model::{Assessment, Explanation, Model, Provenance, Reason, parts};
pub use registry::Registry;
pub use replacement::Replacement;
pub use settings::Settings;
pub use trainer::{Fitted, Trainer};
pub use two_stage::{TwoStage, TwoStageModel};
pub use updater::Updater;
