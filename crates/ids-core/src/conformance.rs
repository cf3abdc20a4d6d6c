//! The tests that every [`Learner`] must pass.

use crate::{
    Classifier, Dataset, Features, FitError, InputError, Layout, Learner, RowWeights, Run, Samples,
    Scores, Seed, UNKNOWN_CATEGORY,
};

/// How far a score may move with the batch size, or between weights and copies. It is relative
/// to the score, or absolute for a score below one.
pub const TOLERANCE: f32 = 1e-3;

/// The way in which a learner broke the contract.
pub type Violation = Box<dyn std::error::Error + Send + Sync>;

type Outcome = Result<(), Violation>;

/// Runs the whole suite on `learner`, on a few thousand made-up rows.
pub fn check<L: Learner>(learner: &L) -> Outcome {
    let (train, test) = (clusters(2400, 3, Seed(1)), clusters(600, 3, Seed(2)));
    let model = learner.fit(&train, &Run::new(7))?;
    ensure(model.is_consistent() && model.classes() == 3, "the model does not fit its samples")?;
    let scores = model.scores(test.rows())?;
    ensure(accuracy(&scores, &test) > 0.9, "it does not learn well-parted clusters")?;

    threads_do_not_matter(learner, &train, &test, &scores)?;
    batches_do_not_matter(&model, &test, &scores)?;
    odd_rows_are_scored_or_refused(&model)?;
    small_and_odd_samples_are_fitted_or_refused(learner, &train)?;
    weights_are_as_declared(learner, &test)
}

/// Rows in one cluster per class, with four numbers and two categories. Lower classes are larger.
#[allow(clippy::expect_used, reason = "the rows are valid by construction")]
pub fn clusters(rows: usize, classes: usize, seed: Seed) -> Dataset {
    let mut random = seed.stream("clusters");
    let (mut numbers, mut codes, mut labels) = (Vec::new(), Vec::new(), Vec::new());
    for row in 0..rows {
        let class =
            if row < classes { row } else { random.below(classes).min(random.below(classes)) };
        let angle = std::f64::consts::TAU * class as f64 / classes as f64;
        let centre = [1.5 * angle.cos(), 1.5 * angle.sin(), 0.0, 0.0];
        numbers.extend(centre.map(|x| (x + 0.5 * random.normal()) as f32));
        let hint = if random.unit() < 0.6 { class % 3 } else { random.below(3) };
        codes.extend([hint as u32, random.below(5) as u32]);
        labels.push(class as u32);
    }
    Features::new(Layout::new(4, vec![3, 5]), numbers, codes)
        .and_then(|features| Dataset::new(features, labels, classes))
        .expect("made-up rows are valid")
}

/// The share of `samples` whose verdict is their label.
pub fn accuracy(scores: &Scores, samples: &Dataset) -> f64 {
    agreement(&scores.verdicts(), samples.labels())
}

/// The share of places in which two lists of classes agree.
pub fn agreement(left: &[u32], right: &[u32]) -> f64 {
    left.iter().zip(right).filter(|(left, right)| left == right).count() as f64 / left.len() as f64
}

/// Runs `work` on a pool of `threads` threads.
pub fn with_threads<R: Send>(
    threads: usize,
    work: impl FnOnce() -> R + Send,
) -> Result<R, Violation> {
    Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(work))
}

