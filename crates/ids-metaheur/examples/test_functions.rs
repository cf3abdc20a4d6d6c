//! Prints the table of `docs/optimisers.md`: every optimiser on every shifted test function.

use std::error::Error;
use std::io::{Write, stdout};

use ids_core::Run;
use ids_metaheur::{OptimiserName, Search, TestFunction};

/// Dimensions, population, iterations and seeds.
const SIZES: [(usize, usize, usize, u64); 4] =
    [(2, 10, 5, 51), (5, 10, 50, 51), (30, 50, 300, 11), (4750, 50, 300, 3)];

fn main() -> Result<(), Box<dyn Error>> {
    let mut out = stdout().lock();
    let names: String = OptimiserName::ALL.iter().map(|name| format!(" `{name}` |")).collect();
    writeln!(out, "| function | dimensions | budget | seeds | centre of the box |{names}")?;
    writeln!(out, "|---|{}", "--:|".repeat(4 + OptimiserName::ALL.len()))?;
    for (dimensions, population, iterations, seeds) in SIZES {
        for function in TestFunction::ALL {
            let search = Search::new(function.bounds(dimensions)?, population, iterations);
            let mut columns = vec![Vec::new(); 1 + OptimiserName::ALL.len()];
            for run in (0..seeds).map(Run::new) {
                let objective = function.shifted(dimensions, run.seed());
                columns[0].push(objective(&vec![0.0; dimensions]));
                for (column, optimiser) in columns[1..].iter_mut().zip(OptimiserName::ALL) {
                    column.push(search.minimise(optimiser, &run, &objective)?.fitness);
                }
            }
            let medians: String = columns.into_iter().map(median_cell).collect();
            let budget = format!("{population} × {iterations}");
            writeln!(out, "| {function:?} | {dimensions} | {budget} | {seeds} |{medians}")?;
        }
    }
    Ok(())
}

fn median_cell(mut values: Vec<f64>) -> String {
    values.sort_by(f64::total_cmp);
    match values[values.len() / 2] {
        median @ 100.0.. => format!(" {median:.0} |"),
        median @ 0.1.. => format!(" {median:.2} |"),
        median => format!(" {median:.1e} |"),
    }
}
