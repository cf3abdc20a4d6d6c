use ids_core::{Classifier, Features, Layout, Rows, Scale};
use ids_linalg::Matrix;
use serde::{Deserialize, Serialize};

use super::kernel::{Kernel, weighted_sum};
use super::pair::{Machine, Problem};
use crate::Network;
use crate::points::{Blocks, points};

/// Every pair of classes, the lower first, in the order of the machines.
pub(super) fn class_pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..classes).flat_map(move |first| (first + 1..classes).map(move |second| (first, second)))
}

/// A fitted [`Svm`](crate::Svm): a machine for each pair of classes.
///
/// With two classes, the scores are half the margin, with opposite signs. With more, a class
/// scores a point for each pair that it wins, and up to a third of a point either way for the
/// sum of its margins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SvmModel {
    classes: usize,
    margins: Margins,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Margins {
    /// An output for each pair.
    Linear(Network),
    Gaussian(Expansion),
}

/// The machines' support vectors, each held once, class after class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Expansion {
    gamma: f32,
    support: Features,
    /// Where each class starts among the support vectors, and where the last one ends.
    starts: Vec<usize>,
    /// In row `class`, each vector's coefficient in the machine that parts it from that class.
    coefficients: Matrix<f64>,
    biases: Vec<f64>,
}

impl SvmModel {
    /// `members` lists the rows of each class.
    pub(super) fn new(problem: &Problem<'_>, members: &[Vec<usize>], machines: &[Machine]) -> Self {
        let margins = match problem.kernel {
            Kernel::Linear => Margins::Linear(planes(problem, machines)),
            Kernel::Gaussian { gamma } => {
                Margins::Gaussian(Expansion::new(gamma, problem.rows, members, machines))
            }
        };
        Self { classes: members.len(), margins }
    }

    /// The margin of each machine, row after row.
    fn margins(&self, rows: Rows<'_>) -> Vec<f32> {
        match &self.margins {
            Margins::Gaussian(expansion) => expansion.margins(rows),
            Margins::Linear(planes) => {
                let mut margins = vec![0.0; rows.len() * planes.classes()];
                planes.score_block(rows, &mut margins);
                margins
            }
        }
    }

    fn pairs(&self) -> usize {
        self.classes.saturating_mul(self.classes - 1) / 2
    }
}

fn planes(problem: &Problem<'_>, machines: &[Machine]) -> Network {
    let plane = |machine: &Machine| [problem.normal(&machine.support), vec![machine.bias]].concat();
    let planes: Vec<Vec<f64>> = machines.iter().map(plane).collect();
    let weights =
        Matrix::from_fn(planes[0].len(), planes.len(), |at, pair| planes[pair][at] as f32);
    Network::linear(problem.rows.layout(), weights)
}

impl Expansion {
    fn new(gamma: f32, rows: Rows<'_>, members: &[Vec<usize>], machines: &[Machine]) -> Self {
        let mut is_support = vec![false; rows.len()];
        machines.iter().flat_map(|m| &m.support).for_each(|&(row, _)| is_support[row] = true);
        let (mut support, mut starts) = (Vec::new(), vec![0]);
        for members in members {
            support.extend(members.iter().filter(|&&row| is_support[row]));
            starts.push(support.len());
        }
        let mut places = vec![0; rows.len()];
        support.iter().enumerate().for_each(|(place, &row): (_, &usize)| places[row] = place);

        let mut coefficients = Matrix::zeros(members.len(), support.len());
        for ((first, second), machine) in class_pairs(members.len()).zip(machines) {
            for &(row, coefficient) in &machine.support {
                let rival = if coefficient > 0.0 { second } else { first };
                coefficients[(rival, places[row])] = coefficient;
            }
        }
        let biases = machines.iter().map(|machine| machine.bias).collect();
        Self { gamma, support: rows.select(support), starts, coefficients, biases }
    }

    fn margins(&self, rows: Rows<'_>) -> Vec<f32> {
        let width = rows.layout().features();
        let support = Blocks::new(rows.layout(), points(self.support.rows()).chunks_exact(width));
        let mut kernels = vec![0.0; support.len()];
        let mut margins = Vec::with_capacity(rows.len() * self.biases.len());
        for point in points(rows).chunks_exact(width) {
            Kernel::Gaussian { gamma: self.gamma }.row(point, &support, &mut kernels);
            let pull = |class: usize, rival: usize| {
                let own = self.starts[class]..self.starts[class + 1];
                weighted_sum(&self.coefficients.row(rival)[own.clone()], &kernels[own])
            };
            let machines = class_pairs(self.coefficients.rows()).zip(&self.biases);
            margins.extend(machines.map(|((a, b), bias)| (pull(a, b) + pull(b, a) + bias) as f32));
        }
        margins
    }
}

impl Classifier for SvmModel {
    fn layout(&self) -> &Layout {
        match &self.margins {
            Margins::Linear(planes) => planes.layout(),
            Margins::Gaussian(expansion) => expansion.support.rows().layout(),
        }
    }

    fn classes(&self) -> usize {
        self.classes
    }

    fn scale(&self) -> Scale {
        Scale::Logit
    }

    fn is_consistent(&self) -> bool {
        self.classes >= 2
            && match &self.margins {
                Margins::Linear(planes) => {
                    planes.is_consistent() && planes.classes() == self.pairs()
                }
                Margins::Gaussian(Expansion { support, starts, coefficients, biases, .. }) => {
                    let vectors = support.rows().len();
                    (coefficients.rows(), coefficients.cols()) == (self.classes, vectors)
                        && (biases.len() == self.pairs() && starts.len() == self.classes + 1)
                        && (starts.is_sorted() && starts.last() == Some(&vectors))
                }
            }
    }

    fn score_block(&self, rows: Rows<'_>, scores: &mut [f32]) {
        let margins = self.margins(rows);
        let mut sums = vec![0.0f32; self.classes];
        for (margins, scores) in margins.chunks(self.pairs()).zip(scores.chunks_mut(self.classes)) {
            if let [margin] = margins {
                scores.copy_from_slice(&[0.5 * margin, -0.5 * margin]);
                continue;
            }
            scores.fill(0.0);
            sums.fill(0.0);
            for ((first, second), &margin) in class_pairs(self.classes).zip(margins) {
                scores[if margin >= 0.0 { first } else { second }] += 1.0;
                sums[first] += margin;
                sums[second] -= margin;
            }
            for (score, sum) in scores.iter_mut().zip(&sums) {
                *score += sum / (3.0 * (sum.abs() + 1.0));
            }
        }
    }
}
