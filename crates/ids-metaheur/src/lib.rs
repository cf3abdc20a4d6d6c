//! Minimises any function over a box, without gradients. It knows nothing of learning.
//!
//! An [`Optimiser`] holds settings and starts a [`Swarm`], which proposes points and receives their
//! fitness. A [`Search`] drives it: it owns the budget, scores points in parallel, reports progress,
//! and returns an [`Outcome`]. [`OptimiserName`] lists the built-in [`optimisers`].
//!
//! ```
//! use ids_core::Run;
//! use ids_metaheur::{Bounds, OptimiserName, Search, Stop};
//!
//! let search = Search::new(Bounds::cube(2, -5.0, 5.0)?, 20, 100);
//! let bowl = |x: &[f64]| (x[0] - 1.0).powi(2) + (x[1] + 3.0).powi(2);
//! let outcome = search.minimise(&OptimiserName::Krill, &Run::new(7), bowl)?;
//! assert!((outcome.point[0] - 1.0).abs() < 0.01 && (outcome.point[1] + 3.0).abs() < 0.01);
//! assert_eq!((outcome.evaluations, outcome.stop), (2000, Stop::Budget));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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