fn ensure(holds: bool, otherwise: &str) -> Outcome {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

fn close(left: &[f32], right: &[f32]) -> bool {
    left.iter().zip(right).all(|(a, b)| (a - b).abs() <= TOLERANCE * a.abs().max(1.0))
}

fn fit_and_score(learner: &impl Learner, on: &Dataset, test: &Dataset) -> Result<Scores, FitError> {
    Ok(learner.fit(on, &Run::new(7))?.scores(test.rows())?)
}

fn threads_do_not_matter(
    learner: &impl Learner,
    train: &Dataset,
    test: &Dataset,
    expected: &Scores,
) -> Outcome {
    for threads in [1, 3] {
        let scores = with_threads(threads, || fit_and_score(learner, train, test))??;
        ensure(scores == *expected, "one seed gives another model at another thread count")?;
    }
    Ok(())
}

fn batches_do_not_matter(model: &impl Classifier, test: &Dataset, whole: &Scores) -> Outcome {
    for batch in [0..0, 0..1, 5..12, 100..400] {
        let part = model.scores(test.rows().slice(batch.clone()))?;
        let same = batch.clone().enumerate().all(|(at, row)| close(whole.row(row), part.row(at)));
        ensure(part.len() == batch.len() && same, "scores depend on the batch size")?;
    }
    Ok(())
}

fn odd_rows_are_scored_or_refused(model: &impl Classifier) -> Outcome {
    let row = |number, code| Features::new(model.layout().clone(), vec![number; 4], vec![code; 2]);
    let narrow = model.scores(Features::numeric(3, vec![0.0; 3])?.rows());
    ensure(matches!(narrow, Err(InputError::Layout { .. })), "a wrong width is not refused")?;
    for value in [f32::NAN, f32::INFINITY] {
        let scores = row(value, 0).and_then(|row| model.scores(row.rows()));
        ensure(matches!(scores, Err(InputError::NotFinite { .. })), "NaN or infinity is scored")?;
    }
    let huge = model.scores(row(f32::MAX, 0)?.rows());
    ensure(matches!(huge, Ok(_) | Err(InputError::Overflow { .. })), "a huge value misleads")?;
    let unseen = model.scores(row(0.0, UNKNOWN_CATEGORY)?.rows())?;
    let total: f64 = unseen.probabilities(0).iter().sum();
    ensure((total - 1.0).abs() < 1e-6, "an unseen category gives no probabilities")
}

fn small_and_odd_samples_are_fitted_or_refused(learner: &impl Learner, train: &Dataset) -> Outcome {
    let fit = |samples: &Dataset| fit_and_score(learner, samples, samples);
    ensure(matches!(fit(&train.select([])), Err(FitError::Empty)), "no rows are not refused")?;

    let normal = train.select(0..200).with_labels(vec![0; 200], 1)?;
    let as_declared = match fit(&normal) {
        Ok(_) => learner.traits().takes_one_class,
        Err(error) => !learner.traits().takes_one_class && matches!(error, FitError::OneClass),
    };
    ensure(as_declared, "one class is not treated as its traits declare")?;

    let one_row_a_class = train.select(0..3);
    let constant = Dataset::new(Features::numeric(1, vec![1.0; 4])?, vec![0, 1, 0, 1], 2)?;
    let codes = Features::new(Layout::new(0, vec![2]), Vec::new(), [0, 1].repeat(20))?;
    for samples in [one_row_a_class, constant, Dataset::new(codes, [0, 1].repeat(20), 2)?] {
        match fit(&samples) {
            Ok(_) | Err(FitError::TooFewNormalRows { .. }) => {}
            Err(error) => return Err(format!("a tiny set of samples fails: {error}").into()),
        }
    }

    let huge = Features::numeric(1, [f32::MAX, f32::MIN, 0.0, 1.0].repeat(100))?;
    let huge = fit(&Dataset::new(huge, [0, 1].repeat(200), 2)?);
    let handled = matches!(huge, Ok(_) | Err(FitError::Numerical(_) | FitError::Input(_)));
    ensure(handled, "huge values give a misleading error")
}

fn weights_are_as_declared(learner: &impl Learner, test: &Dataset) -> Outcome {
    let samples = clusters(600, 3, Seed(3));
    let counts: Vec<usize> = (0..samples.len()).map(|row| (row + 1) % 4).collect();
    let copies = samples.select(counts.iter().enumerate().flat_map(|(row, &n)| vec![row; n]));
    let weighted = samples.with_weights(counts.iter().map(|&n| n as f64).collect())?;
    let of_copies = fit_and_score(learner, &copies, test)?;
    let of_weights = fit_and_score(learner, &weighted, test)?;
    let holds = match learner.traits().row_weights {
        RowWeights::Exact => close(of_copies.values(), of_weights.values()),
        RowWeights::Statistical => agreement(&of_copies.verdicts(), &of_weights.verdicts()) > 0.9,
    };
    ensure(holds, "weights and copies differ by more than its traits declare")
}
