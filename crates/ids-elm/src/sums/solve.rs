//! From [`ClassSums`] to output weights, and the choice of their ridge.

use ids_core::{FitError, Weighting};
use ids_linalg::{Grouping, Matrix, SymmetricEigen, add_scaled, dot, product, solve_ridge};

use super::ClassSums;
use crate::network::target;
use crate::{Ridge, ridge};

/// Output weights, and the ridge that they were solved with.
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    /// `β`: a row for each node and a column for each class.
    pub output: Matrix<f64>,
    /// The ridge `λ`.
    pub ridge: f64,
}

impl ClassSums {
    /// `HᵀWH` as an upper triangle, and `HᵀWT`, with a factor for the rows of each class.
    pub(crate) fn normal_equations(&self, factors: &[f64]) -> (Matrix<f64>, Matrix<f64>) {
        (self.weighted_gram(factors), self.right_side(factors))
    }

    /// The output weights for targets of 1 at a row's class and -1 elsewhere.
    pub fn solve(&self, weighting: Weighting, ridge: Ridge) -> Result<Solution, FitError> {
        ridge.check()?;
        let factors = self.factors(weighting)?;
        let (gram, right) = self.normal_equations(&factors);
        let ridge = match ridge {
            Ridge::Fixed(ridge) => ridge,
            Ridge::Auto => {
                let eigen = SymmetricEigen::new(&gram).map_err(FitError::numerical)?;
                self.cross_validated_ridge(&eigen, gram.trace(), &right, &factors)
            }
        };
        let output = solve_ridge(&gram, ridge, &right).map_err(FitError::numerical)?;
        Ok(Solution { output, ridge })
    }

    /// As [`ClassSums::solve`], for `(HᵀWH + λP) β = HᵀWT` with a positive semidefinite `penalty`.
    pub fn solve_with_penalty(
        &self,
        weighting: Weighting,
        ridge: Ridge,
        penalty: &Matrix<f64>,
    ) -> Result<Solution, FitError> {
        ridge.check()?;
        let factors = self.factors(weighting)?;
        let (mut gram, right) = self.normal_equations(&factors);
        let nodes = gram.rows();
        let fits = (penalty.rows(), penalty.cols()) == (nodes, nodes);
        let shape = format_args!("{} x {}", penalty.rows(), penalty.cols());
        FitError::require(fits, "penalty", shape, "nodes x nodes")?;
        // Where the penalty is near singular, it does not cover the rounding of the sums.
        let rounding = 2.0 * (nodes as f64).sqrt() * self.epsilon;
        (0..nodes).for_each(|at| gram[(at, at)] *= 1.0 + rounding);
        let ridge = match ridge {
            Ridge::Fixed(ridge) => ridge,
            Ridge::Auto => {
                let (mut metric, mean) = (penalty.clone(), penalty.trace() / nodes as f64);
                metric.add_to_diagonal(if mean > 0.0 { mean * f64::EPSILON.sqrt() } else { 1.0 });
                let eigen =
                    SymmetricEigen::relative_to(&gram, metric).map_err(FitError::numerical)?;
                self.cross_validated_ridge(&eigen, eigen.values.iter().sum(), &right, &factors)
            }
        };
        add_scaled(gram.values_mut(), ridge, penalty.values());
        let output = solve_ridge(&gram, 0.0, &right).map_err(FitError::numerical)?;
        Ok(Solution { output, ridge })
    }

    /// The factor of each class, if these sums can be solved under `weighting`.
    fn factors(&self, weighting: Weighting) -> Result<Vec<f64>, FitError> {
        let weighable = weighting == Weighting::None || self.sums.grouping() == Grouping::PerClass;
        FitError::require(
            weighable,
            "weighting",
            format!("{weighting:?}"),
            "none for pooled sums",
        )?;
        Ok(weighting.factors(&self.weights))
    }

    /// The factor of a Gram matrix. Pooled sums are only ever solved unweighted.
    fn group_factor(&self, factors: &[f64], group: usize) -> f64 {
        if self.sums.grouping() == Grouping::Pooled { 1.0 } else { factors[group] }
    }

