//! Least squares on a growing set of nodes, from the Gram matrix of all that may join it.

use ids_core::{FitError, Run, Samples, Weighting};
use ids_linalg::{Matrix, add_scaled, dot, vectorised};

use crate::{ClassSums, Hidden, HiddenLayer};

/// A node with a smaller share of its squared length outside the span of the others depends on
/// them, as far as a Gram matrix can tell.
const INDEPENDENT_SHARE: f64 = 1e-10;

/// Each node that joins brings a direction `q`, the unit part of its outputs at right angles to
/// those before it, and the fit gains `q qᵀT`. That is EM-ELM's update of the pseudo-inverse.
pub(crate) struct ForwardFit {
    /// `HᵀWH + λI`.
    gram: Matrix<f64>,
    ridge: f64,
    /// The nodes that have joined, in order.
    pub chosen: Vec<usize>,
    /// A row for each direction: its weights on the chosen nodes, so a lower triangle.
    pub directions: Matrix<f64>,
    /// A row for each direction: `qᵀT`.
    pub coordinates: Matrix<f64>,
    /// A row for each direction: its inner product with every node.
    overlaps: Matrix<f64>,
    /// A row for each node: its inner product with each class's residuals.
    pub unexplained: Matrix<f64>,
    /// The squared length of each node outside the span of the chosen.
    outside: Vec<f64>,
    /// The output weights of the chosen, a row for each class.
    output: Matrix<f64>,
    /// The distinct training rows.
    pub rows: f64,
}

impl ForwardFit {
    /// One pass over `samples`, after which no node of `layer` has joined yet.
    pub fn new(
        layer: &HiddenLayer,
        samples: &dyn Samples,
        weighting: Weighting,
        ridge: f64,
        run: &Run,
    ) -> Result<Self, FitError> {
        let (nodes, classes) = (layer.nodes(), samples.classes());
        let grouping = ClassSums::grouping_for(weighting);
        ClassSums::ensure_room(nodes, classes, grouping, "lower hidden")?;
        let sums = ClassSums::accumulate(&layer.cast::<f64>()?, samples, grouping, run)?;
        let (mut gram, right) = sums.normal_equations(&weighting.factors(sums.class_weights()));
        if !gram.is_finite() {
            return Err(FitError::numerical("the hidden outputs overflowed; scale the features"));
        }
        gram.mirror_upper();
        gram.add_to_diagonal(ridge);
        Ok(Self {
            outside: (0..nodes).map(|at| gram[(at, at)]).collect(),
            gram,
            ridge,
            chosen: Vec::new(),
            directions: Matrix::zeros(nodes, nodes),
            coordinates: Matrix::zeros(nodes, classes),
            overlaps: Matrix::zeros(nodes, nodes),
            unexplained: right,
            output: Matrix::zeros(classes, nodes),
            rows: sums.distinct_rows(),
        })
    }

    /// The length of a node's outputs.
    pub fn length(&self, node: usize) -> f64 {
        self.gram[(node, node)].sqrt()
    }

    /// Whether `node` would bring a new direction.
    pub fn is_independent(&self, node: usize) -> bool {
        self.outside[node] > INDEPENDENT_SHARE * self.gram[(node, node)]
    }

    /// Lets `node` join. One that depends on the others keeps a weight of zero.
    pub fn add(&mut self, node: usize) {
        let step = self.chosen.len();
        self.chosen.push(node);
        if !self.is_independent(node) {
            return;
        }
        let (mut overlap, mut direction) = (self.gram.row(node).to_vec(), vec![0.0; step + 1]);
        direction[step] = 1.0;
        vectorised(
            #[inline(always)]
            || {
                for earlier in 0..step {
                    let along = self.overlaps[(earlier, node)];
                    add_scaled(&mut overlap, -along, self.overlaps.row(earlier));
                    add_scaled(&mut direction, -along, &self.directions.row(earlier)[..=earlier]);
                }
            },
        );
        let scale = self.outside[node].sqrt().recip();
        add_scaled(self.overlaps.row_mut(step), scale, &overlap);
        add_scaled(self.directions.row_mut(step), scale, &direction);
        add_scaled(self.coordinates.row_mut(step), scale, self.unexplained.row(node));

        let coordinates = self.coordinates.row(step);
        for (other, &overlap) in self.overlaps.row(step).iter().enumerate() {
            add_scaled(self.unexplained.row_mut(other), -overlap, coordinates);
            self.outside[other] -= overlap * overlap;
        }
        self.outside[node] = 0.0;
        for (class, &coordinate) in coordinates.iter().enumerate() {
            add_scaled(self.output.row_mut(class), coordinate, self.directions.row(step));
        }
    }

    /// The squared error on the training rows that the chosen nodes remove.
    pub fn explained(&self) -> f64 {
        let square = |matrix: &Matrix<f64>| dot(matrix.values(), matrix.values());
        // The coordinates account for the penalty as well as for the residuals.
        square(&self.coordinates) + self.ridge * square(&self.output)
    }

    /// The output weights when only the first `nodes` have joined.
    pub fn output(&self, nodes: usize) -> Matrix<f64> {
        let directions = self.directions.view().rows(0..nodes).cols(0..nodes);
        ids_linalg::product(directions.transposed(), self.coordinates.view().rows(0..nodes))
    }
}
