#![doc = include_str!("../README.md")]

pub mod capture;
mod community;
mod connection;
mod features;
pub mod icmp;
pub mod kdd;
mod logs;
mod read;
mod rules;
pub mod simulate;
mod tcp_flags;
pub mod window;
mod word;
pub mod write;

pub use connection::{Connection, Micros, Protocol, SECOND, Side, State};
pub use logs::Sensor;
pub use read::{Batch, Connections, Stream, read};
pub use rules::{Rule, Rules};
pub use word::Word;
