use std::io;
use std::path::PathBuf;

use ids_core::{FitError, InputError};
use ids_data::DataError;

/// Why a model could not be set up, trained, saved, loaded or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum Error {
    #[error("there is no model {name:?}; the models are {}", known.join(", "))]
    UnknownAlgorithm { name: String, known: Vec<String> },
    #[error("{0:?} is not of the form KEY=VALUE")]
    NotAnAssignment(String),
    #[error("{owner} has no setting {key:?}; its settings are {}", known.join(", "))]
    UnknownSetting { owner: String, key: String, known: Vec<String> },
    #[error("{owner}, setting {key}: {cause}")]
    BadSetting { owner: String, key: String, cause: String },
    #[error("{}: {problem}", path.display())]
    File { path: PathBuf, problem: FileProblem },
    #[error(transparent)]
    Bytes(#[from] FileProblem),
    #[error("{name} models cannot be updated or merged; those that can are {}", able.join(", "))]
    NotUpdatable { name: String, able: Vec<String> },
    #[error("the model was saved without the sums that updating and merging need; train it again")]
    NoSums,
    #[error("the model has no false-alarm budget; train it with --false-alarm-rate")]
    NoBudget,
    #[error(
        "a false-alarm rate of {rate} needs {needed} held-out normal rows, and the model has \
         {found}; raise the rate, or give it more with `ids update`"
    )]
    TooFewHeldOut { rate: f64, needed: usize, found: usize },
    #[error("the models have different {0}; `ids train --like` makes models that match")]
    Unlike(String),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Fit(#[from] FitError),
    #[error(transparent)]
    Input(#[from] InputError),
}

/// What is wrong with a model file, or with the place for one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum FileProblem {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("this is not a model file; `ids train` makes one")]
    NotAModel,
    #[error("this is not a model file, and saving would destroy it; choose another name")]
    Occupied,
    #[error("it is write-protected; choose another name, or make it writable")]
    ReadOnly,
    #[error("cannot write in its folder: {0}; choose another place")]
    Folder(io::ErrorKind),
    #[error("not saved, and any old file is as it was: {0}")]
    NotSaved(io::Error),
    #[error("a model must be a plain file, and this is a folder, a pipe or a device")]
    NotAFile,
    #[error("the model file is damaged: {0}")]
    Damaged(String),
    #[error(
        "a newer ids wrote this model ({what} version {found}; this one reads {known}); upgrade ids"
    )]
    Newer { what: String, found: u32, known: u32 },
    #[error("the model uses the algorithm {0:?}, which this ids does not have; a newer one may")]
    UnknownAlgorithm(String),
}

impl FileProblem {
    pub(crate) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }

    pub(crate) fn at(self, path: impl Into<PathBuf>) -> Error {
        Error::File { path: path.into(), problem: self }
    }
}
