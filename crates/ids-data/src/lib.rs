//! From bytes to samples: files are read into a [`Table`], and an [`Encoder`] that was fitted on
//! the training table turns any table into rows that a model takes. It knows no model.
//!
//! ```
//! use ids_core::Samples;
//! use ids_data::{Encoder, Encoding, Input, ReadOptions, Table};
//!
//! let csv = "bytes,proto,label\n10,tcp,normal\n99999,udp,flood\n20,tcp,normal\n";
//! let table = Table::read(&[Input::bytes("flows.csv", csv)], &ReadOptions::default())?;
//! let encoder = Encoder::fit(&table, &Encoding::default())?;
//! assert_eq!(encoder.classes().names(), ["normal", "flood"]);
//! assert_eq!(encoder.encode(&table)?.class_weights()?, [2.0, 1.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod classes;
mod encode;
mod error;
mod guards;
mod label;
pub mod limits;
mod names;
mod read;
mod recipe;
mod repeats;
mod schema;
mod settle;
pub mod simulate;
mod table;
mod time;

/// The inputs before they are a table, for readers that make their own features of them.
pub mod source {
    pub use crate::read::{Chunk, Event, Record, Section, Setup, Sink, Source};
}

pub use classes::{ClassLevel, Classes, NORMAL_NAME, is_normal};
pub use encode::{
    Categories, Cell, Encoded, Encoder, Encoding, Profile, Scaling, Unfamiliar, Usual,
};
pub use error::{DataError, Problem};
pub use names::same_column;
pub use read::{BadLine, Input, Purpose, Reader};
pub use recipe::{NO_LABEL_COLUMN, ReadOptions, Recipe};
pub use repeats::Repeats;
pub use schema::Schema;
pub use table::{NewRows, Table};
pub use time::parse_time;
