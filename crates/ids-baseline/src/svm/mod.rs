mod cache;
mod kernel;
mod model;
mod pair;
mod smo;

use ids_core::{
    Classifier, Finding, FitError, Learner, RowWeights, Run, Samples, Traits, Weighting,
    ensure_memory,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::kernel::{Kernel, scaled_gamma};
pub use self::model::SvmModel;
use self::model::class_pairs;
use self::pair::{Machine, Problem};
use crate::points::points;
use crate::training::{
    Stop, distinct_rows, overflow, require_not_negative, require_positive, require_some,
    row_weights,
};

/// How an [`Svm`] compares two rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SvmKernel {
    /// `exp(−gamma · ‖x − y‖²)`
    #[serde(alias = "rbf")]
    Gaussian,
    /// `x · y`
    Linear,
}

/// A soft-margin support vector machine (C-SVC), one for each pair of classes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Svm {
    /// How rows are compared.
    pub kernel: SvmKernel,
    /// The cost of a row inside the margin, per unit of its weight.
    pub c: f64,
    /// The Gaussian's sharpness. Zero takes it from the data, as scikit-learn's "scale" does.
    pub gamma: f64,
    /// How far the optimality conditions may be from holding.
    pub tolerance: f64,
    /// The most SMO steps for one pair of classes.
    pub max_iterations: usize,
    /// Megabytes of kernel values that all threads together may keep. It affects speed alone.
    pub cache_mb: usize,
    /// How much each class counts.
    pub weighting: Weighting,
}

impl Default for Svm {
    fn default() -> Self {
        Self {
            kernel: SvmKernel::Gaussian,
            c: 1.0,
            gamma: 0.0,
            tolerance: 1e-3,
            max_iterations: 10_000_000,
            cache_mb: 200,
            weighting: Weighting::None,
        }
    }
}

impl Learner for Svm {
    type Model = SvmModel;

    fn traits(&self) -> Traits {
        Traits::supervised(RowWeights::Exact)
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<SvmModel, FitError> {
        require_positive("c", self.c)?;
        require_not_negative("gamma", self.gamma)?;
        require_positive("tolerance", self.tolerance)?;
        require_some("max_iterations", self.max_iterations)?;
        let data = distinct_rows(samples)?;
        let (rows, classes) = (data.len() as f64, data.classes() as f64);
        let cache_bytes = self.cache_mb as f64 * 1e6;
        ensure_memory(
            cache_bytes.min(4.0 * rows * rows) + 24.0 * classes * (rows + 2.0 * classes),
            "lower cache_mb, or use fewer classes",
        )?;

        let kernel = match self.kernel {
            SvmKernel::Linear => {
                let cells = classes * classes * data.layout().one_hot_width() as f64;
                ensure_memory(6.0 * cells, "use fewer categories or classes")?;
                Kernel::Linear
            }
            SvmKernel::Gaussian => {
                let gamma = if self.gamma > 0.0 { self.gamma } else { scaled_gamma(&data) };
                run.report("gamma", Finding::Number(gamma));
                Kernel::Gaussian { gamma: (gamma as f32).min(f32::MAX) }
            }
        };
        let problem = Problem {
            rows: data.rows(),
            points: points(data.rows()),
            costs: row_weights(&data, self.weighting)?.iter().map(|w| w * self.c).collect(),
            kernel,
            tolerance: self.tolerance,
            max_steps: self.max_iterations,
            cache_bytes: cache_bytes as usize / rayon::current_num_threads(),
        };
        let mut members = vec![Vec::new(); data.classes()];
        data.labels().iter().enumerate().for_each(|(row, &y)| members[y as usize].push(row));

        let pairs: Vec<_> = class_pairs(data.classes()).collect();
        let stage = run.stage("support vector machines", pairs.len());
        let solve = |&(a, b): &(usize, usize)| problem.solve(&members[a], &members[b], &stage);
        let machines: Vec<Machine> = pairs.par_iter().map(solve).collect::<Result<_, _>>()?;

        let stop = machines.iter().map(|machine| machine.stop).fold(Stop::Converged, Stop::max);
        stop.report(machines.iter().map(|machine| machine.steps).sum(), run);
        let model = SvmModel::new(&problem, &members, &machines);
        if model.is_consistent() { Ok(model) } else { Err(overflow()) }
    }
}
