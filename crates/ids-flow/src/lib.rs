//! From packets and logs to [`Connection`]s, and from those to traffic features. It knows no model.

pub mod capture;
mod connection;
mod word;

pub use connection::{Connection, Micros, Protocol, SECOND, Side, State};
pub use word::Word;
