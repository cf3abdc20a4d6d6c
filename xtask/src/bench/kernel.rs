//! Races for the kernel ELM.

use anyhow::Result;
use ids_core::conformance::agreement;
use ids_core::{Classifier, FitError, Learner, Run};
use ids_elm::Ridge;
use ids_kernel::tuning::{AnalyticSearch, PaperSearch, Point, Search, tune};
use ids_kernel::{KernelElm, Method, TunedKernelElm, Width};
use serde_json::json;

use super::arena::{Arena, fastest, percent};

const WIDTH: f64 = 4.0;
const RIDGE: f64 = 0.01;

/// The Q² of some widths.
type Measure<'a> = dyn Fn(&[f64]) -> Result<f64, FitError> + Sync + 'a;

fn fixed(method: Method) -> KernelElm {
    KernelElm {
        width: Width::Shared(WIDTH),
        ridge: Ridge::Fixed(RIDGE),
        method,
        ..KernelElm::default()
    }
}

pub fn exact(arena: &mut Arena<'_>) -> Result<()> {
    let rows = arena.train.select(0..10_000);
    arena.share("part", &rows)?;
    let (ours, model) = fastest(|| fixed(Method::Exact).fit(&rows, &Run::new(1)))?;
    let peer =
        arena.python.call("kernel.kernel_ridge", json!({ "width": WIDTH, "ridge": RIDGE }))?;
    arena.race("Exact `kelm` on 10,000 rows", ours, "scikit-learn KernelRidge", peer.seconds, 1.5);
    let scores = model.scores(arena.test.rows())?;
    let gaps = scores
        .values()
        .iter()
        .zip(peer.values)
        .map(|(&ours, theirs)| (f64::from(ours) - theirs).abs());
    let widest = format!("{:.1e}", gaps.fold(0.0, f64::max));
    arena.check("Exact `kelm`: the widest gap to KernelRidge's scores on KDDTest+", widest, "1e-6");
    Ok(())
}

pub fn landmarks(arena: &mut Arena<'_>) -> Result<()> {
    let kelm = KernelElm { landmarks: 2000, ..fixed(Method::Landmarks) };
    let (ours, model) = fastest(|| kelm.fit(&arena.train, &Run::new(1)))?;
    let chosen = model.hidden().landmarks();
    arena.python.share("landmarks", chosen.layout().one_hot_width(), &chosen.one_hot())?;
    let peer =
        arena.python.call("kernel.nystroem_ridge", json!({ "width": WIDTH, "ridge": RIDGE }))?;
    let job = format!("`kelm` with {} landmarks on KDDTrain+", chosen.len());
    arena.race(&job, ours, "scikit-learn Nystroem + Ridge", peer.seconds, 2.0);
    let same = agreement(&model.scores(arena.test.rows())?.verdicts(), &peer.verdicts);
    arena.check(
        "Landmark `kelm` verdicts on KDDTest+ equal to that peer's",
        percent(same),
        "99.9%",
    );
    Ok(())
}

/// Our tuner against the paper's, on one sample of KDDTrain+, under each tuner's own measure.
pub fn tuners(arena: &mut Arena<'_>) -> Result<()> {
    for rows in [400, 1000] {
        let (settings, run) =
            (TunedKernelElm { sample: rows, ..TunedKernelElm::default() }, Run::new(1));
        let sample = settings.tuning_sample(&arena.train, &run)?;
        let start = sample.best_shared_width()?;
        let kpls = |widths: &[f64]| sample.kpls_q2(widths, settings.components);
        let kelm = |widths: &[f64]| {
            Ok(sample.residuals(Point { widths: widths.to_vec(), ridge: start.ridge })?.q2)
        };
        for (measure, q2) in [("K-PLS", &kpls as &Measure<'_>), ("kernel ELM", &kelm)] {
            let (theirs, paper) =
                fastest(|| tune(PaperSearch::new(q2, &start.widths)?, settings.iterations, &run))?;
            let goal = paper.q2[paper.q2.len() - 1];
            let (ours, reached) = fastest(|| {
                let mut search = AnalyticSearch::new(&sample, &start)?;
                for _ in 0..settings.iterations {
                    search.step()?;
                    if q2(search.widths())? <= goal {
                        return anyhow::Ok(true);
                    }
                }
                Ok(false)
            })?;
            let job = format!("Reach the paper's tuner's last {measure} Q², {rows} rows");
            if reached {
                arena.race(&job, ours, "the paper's tuner", theirs, 10.0);
            } else {
                arena.check(&job, "not reached".to_owned(), "10x, missed");
            }
        }
    }
    Ok(())
}
