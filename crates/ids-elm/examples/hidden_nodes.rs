//! How an ELM's accuracy on new rows grows with its hidden nodes.
//!
//! `cargo run -p ids-elm --example hidden_nodes`

use std::error::Error;
use std::io::{Write, stdout};

use ids_core::conformance::{accuracy, clusters};
use ids_core::{Classifier, Learner, Run, Seed};
use ids_elm::Elm;

fn main() -> Result<(), Box<dyn Error>> {
    let (train, test) = (clusters(20_000, 6, Seed(1)), clusters(5000, 6, Seed(2)));
    for hidden in [4, 16, 64, 256] {
        let model = Elm { hidden, ..Elm::default() }.fit(&train, &Run::new(1))?;
        let share = accuracy(&model.scores(test.rows())?, &test);
        writeln!(stdout(), "{hidden:>3} nodes: {:.1}%", 100.0 * share)?;
    }
    Ok(())
}
