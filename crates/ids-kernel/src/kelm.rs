use ids_core::{
    Dataset, Finding, FitError, Learner, RowWeights, Run, Samples, Traits, Weighting, collect,
};
use ids_elm::{ClassSums, Hidden, KeptSums, Network, Ridge, Solution};
use serde::{Deserialize, Serialize};

use crate::pool::Pool;
use crate::{Kernel, KernelFunction, KernelLayer, KernelModel, Width, exact};

/// The most distinct rows that [`Method::Auto`] solves exactly. Each is a node to score against.
const EXACT_ROWS: usize = 5000;
/// Rows that an automatic width is chosen on.
const WIDTH_ROWS: usize = 600;

/// The kernel ELM, plain or class-weighted. It reports its `method`, its `landmarks`, the `ridge`
/// that it used and, if all features share one, the `width`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelElm {
    /// How alike two rows are.
    pub kernel: Kernel,
    /// What the features are divided by.
    pub width: Width,
    /// The power of the polynomial kernel.
    pub degree: u32,
    /// What the polynomial, linear and sigmoid kernels add to the dot product.
    pub offset: f64,
    /// How much each class counts.
    pub weighting: Weighting,
    /// How strongly the fit is pulled toward zero.
    pub ridge: Ridge,
    /// Whether to solve exactly or against landmarks.
    pub method: Method,
    /// The most landmarks, where they are used.
    pub landmarks: usize,
}

/// How a kernel ELM is solved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// Exactly for up to 5,000 distinct rows, and against landmarks beyond that.
    Auto,
    /// With the kernel between all distinct rows, which takes `8N²` bytes.
    Exact,
    /// With the kernel between each row and some landmarks (Nyström), in one pass.
    Landmarks,
}

impl Default for KernelElm {
    fn default() -> Self {
        Self {
            kernel: Kernel::Gaussian,
            width: Width::Auto,
            degree: 3,
            offset: 1.0,
            weighting: Weighting::None,
            ridge: Ridge::Auto,
            method: Method::Auto,
            landmarks: 1000,
        }
    }
}

impl KernelElm {
    fn function(&self) -> KernelFunction {
        KernelFunction { kernel: self.kernel, degree: self.degree, offset: self.offset }
    }

    /// Checks the settings, and draws the rows that they need, with at least `sample` of them.
    pub(crate) fn prepare(
        &self,
        samples: &dyn Samples,
        sample: usize,
        run: &Run,
    ) -> Result<Pool, FitError> {
        self.function().check()?;
        self.ridge.check()?;
        FitError::require(self.landmarks > 0, "landmarks", self.landmarks, "at least 1")?;
        Pool::draw(samples, sample.max(self.landmarks).max(EXACT_ROWS + 1), run)
    }

    /// Fits on all of `samples` with `widths`, whatever the `width` setting is.
    pub(crate) fn fit_output(
        &self,
        widths: &[f64],
        pool: &Pool,
        samples: &dyn Samples,
        run: &Run,
    ) -> Result<KernelModel, FitError> {
        let function = self.function();
        // An indefinite kernel needs eigendecompositions, which cost far more than Cholesky.
        let exact_rows =
            if function.is_semidefinite() { EXACT_ROWS } else { self.landmarks.min(EXACT_ROWS) };
        let is_exact = match self.method {
            Method::Auto => pool.len() <= exact_rows,
            forced => forced == Method::Exact,
        };
        let grouping = ClassSums::grouping_for(self.weighting);
        // The penalty and its whitening take about half as much again as a plain solve.
        let ensure_room = |nodes: usize, advice| {
            ClassSums::ensure_room(nodes + nodes / 4, samples.classes(), grouping, advice)
        };
        let rows = if is_exact && pool.len() <= EXACT_ROWS {
            // The pool is all the rows, folded, however many copies of them there are.
            pool.balanced(pool.len())
        } else if is_exact {
            collect(samples)?.folded()
        } else {
            ensure_room(self.landmarks.min(pool.len()), "lower landmarks")?;
            pool.landmarks(self.landmarks, function, widths)?
        };
        let layer = KernelLayer::new(function, widths, rows.rows())?;
        let Solution { output, ridge } = if is_exact && function.is_semidefinite() {
            let solution = exact::solve(&layer, &rows, self.weighting, self.ridge, run)?;
            run.keep(|| Ok(KeptSums::of_rows(&rows, self.weighting, solution.ridge)))?;
            solution
        } else {
            if is_exact {
                ensure_room(layer.nodes(), exact::ADVICE)?;
            }
            let sums = ClassSums::accumulate(&layer, samples, grouping, run)?;
            let solution = layer.solve(&sums, self.weighting, self.ridge)?;
            run.keep(|| Ok(KeptSums::new(sums, self.weighting, solution.ridge)))?;
            solution
        };
        if !output.is_finite() {
            return Err(FitError::numerical("the kernel overflowed; raise width"));
        }
        let method = if is_exact { "exact" } else { "landmarks" };
        run.report("method", Finding::Text(method.to_owned()));
        run.report("landmarks", Finding::Number(layer.nodes() as f64));
        run.report("ridge", Finding::Number(ridge));
        Ok(Network::new(layer, &output))
    }
}

impl Learner for KernelElm {
    type Model = KernelModel;

    fn traits(&self) -> Traits {
        Traits::supervised(RowWeights::Exact)
    }

    fn sample(&self, samples: &dyn Samples, run: &Run) -> Result<Dataset, FitError> {
        Ok(self.prepare(samples, WIDTH_ROWS, run)?.into_rows())
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<KernelModel, FitError> {
        let pool = self.prepare(samples, WIDTH_ROWS, run)?;
        let widths = self.width.resolve(self.kernel, &pool.balanced(WIDTH_ROWS))?;
        if let (Width::Auto | Width::Shared(_), Some(&width)) = (&self.width, widths.first()) {
            run.report("width", Finding::Number(width));
        }
        self.fit_output(&widths, &pool, samples, run)
    }
}