    /// `HᵀWH`, as an upper triangle.
    pub(crate) fn weighted_gram(&self, factors: &[f64]) -> Matrix<f64> {
        let nodes = self.sums.column_sums().cols();
        let mut total = Matrix::zeros(nodes, nodes);
        for (group, gram) in self.sums.grams().iter().enumerate() {
            let factor = self.group_factor(factors, group);
            for at in (0..nodes).filter(|_| factor != 0.0) {
                add_scaled(&mut total.row_mut(at)[at..], factor, &gram.row(at)[at..]);
            }
        }
        total
    }

    /// `HᵀWT`. A target is the same for all rows of a class, so column sums are enough.
    fn right_side(&self, factors: &[f64]) -> Matrix<f64> {
        let classes = self.weights.len();
        let target = |class: usize, column| factors[class] * target(class, column);
        let targets = Matrix::from_fn(classes, classes, target);
        product(self.sums.column_sums().view().transposed(), targets.view())
    }

    /// Generalised cross-validation, with the leverage averaged within each group of rows.
    ///
    /// Averaged over all rows, as is usual, it would miss that a rare class with a large weight
    /// is fitted row by row.
    fn cross_validated_ridge(
        &self,
        eigen: &SymmetricEigen,
        trace: f64,
        right: &Matrix<f64>,
        factors: &[f64],
    ) -> f64 {
        let (nodes, classes) = (right.rows(), right.cols());
        let ridges = ridge::candidates(trace / nodes as f64, self.epsilon);
        let shrink =
            |direction: usize, at: usize| 1.0 / (eigen.values[direction].max(0.0) + ridges[at]);
        // The output weights under every ridge: a row for each ridge and class.
        let rotated = product(eigen.vectors.view(), right.view());
        let shrunk = Matrix::from_fn(ridges.len() * classes, nodes, |row, direction| {
            rotated[(direction, row % classes)] * shrink(direction, row / classes)
        });
        let outputs = product(shrunk.view(), eigen.vectors.view());

        let mut errors = vec![0.0; ridges.len()];
        for (group, upper) in self.sums.grams().iter().enumerate() {
            let in_group = |class| f64::from(self.sums.grouping().group(class) == group);
            let mask: Vec<f64> = (0..classes).map(in_group).collect();
            let (rows, factor) = (dot(&self.distinct, &mask), self.group_factor(factors, group));
            if rows == 0.0 {
                continue;
            }
            let mut own_gram = upper.clone();
            own_gram.mirror_upper();
            let spreads = match self.sums.grouping() {
                Grouping::Pooled => eigen.values.clone(),
                Grouping::PerClass => quadratic_forms(&eigen.vectors, &own_gram),
            };
            let fitted = quadratic_forms(&outputs, &own_gram);
            let matched = product(outputs.view(), self.right_side(&mask).view());
            for (at, error) in errors.iter_mut().enumerate() {
                let residual = |class: usize| {
                    let row = at * classes + class;
                    dot(&self.weights, &mask) - 2.0 * matched[(row, class)] + fitted[row]
                };
                let freedom: f64 = (0..nodes).map(|k| factor * spreads[k] * shrink(k, at)).sum();
                let squares = (0..classes).map(residual).sum::<f64>();
                // Rounding can leave no residual at all; that must not pass for a perfect fit.
                let squares = squares.max(self.epsilon * dot(&self.weights, &mask));
                *error += factor * squares / (1.0 - freedom / rows).max(0.0).powi(2);
            }
        }
        ridge::best(&ridges, |at| errors[at])
    }
}

/// `v · matrix · v` for each row `v` of `vectors`.
fn quadratic_forms(vectors: &Matrix<f64>, matrix: &Matrix<f64>) -> Vec<f64> {
    let images = product(vectors.view(), matrix.view());
    (0..vectors.rows()).map(|row| dot(vectors.row(row), images.row(row))).collect()
}
