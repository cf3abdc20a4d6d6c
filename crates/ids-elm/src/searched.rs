//! A weighted ELM whose hidden nodes are searched for (Kaliraj and Subramani 2024).

use ids_core::{
    Classifier, Dataset, FitError, InputError, Learner, RowWeights, Run, Samples, Traits,
    Weighting, ensure_memory, pick_distinct_per_class,
};
use ids_linalg::{Grouping, Matrix};
use ids_metaheur::{Bounds, OptimiserName, Search};
use serde::{Deserialize, Serialize};

use crate::network::target;
use crate::nodes::check_hidden;
use crate::{Activation, ClassSums, Elm, ElmModel, HiddenLayer, Network, Ridge, Solution};

/// An optimiser searches the input weights and biases, and the winner is refitted on all rows.
///
/// It reports the `best_fitness` after each iteration, the `evaluations`, the `stop_reason`,
/// and the `ridge` of the last fit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SearchedElm {
    /// What searches.
    pub optimiser: OptimiserName,
    /// How many hidden nodes there are.
    pub hidden: usize,
    /// How many candidates the optimiser works with.
    pub population: usize,
    /// The budget is `population * iterations` fits.
    pub iterations: usize,
    /// Weights and biases lie between minus and plus this.
    pub range: f64,
    /// What the nodes do.
    pub activation: Activation,
    /// How much each class counts, in the fits and in the fitness.
    pub weighting: Weighting,
    /// The ridge. An automatic one is chosen once for the search, and anew for the last fit.
    pub ridge: Ridge,
    /// Which rows a candidate is judged on.
    pub fitness: Fitness,
    /// How many distinct rows a candidate is fitted on, shared among the classes. Zero means all.
    pub fitting_rows: usize,
    /// How many more it is judged on, under [`Fitness::HeldOut`].
    pub held_out_rows: usize,
}

/// Which rows a candidate is judged on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fitness {
    /// Training rows that it was not fitted on.
    HeldOut,
    /// The rows that it was fitted on, as in the paper.
    Training,
}

impl Default for SearchedElm {
    fn default() -> Self {
        Self {
            optimiser: OptimiserName::Krill,
            hidden: 250,
            population: 50,
            iterations: 300,
            range: 1.0,
            activation: Activation::Sigmoid,
            weighting: Weighting::W2,
            ridge: Ridge::Auto,
            fitness: Fitness::HeldOut,
            fitting_rows: 2000,
            held_out_rows: 1000,
        }
    }
}

impl SearchedElm {
    /// The ELM that the winning nodes go into.
    pub fn elm(&self) -> Elm {
        let Self { hidden, activation, weighting, ridge, .. } = *self;
        Elm { hidden, activation, weighting, ridge, ..Elm::default() }
    }

    /// The best hidden layer that the optimiser finds.
    pub fn search(&self, samples: &dyn Samples, run: &Run) -> Result<HiddenLayer, FitError> {
        check_hidden(self.hidden)?;
        let is_range = self.range > 0.0 && (self.range as f32).is_finite();
        FitError::require(is_range, "range", self.range, "a number above 0")?;
        self.elm().check(samples)?;
        // Each thread sums and solves a candidate of its own.
        let at_once = (self.hidden as f64 * (rayon::current_num_threads() as f64).sqrt()) as usize;
        ClassSums::ensure_room(at_once, samples.classes(), Grouping::Pooled, "lower hidden")?;
        let per_node = samples.layout().one_hot_width() + 1;
        ensure_memory(32.0 * per_node as f64 * self.hidden as f64, "lower hidden")?;

        let judge = Judge::new(self, samples, run)?;
        let bounds = Bounds::cube(judge.dimensions(), -self.range, self.range)
            .map_err(FitError::numerical)?;
        let search = Search::new(bounds, self.population, self.iterations);
        let outcome = search.try_minimise(&self.optimiser, run, |point| judge.error(point))?;
        outcome.report(run);
        judge.layer(&outcome.point)
    }

    /// How many rows the search holds out, and how many it takes in all.
    fn wanted_rows(&self, samples: &dyn Samples) -> (usize, usize) {
        let held_out = if self.fitness == Fitness::HeldOut { self.held_out_rows } else { 0 };
        let fitting = if self.fitting_rows == 0 { samples.len() } else { self.fitting_rows };
        (held_out, fitting.saturating_add(held_out))
    }
}

impl Learner for SearchedElm {
    type Model = ElmModel;

    fn traits(&self) -> Traits {
        Traits::supervised(RowWeights::Exact)
    }

