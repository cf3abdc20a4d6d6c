//! The libraries' errors as Python's own exceptions.

use std::io;

use ids_core::FitError;
use ids_data::DataError;
use ids_detector::{Error, FileProblem};
use pyo3::exceptions::{PyFileExistsError, PyMemoryError, PyValueError};
use pyo3::prelude::*;

/// What a message advises on the command line, and the same in Python.
const ADVICE: [(&str, &str); 10] = [
    (" --categorical", " categorical="),
    (" --false-alarm-rate", " false_alarm_rate="),
    (" --ignore", " ignore="),
    (" --keep", " keep="),
    (" --labels FILE or --label COLUMN", " labels= or label="),
    (" --labels", " labels="),
    (" --label", " label="),
    (" --normal-only", " normal_only=True"),
    (" --normal", " normal="),
    ("`ids update`", "partial_fit"),
];

pub type Outcome<T> = Result<T, Failure>;

/// An exception on its way out.
pub struct Failure(PyErr);

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error = error.into();
        let reword = |message: String, (flag, argument)| message.replace(flag, argument);
        let message = ADVICE.into_iter().fold(error.to_string(), reword);
        Self(match error {
            Error::Fit(FitError::Memory { .. }) => PyMemoryError::new_err(message),
            Error::File { problem: FileProblem::Occupied, .. } => {
                PyFileExistsError::new_err(message)
            }
            Error::File { problem: FileProblem::Io(cause), .. }
            | Error::Data(DataError::Io { cause, .. } | DataError::Spill(cause)) => {
                io::Error::new(cause.kind(), message).into()
            }
            _ => PyValueError::new_err(message),
        })
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

/// For JSON that does not have the shape that it should.
pub fn malformed(error: serde_json::Error) -> Failure {
    Failure(PyValueError::new_err(error.to_string()))
}
