#![doc = include_str!("../README.md")]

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