    fn sample(&self, samples: &dyn Samples, run: &Run) -> Result<Dataset, FitError> {
        search_rows(self.wanted_rows(samples).1.max(self.hidden), samples, run)
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<ElmModel, FitError> {
        self.elm().fit_output(self.search(samples, run)?, samples, run)
    }
}

/// The fitness function of a [`SearchedElm`], for use with any optimiser.
///
/// A point lists the nodes one after another, each as its weights and then its bias.
pub struct Judge {
    hidden: usize,
    activation: Activation,
    ridge: Ridge,
    fitting: Dataset,
    judged: Dataset,
}

impl Judge {
    /// Draws the rows, and settles the ridge on a random candidate.
    pub fn new(settings: &SearchedElm, samples: &dyn Samples, run: &Run) -> Result<Self, FitError> {
        let SearchedElm { hidden, activation, ridge, range, .. } = *settings;
        let (fitting, judged) = draw_rows(settings, samples, run)?;
        let mut judge = Self { hidden, activation, ridge, fitting, judged };
        let mut random = run.seed().stream("ridge of the search");
        let point: Vec<f64> =
            (0..judge.dimensions()).map(|_| random.between(-range, range)).collect();
        judge.ridge = Ridge::Fixed(judge.solve(&judge.layer(&point)?)?.ridge);
        Ok(judge)
    }

    /// How many coordinates a point has.
    pub fn dimensions(&self) -> usize {
        self.hidden * (self.fitting.layout().one_hot_width() + 1)
    }

    /// The rows that a candidate is fitted on and those that it is judged on, class weights included.
    pub fn rows(&self) -> (&Dataset, &Dataset) {
        (&self.fitting, &self.judged)
    }

    /// The hidden layer that `point` stands for.
    pub fn layer(&self, point: &[f64]) -> Result<HiddenLayer, FitError> {
        let (expected, found) = (self.dimensions(), point.len());
        if found != expected {
            return Err(InputError::Length { what: "coordinates", expected, found }.into());
        }
        let width = self.fitting.layout().one_hot_width();
        let value = |input: usize, node: usize| point[node * (width + 1) + input] as f32;
        let biases = (0..self.hidden).map(|node| value(width, node)).collect();
        let weights = Matrix::from_fn(width, self.hidden, value);
        HiddenLayer::new(self.fitting.layout().clone(), self.activation, weights, biases)
    }

    /// The weighted root mean square error of the candidate's scores, against targets of ±1.
    ///
    /// A count of wrong verdicts would be flat almost everywhere, and would hang on the few rows
    /// of the rarest class.
    pub fn error(&self, point: &[f64]) -> Result<f64, FitError> {
        let layer = self.layer(point)?;
        let output = self.solve(&layer)?.output;
        let (rows, classes) = (self.judged.rows(), output.cols());
        let mut scores = vec![0.0; rows.len() * classes];
        Network::new(layer, &output).score_block(rows, &mut scores);
        let (labels, weights) = (self.judged.labels(), self.judged.weights());
        let mut squares = 0.0;
        for ((scores, &label), weight) in scores.chunks(classes).zip(labels).zip(weights) {
            let miss = |(&score, class)| f64::from(score) - target(label as usize, class);
            squares += weight * scores.iter().zip(0..).map(|pair| miss(pair).powi(2)).sum::<f64>();
        }
        Ok((squares / weights.iter().sum::<f64>() / classes as f64).sqrt())
    }

    fn solve(&self, layer: &HiddenLayer) -> Result<Solution, FitError> {
        // The search is the stage that is watched, not its thousands of fits.
        let sums = ClassSums::accumulate(layer, &self.fitting, Grouping::Pooled, &Run::new(0))?;
        sums.solve(Weighting::None, self.ridge)
    }
}

/// Up to `count` distinct rows of each class.
fn search_rows(count: usize, samples: &dyn Samples, run: &Run) -> Result<Dataset, FitError> {
    let counts = vec![count; samples.classes()];
    pick_distinct_per_class(samples, &counts, run.seed().child("search rows"))
}

/// The rows to fit on and to judge on. In each, a class weighs what it would in a fit on all rows.
fn draw_rows(
    settings: &SearchedElm,
    samples: &dyn Samples,
    run: &Run,
) -> Result<(Dataset, Dataset), FitError> {
    let (held_out, wanted) = settings.wanted_rows(samples);
    let rows = search_rows(wanted, samples, run)?.dealt(wanted, 1);

    // With all rows for fitting, the usual third of each class is held out until there are enough.
    let share =
        if settings.fitting_rows == 0 { 1.0 / 3.0 } else { held_out as f64 / wanted as f64 };
    let (mut seen, mut held) = (vec![0.0; samples.classes()], 0);
    let (judged, fitted): (Vec<usize>, Vec<usize>) = (0..rows.len()).partition(|&row| {
        let seen = &mut seen[rows.labels()[row] as usize];
        *seen += 1.0;
        let is_held = held < held_out && (*seen * share).floor() > ((*seen - 1.0) * share).floor();
        held += usize::from(is_held);
        is_held
    });

    let totals = samples.class_weights()?;
    let factors = settings.weighting.factors(&totals);
    let weigh = |part: Dataset| {
        let drawn = part.class_weights()?;
        let scale = |class: usize| factors[class] * totals[class] / drawn[class];
        let weights =
            part.labels().iter().zip(part.weights()).map(|(&class, w)| w * scale(class as usize));
        let weights = weights.collect();
        Ok::<_, FitError>(part.with_weights(weights)?)
    };
    // A handful of rows leaves none to hold out.
    let judged = rows.select(if judged.is_empty() { fitted.clone() } else { judged });
    Ok((weigh(rows.select(fitted))?, weigh(judged)?))
}
