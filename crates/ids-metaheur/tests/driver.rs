//! Errors, progress and cancelling, and optimisers from outside the crate.
#![cfg(test)]

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ids_core::{Finding, FitError, InputError, Progress, Run};
use ids_metaheur::optimisers::fruit_fly::FruitFly;
use ids_metaheur::optimisers::krill::KrillHerd;
use ids_metaheur::{
    Bounds, BoundsError, Optimiser, OptimiserName, Point, Round, Scored, Search, Stop, Swarm,
};

fn line() -> Search {
    Search::new(Bounds::cube(1, 10.0, 20.0).unwrap(), 10, 10)
}

#[test]
fn bad_boxes_name_the_dimension() {
    assert_eq!(Bounds::new([]), Err(BoundsError::Empty));
    assert!(matches!(Bounds::cube(usize::MAX, 0.0, 1.0), Err(BoundsError::TooLarge { .. })));
    let reversed = BoundsError::Reversed { dimension: 1, lower: 2.0, upper: 1.0 };
    assert_eq!(Bounds::new([(0.0, 1.0), (2.0, 1.0)]), Err(reversed));
    for range in [(f64::NAN, 1.0), (0.0, f64::INFINITY), (f64::MIN, f64::MAX)] {
        let result = Bounds::new([(0.0, 1.0), range]);
        assert!(matches!(result, Err(BoundsError::NotFinite { dimension: 1, .. })));
    }
}

#[test]
fn bad_settings_are_refused_before_any_evaluation() {
    let refusal = |search: Search, optimiser: &dyn Optimiser| match search.minimise(
        optimiser,
        &Run::new(0),
        |_| panic!("scored a point"),
    ) {
        Err(FitError::Setting { name, .. }) => name,
        Err(FitError::Memory { .. }) => "memory",
        Err(FitError::Input(InputError::Length { .. })) => "length",
        other => panic!("{other:?}"),
    };
    for (expected, search) in [
        ("population", Search { population: 0, ..line() }),
        ("memory", Search { population: usize::MAX, ..line() }),
        ("iterations", Search { iterations: 0, ..line() }),
        ("target", Search { target: f64::NAN, ..line() }),
        ("patience", Search { patience: Some(0), ..line() }),
        ("starts", Search { starts: vec![vec![15.0]; 11], ..line() }),
        ("starts", Search { starts: vec![vec![9.0]], ..line() }),
        ("starts", Search { starts: vec![vec![f64::NAN]], ..line() }),
        ("length", Search { starts: vec![vec![15.0; 2]], ..line() }),
    ] {
        assert_eq!(refusal(search, &OptimiserName::Krill), expected);
    }
    let krill = KrillHerd { mutation: f64::NAN, ..KrillHerd::default() };
    assert_eq!(refusal(line(), &krill), "mutation");
    assert_eq!(refusal(line(), &FruitFly { radius: -1.0, ..FruitFly::default() }), "radius");
}

#[test]
fn the_earliest_points_error_is_returned() {
    let search = Search { starts: (10..20).map(|x| vec![f64::from(x)]).collect(), ..line() };
    let objective = |x: &[f64]| {
        // Let the later points fail first.
        std::thread::sleep(std::time::Duration::from_millis(if x[0] < 14.0 { 5 } else { 0 }));
        if x[0] < 13.0 { Ok(0.0) } else { Err(FitError::numerical(x[0])) }
    };
    let result = search.try_minimise(&OptimiserName::Krill, &Run::new(0), objective);
    assert!(matches!(result, Err(FitError::Numerical(at)) if at == "13"));
}

#[derive(Default)]
struct Watcher {
    cancel_at: u64,
    announced: AtomicU64,
    done: AtomicU64,
    ended: AtomicU64,
}

impl Progress for Watcher {
    fn begin(&self, _stage: &str, steps: u64) {
        self.announced.fetch_add(steps, Relaxed);
    }

    fn advance(&self, steps: u64) -> ControlFlow<()> {
        let done = self.done.fetch_add(steps, Relaxed) + steps;
        if done < self.cancel_at { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    fn end(&self) {
        self.ended.fetch_add(1, Relaxed);
    }
}

#[test]
fn progress_counts_evaluations_and_can_cancel() {
    let watch = |cancel_at| {
        let watcher = Arc::new(Watcher { cancel_at, ..Watcher::default() });
        let run = Run::new(0).watched_by(watcher.clone());
        let result = line().minimise(&OptimiserName::Random, &run, |x| x[0]);
        assert_eq!((watcher.announced.load(Relaxed), watcher.ended.load(Relaxed)), (100, 1));
        (result, watcher.done.load(Relaxed))
    };
    assert!(matches!(watch(u64::MAX), (Ok(_), 100)));
    assert!(matches!(watch(25), (Err(FitError::Cancelled), 25..=30)));
}

/// Proposes its points once.
#[derive(Clone)]
struct Once(Vec<Point>);

impl Optimiser for Once {
    fn start(&self, _first: Vec<Scored>) -> Box<dyn Swarm> {
        Box::new(self.clone())
    }
}

impl Swarm for Once {
    fn propose(&mut self, _round: &Round<'_>) -> Vec<Point> {
        self.0.clone()
    }

    fn receive(&mut self, scored: Vec<Scored>) {
        assert!(scored.iter().map(|each| &each.point).eq(&self.0));
        self.0.clear();
    }
}

#[test]
fn an_outside_optimiser_is_held_to_the_box_and_the_budget() {
    let run = Run::new(0);
    let search =
        |points| line().minimise(&Once(points), &run, |x| (x[0] - 12.5).abs() - x[0] / 99.0);

    let outcome = search(vec![[0.25].into(), [7.0].into(), [-7.0].into()]).unwrap();
    assert_eq!((&outcome.point[..], outcome.stop), (&[12.5][..], Stop::Exhausted));
    outcome.report(&run);
    assert_eq!(run.finding("evaluations"), Some(Finding::Number(13.0)));
    assert_eq!(run.finding("best_fitness"), Some(Finding::Curve(outcome.history)));

    let inside = |x: &[f64]| if line().bounds.contains(x) { 0.0 } else { panic!("scored {x:?}") };
    let wild = [f64::NAN, f64::INFINITY, -7.0].repeat(500).into_iter().map(|x| [x].into());
    assert_eq!(line().minimise(&Once(wild.collect()), &run, inside).unwrap().evaluations, 100);

    assert!(matches!(search(vec![[0.5, 0.5].into()]), Err(FitError::Input(_))));
}
