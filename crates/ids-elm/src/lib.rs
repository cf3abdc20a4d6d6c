//! Extreme learning machines: a random hidden layer, and output weights by least squares.
//!
//! [`Elm`] is the learner. Its parts serve other algorithms too: any [`Hidden`] layer can be
//! summed into [`ClassSums`] in one pass, solved for, and scored as a [`Network`].
//!
//! [`NoveltyElm`] also scores how unlike normal traffic a row is.
//! [`IncrementalElm`] and [`ErrorMinimisedElm`] grow their layer, [`PrunedElm`] prunes it, and
//! [`SequentialElm`] learns a chunk at a time. [`ids_core::Online`] updates and merges models.
//!
//! ```
//! use ids_core::{Classifier, Dataset, Features, Learner, Run};
//! use ids_elm::{Elm, Ridge};
//!
//! // Exclusive or, which no straight line parts.
//! let corners = Features::numeric(2, vec![0., 0., 0., 1., 1., 0., 1., 1.])?;
//! let samples = Dataset::new(corners, vec![0, 1, 1, 0], 2)?;
//! let elm = Elm { hidden: 20, ridge: Ridge::Fixed(0.01), ..Elm::default() };
//! let model = elm.fit(&samples, &Run::new(1))?;
//! assert_eq!(model.scores(samples.rows())?.verdicts(), [0, 1, 1, 0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod dual;
mod elm;
mod error_minimised;
mod forward;
mod growth;
mod incremental;
mod layer;
mod network;
mod nodes;
mod novelty;
mod pruned;
mod ridge;
mod searched;
mod sequential;
mod sums;
mod update;

pub use dual::{leave_one_out_ridge, weighted_targets};
pub use elm::{Elm, Precision};
pub use error_minimised::ErrorMinimisedElm;
pub use incremental::IncrementalElm;
pub use layer::{Activation, Hidden, HiddenLayer};
pub use network::{ElmModel, Network};
pub use nodes::{Init, NodeSource};
pub use novelty::{NoveltyElm, NoveltyModel};
pub use pruned::PrunedElm;
pub use ridge::Ridge;
pub use searched::{Fitness, Judge, SearchedElm};
pub use sequential::{Sequence, SequentialElm};
pub use sums::{ClassSums, Solution};
pub use update::{KeptSums, Solvable};
