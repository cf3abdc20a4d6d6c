#![doc = include_str!("../README.md")]

mod bounds;
mod contract;
mod ledger;
pub mod optimisers;
mod point;
mod search;
mod test_function;

pub use bounds::{Bounds, BoundsError};
pub use contract::{Optimiser, Round, Swarm};
pub use ledger::{Outcome, Stop};
pub use optimisers::OptimiserName;
pub use point::{Point, Scored};
pub use search::Search;
pub use test_function::TestFunction;
