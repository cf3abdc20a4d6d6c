//! From packets and logs to [`Connection`]s, and from those to traffic features. It knows no model.

pub mod capture;
mod community;
mod connection;
pub mod icmp;
pub mod kdd;
pub mod simulate;
pub mod window;
mod word;
pub mod write;

pub use connection::{Connection, Micros, Protocol, SECOND, Side, State};
pub use word::Word;
