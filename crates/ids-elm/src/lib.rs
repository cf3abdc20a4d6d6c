#![doc = include_str!("../README.md")]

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
// So that a project needs no other crate to fit, score and update.
pub use ids_core::{
    self, Classifier, Dataset, Features, FitError, Layout, Learner, Online, Run, Weighting,
};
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
