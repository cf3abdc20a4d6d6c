//! The built-in algorithms. A line here gives one the command line, the model file, the
//! experiments and the conformance tests.

use ids_baseline::{Forest, Knn, Logistic, Mlp, Svm};
use ids_elm::{
    Elm, ErrorMinimisedElm, IncrementalElm, NoveltyElm, PrunedElm, SearchedElm, SequentialElm,
};
use ids_kernel::{KernelElm, TunedKernelElm};
use ids_metaheur::OptimiserName;

use crate::composite::Stages;
use crate::{Plain, Registry};

/// The algorithm that is trained when none is named.
pub const DEFAULT_ALGORITHM: &str = "detector";

impl Registry {
    /// Every algorithm that comes with `ids`.
    pub fn built_in() -> Self {
        let krill = SearchedElm::default();
        let flies = SearchedElm { optimiser: OptimiserName::FruitFly, ..krill };
        let detector =
            Plain::online("weighted ELM and novelty, within a budget", NoveltyElm::default());
        Self::default()
            .with("detector", detector.within(0.01))
            .with("elm", Plain::online("extreme learning machine", Elm::default()))
            .with(
                "welm",
                Plain::online("ELM in which every class counts the same", Elm::weighted()),
            )
            .with("kelm", Plain::online("kernel ELM, exact or by landmarks", KernelElm::default()))
            .with(
                "kelm-lm",
                Plain::online("kernel ELM with tuned widths", TunedKernelElm::default()),
            )
            .with("kho-welm", Plain::online("weighted ELM, nodes found by krill herd", krill))
            .with("foa-welm", Plain::online("weighted ELM, nodes found by fruit flies", flies))
            .with("os-elm", Plain::online("online sequential ELM", SequentialElm::default()))
            .with("i-elm", Plain::new("incremental ELM", IncrementalElm::default()))
            .with("ci-elm", Plain::new("convex incremental ELM", IncrementalElm::convex()))
            .with("ei-elm", Plain::new("enhanced incremental ELM", IncrementalElm::enhanced()))
            .with("em-elm", Plain::new("error-minimised ELM", ErrorMinimisedElm::default()))
            .with("op-elm", Plain::new("optimally pruned ELM", PrunedElm::default()))
            .with(
                "elm-forest",
                Stages::new("an ELM flags rows, a forest names them", "elm", "forest"),
            )
            .with("logistic", Plain::new("logistic regression", Logistic::default()))
            .with("mlp", Plain::new("multilayer perceptron", Mlp::default()))
            .with("knn", Plain::new("exact k nearest neighbours", Knn::default()))
            .with("svm", Plain::new("support vector machine", Svm::default()))
            .with("forest", Plain::new("random forest", Forest::default()))
    }
}
