//! The one way in. Captures and connection logs become tables of traffic features, and any other
//! table is read as it is.

mod connections;
mod labelling;
mod recipe;
mod stream;
mod traffic;

use ids_data::source::{Event, Setup, Source};
use ids_data::{DataError, Input, Purpose, ReadOptions, Reader, Table};

pub use self::connections::Connections;
pub use self::stream::{Batch, Stream};
use self::traffic::Traffic;
use crate::Rules;
use crate::capture::is_capture;
use crate::logs::Log;

/// Reads all of `inputs`. `labels` label connections, in place of any labels that a log has.
pub fn read(
    inputs: &[Input],
    purpose: Purpose<'_>,
    labels: Option<&Rules>,
) -> Result<Table, DataError> {
    match Rows::open(inputs, purpose, labels, Setup::default())? {
        Rows::Table(reader) => reader.read_all(),
        Rows::Traffic(traffic) => traffic.read_all(),
    }
}

enum Rows<'a> {
    Table(Box<Reader<'a>>),
    Traffic(Box<Traffic<'a>>),
}

impl<'a> Rows<'a> {
    /// In training the first input decides which kind they are, and afterwards the model does.
    fn open(
        inputs: &[Input],
        purpose: Purpose<'a>,
        labels: Option<&'a Rules>,
        setup: Setup,
    ) -> Result<Self, DataError> {
        let not_data = labels.map(|labels| labels.path().to_owned()).or(setup.not_data);
        let setup = Setup { is_raw: is_capture, not_data, ..setup };
        let mut source = Source::start(inputs, purpose, setup)?;
        let first = source.first()?;
        let is_table = match (&first, purpose) {
            (Event::Section(section), Purpose::Train(options) | Purpose::Inspect(options)) => {
                let ReadOptions { schemas, .. } = options;
                !(Log::is_one(section) && Log::is_unmasked(section) && schemas.is_empty())
            }
            (Event::Section(section), Purpose::Evaluate(recipe) | Purpose::Detect(recipe)) => {
                !(recipe::is_of_connections(recipe)
                    || recipe::is_kdd(recipe) && Log::is_one(section))
            }
            _ => false,
        };
        match first {
            Event::Section(section) if is_table && labels.is_some() => {
                let reason = "--labels labels captures and connection logs, and this is a table";
                Err(DataError::Unfit { file: section.file, reason: reason.to_owned() })
            }
            Event::Section(section) if is_table => {
                Ok(Self::Table(Reader::resume(source, *section, purpose)?.into()))
            }
            first => Ok(Self::Traffic(Traffic::open(source, first, purpose, labels)?.into())),
        }
    }
}
