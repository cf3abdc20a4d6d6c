//! The classifiers that an extreme learning machine is compared with: [`Logistic`], [`Mlp`],
//! [`Knn`], [`Svm`] and [`Forest`].
//!
//! Each solves the same problem as its namesake in scikit-learn does on one-hot features, but
//! works on the category codes. All hold their training rows in memory while they fit.
//!
//! ```
//! use ids_baseline::Forest;
//! use ids_core::conformance::{accuracy, clusters};
//! use ids_core::{Classifier, Learner, Run, Seed};
//!
//! let (train, test) = (clusters(500, 3, Seed(1)), clusters(200, 3, Seed(2)));
//! let model = Forest { trees: 20, ..Forest::default() }.fit(&train, &Run::new(0))?;
//! assert!(accuracy(&model.scores(test.rows())?, &test) > 0.9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backprop;
mod forest;
mod knn;
mod lbfgs;
mod logistic;
mod mlp;
mod network;
mod points;
mod svm;
mod training;

pub use forest::{Forest, ForestModel, SplitFeatures};
pub use knn::{Knn, KnnModel};
pub use logistic::Logistic;
pub use mlp::Mlp;
pub use network::{Activation, Network};
pub use svm::{Svm, SvmKernel, SvmModel};
