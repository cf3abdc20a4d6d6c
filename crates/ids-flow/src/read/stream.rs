//! Rows to be scored, as they arrive.

use ids_data::source::Setup;
use ids_data::{BadLine, DataError, Input, Purpose, Recipe, Table};

use super::Rows;
use crate::{Connection, Sensor};

/// The rows of some inputs, a batch at a time, with the features that a model needs.
pub struct Stream<'a>(Rows<'a>);

/// Rows that arrived together. While a pipe of traffic is quiet, empty batches keep coming.
#[derive(Debug)]
pub struct Batch {
    /// Their features, and for a plain table its identifying columns.
    pub table: Table,
    /// The connection behind each row. A plain table has none.
    pub connections: Vec<Connection>,
    /// The lines among them that could not be read.
    pub bad_lines: Vec<BadLine>,
    /// What made the connections.
    pub sensor: Option<Sensor>,
    /// Whether they are traffic from a pipe.
    pub is_live: bool,
}

impl<'a> Stream<'a> {
    /// Opens the first input, and checks that it can give the features of `recipe`.
    pub fn open(inputs: &[Input], recipe: &'a Recipe, setup: Setup) -> Result<Self, DataError> {
        Rows::open(inputs, Purpose::Detect(recipe), None, setup).map(Self)
    }

    /// What made the input that is being read, unless it is a plain table.
    pub fn sensor(&self) -> Option<Sensor> {
        match &self.0 {
            Rows::Table(_) => None,
            Rows::Traffic(traffic) => Some(traffic.connections.sensor),
        }
    }

    /// The identifying columns of the plain table that is being read.
    pub fn identifier_names(&self) -> Vec<String> {
        match &self.0 {
            Rows::Table(reader) => reader.identifier_names(),
            Rows::Traffic(_) => Vec::new(),
        }
    }

    /// The next batch, or `None` after the last.
    pub fn next_batch(&mut self) -> Result<Option<Batch>, DataError> {
        match &mut self.0 {
            Rows::Table(reader) => Ok(reader.next_batch()?.map(|(table, bad_lines)| Batch {
                table,
                connections: Vec::new(),
                bad_lines,
                sensor: None,
                is_live: false,
            })),
            Rows::Traffic(traffic) => {
                let mut table = traffic.empty_table();
                Ok(traffic.extend(&mut table)?.map(|arrivals| Batch {
                    table,
                    connections: arrivals.connections,
                    bad_lines: arrivals.bad_lines,
                    sensor: Some(traffic.connections.sensor),
                    is_live: traffic.connections.is_live(),
                }))
            }
        }
    }

    /// What has been skipped or cut short so far, as sentences for the user.
    pub fn notes(&self) -> Vec<String> {
        match &self.0 {
            Rows::Table(reader) => reader.notes(),
            Rows::Traffic(traffic) => traffic.connections.notes(),
        }
    }
}
