#![doc = include_str!("../README.md")]

mod classes;
mod encode;
mod error;
mod guards;
mod label;
pub mod limits;
mod names;
mod pace;
mod panics;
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

pub use classes::{ANOMALY_NAME, ClassLevel, Classes, NORMAL_NAME, is_normal};
pub use encode::{
    Categories, Cell, Encoded, Encoder, Encoding, Profile, Scaling, Summary, Unfamiliar, Usual,
};
pub use error::{DataError, Problem};
pub use names::same_column;
pub use pace::Pace;
pub use panics::is_catching_panics;
pub use read::{BadLine, Column, Frame, Input, Purpose, Reader};
pub use recipe::{NO_LABEL_COLUMN, ON_REQUEST, ReadOptions, Recipe};
pub use repeats::Repeats;
pub use schema::Schema;
pub use table::{Contents, NewRows, Numbers, Table};
pub use time::{USABLE_TIMES, parse_time};
