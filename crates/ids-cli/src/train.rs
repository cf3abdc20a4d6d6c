use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use ids_core::{Learner, Seed};
use ids_data::{Classes, Pace, Purpose, USABLE_TIMES};
use ids_detector::{DEFAULT_ALGORITHM, FALSE_ALARM_RATE, Model, Registry, Settings};

use crate::budget::{BudgetFlags, by_the_day};
use crate::data::{DataFlags, Gaps, LabelNames, LabelsFlag, keep_normal};
use crate::inspect::describe_finding;
use crate::lesson::{Lesson, check_output, load_updatable};
use crate::progress::watched_run;
use crate::text::{count, note};

#[derive(clap::Args)]
pub struct Args {
    /// Files or folders, or - for standard input
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// The algorithm; `ids models` lists them
    #[arg(long, value_name = "NAME", default_value = DEFAULT_ALGORITHM)]
    model: String,
    /// A setting of the algorithm, such as hidden=1000
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// A setting of the encoder, such as scaling=min_max
    #[arg(long, value_name = "KEY=VALUE")]
    encode: Vec<String>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    budget: BudgetFlags,
    /// Learn normal traffic alone: take unlabelled rows to be clean, and leave out labelled attacks
    #[arg(long)]
    normal_only: bool,
    /// Train on a shard with this model's encoder, hidden layer and ridge, for `ids merge`
    #[arg(long, value_name = "MODEL")]
    #[arg(conflicts_with_all = ["model", "set", "encode", "seed", "BudgetFlags", "no_sums", "DataFlags"])]
    like: Option<PathBuf>,
    /// Save a smaller model, which cannot be updated or merged
    #[arg(long)]
    no_sums: bool,
    #[command(flatten)]
    labels: LabelsFlag,
    #[command(flatten)]
    flags: DataFlags,
}

pub fn run(args: Args, registry: &Registry) -> Result<()> {
    let Args { ref data, ref labels, ref output, normal_only, .. } = args;
    if let Some(like) = &args.like {
        ensure!(
            !same_file::is_same_file(like, output).unwrap_or(false),
            "{}: a shard has none of this model's rows, so saving it here would lose them; \
             choose another name, or use `ids update`",
            output.display()
        );
        let naming = &LabelNames::default();
        let lesson = Lesson { data, naming, labels, normal_only, output, registry };
        let model = load_updatable(like, registry)?;
        return lesson.teach(model, |model, table, run| model.shard(table, registry, run));
    }
    let trainer_within = |rate: Option<f64>| {
        let mut settings = Settings::parse(&args.set)?;
        rate.into_iter().for_each(|rate| settings.set(FALSE_ALARM_RATE, rate.into()));
        registry.trainer(&args.model, &settings)
    };
    // Wrong settings are refused before a long read.
    let mut trainer = trainer_within(args.budget.as_rate()?)?;
    if normal_only {
        let name = trainer.name();
        ensure!(
            trainer.traits().takes_one_class,
            "{name} needs labelled attacks; with --normal-only, use the {DEFAULT_ALGORITHM} model"
        );
        let has_budget = trainer.budget().is_some() || args.budget.is_by_the_day();
        ensure!(has_budget, "--normal-only needs a --false-alarm-rate");
    }
    let (mut options, encoding) = args.flags.resolve();
    options.normal_only = normal_only;
    let encoding = Settings::parse(&args.encode)?.apply("the encoder", &encoding)?;
    check_output(&args.output)?;

    let mut table = labels.read(data, Purpose::Train(&options))?;
    let classes = Classes::of(&table, encoding.classes, encoding.normal.as_deref())?;
    if normal_only {
        table = keep_normal(table, &classes)?;
    }
    if args.budget.is_by_the_day() {
        trainer = trainer_within(args.budget.rate_at(Pace::of(&table, &classes)?)?)?;
    }
    let train = if args.no_sums { Model::train } else { Model::train_with_sums };
    let model = train(&table, &encoding, &trainer, &watched_run(Seed(args.seed), ""))?;
    model.save(&args.output)?;

    report_left_out(&table.recipe().ignored);
    Gaps::report_on(&table, &model.encoder().encode(&table)?);
    for (name, finding) in model.findings() {
        if let Some(text) = describe_finding(finding) {
            note(format_args!("{name}: {text}"));
        }
    }
    if table.recipe().has_time_column() && trainer.budget().is_some() && !table.has_times() {
        note(format_args!(
            "the latest rows were not the ones held out, which needs {USABLE_TIMES}"
        ));
    }
    by_the_day(&model).into_iter().for_each(|alerts| note(format_args!("expect {alerts}")));
    let classes = match model.provenance().classes() {
        1 => "normal traffic".to_owned(),
        classes => format!("{classes} classes"),
    };
    note(format_args!(
        "trained {} on {} of {} in {classes}; saved {}",
        trainer.name(),
        count(table.len(), "row"),
        count(model.encoder().layout().features(), "feature"),
        args.output.display()
    ));
    Ok(())
}

/// A line for each reason.
fn report_left_out(ignored: &[(String, String)]) {
    let mut columns = BTreeMap::<&str, Vec<String>>::new();
    for (column, reason) in ignored {
        columns.entry(reason).or_default().push(format!("{column:?}"));
    }
    for (reason, columns) in columns {
        note(format_args!("left out {}: {reason}", columns.join(", ")));
    }
}
