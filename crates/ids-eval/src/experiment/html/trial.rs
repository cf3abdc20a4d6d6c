//! What the report shows of every trial, whatever its tables ask for.

use indexmap::IndexSet;
use maud::{Markup, PreEscaped, html};

use super::figure;
use crate::experiment::chart::{Chart, Drawing};
use crate::experiment::{Experiment, ExperimentError, Figures, plot};
use crate::precision_at_prevalence;

/// One row in this many is an attack.
const ATTACK_ODDS: [u32; 4] = [10, 100, 1000, 10_000];
/// A curve whose ends differ by more than this factor gets a logarithmic axis.
const LINEAR_RANGE: f64 = 30.0;

pub(super) struct TrialView<'a> {
    experiment: &'a Experiment,
    figures: &'a Figures,
    trial: &'a str,
    /// Those that have figures.
    models: Vec<String>,
    classes: IndexSet<String>,
    attacks: IndexSet<String>,
}

impl<'a> TrialView<'a> {
    pub fn new(experiment: &'a Experiment, figures: &'a Figures, trial: &'a str) -> Self {
        let has_run = |model: &&String| figures.mean(trial, model, "rows").is_some();
        let models = experiment.models.keys().filter(has_run).cloned().collect();
        let [classes, attacks] = figures.names.get(trial).cloned().unwrap_or_default();
        Self { experiment, figures, trial, models, classes, attacks }
    }

    pub fn render(&self) -> Result<Markup, ExperimentError> {
        Ok(html! { @if !self.models.is_empty() {
            (self.rankings()?) (self.base_rates()) (self.by_attack()) (self.confusions())
            (self.convergence()?)
        } })
    }

    fn mean(&self, model: &str, metric: &str) -> Option<f64> {
        self.figures.mean(self.trial, model, metric)
    }

    fn chart(&self, title: &str, draw: Drawing) -> Chart {
        let (trial, models) = (self.trial.to_owned(), self.models.clone());
        Chart { title: title.to_owned(), trial, models, draw, ..Chart::default() }
    }

    /// Small plots side by side, above a legend of the models that `is_drawn`.
    fn panels(
        &self,
        charts: &[Chart],
        is_drawn: impl Fn(&str) -> bool,
    ) -> Result<Markup, ExperimentError> {
        Ok(html! {
            .panels { @for chart in charts { .panel role="img" aria-label=(chart.title) {
                h4 { (chart.title) }
                (PreEscaped(chart.render_as(true, &self.experiment.models, self.figures)?))
            } } }
            ul.legend { @for (at, model) in self.models.iter().enumerate() {
                @let colour = plot::colour(at);
                @if is_drawn(model) { li {
                    i style=(format!("background:rgb({},{},{})", colour.0, colour.1, colour.2)) {}
                    (model)
                } }
            } }
        })
    }

    fn rankings(&self) -> Result<Markup, ExperimentError> {
        if self.figures.series(self.trial, &self.models[0], "roc").is_empty() {
            return Ok(html! { p { "The curves need both normal rows and attacks to test on." } });
        }
        let charts = [
            self.chart("(a) ROC", Drawing::Roc),
            self.chart("(b) Few false alarms", Drawing::Detection),
            self.chart("(c) Precision and recall", Drawing::PrecisionRecall),
        ];
        let caption = "Each curve is the mean over seeds as the threshold on the attack score moves, \
            and a dot is the model's own verdicts. Panel (b) is (a) on a logarithmic axis. \
            A threshold that is read off these curves has been chosen on test rows.";
        Ok(figure("Detection against false alarms.", caption, self.panels(&charts, |_| true)?))
    }

    fn base_rates(&self) -> Markup {
        let rates = |model: &str| {
            self.mean(model, "binary.detection_rate")
                .zip(self.mean(model, "binary.false_alarm_rate"))
        };
        let precision = |model: &str, odds: u32| {
            let (detection, false_alarms) = rates(model)?;
            precision_at_prevalence(detection, false_alarms, 1.0 / f64::from(odds))
        };
        let table = html! { table.figures {
            thead { tr {
                th { "Model" } th { "In the test rows" }
                @for odds in ATTACK_ODDS { th { "1 attack in " (thousands(odds.into())) } }
                th { "False alarms a million" }
            } }
            tbody { @for model in &self.models { tr {
                th scope="row" { (model) }
                td { (percent(self.mean(model, "binary.precision"), 2)) }
                @for odds in ATTACK_ODDS { td { (percent(precision(model, odds), 2)) } }
                td { (rates(model).map_or("-".to_owned(), |rates| thousands(1e6 * rates.1))) }
            } } }
        } };
        let caption = "The share of alarms that would be real (%), by Bayes' rule from the mean \
            detection and false-alarm rates. The last column is for a million normal rows.";
        figure("Precision when attacks are rare.", caption, table)
    }

    /// A line for each type of attack, and a second if it was tested both seen and unseen.
    fn by_attack(&self) -> Markup {
        let of = |model: &str, attack: &str, name: &str| {
            self.mean(model, &format!("attacks.{attack}.{name}"))
        };
        let mut lines = Vec::new();
        for attack in &self.attacks {
            let has =
                |rate: &&str| self.models.iter().any(|model| of(model, attack, rate).is_some());
            let rates: Vec<&str> =
                ["seen_detection_rate", "unseen_detection_rate"].into_iter().filter(has).collect();
            let rows = of(&self.models[0], attack, "support").unwrap_or(0.0);
            let is_whole = rates.len() < 2;
            let rates = if rates.is_empty() { vec!["detection_rate"] } else { rates };
            lines.extend(rates.into_iter().map(|rate| (rate, attack, rows, is_whole)));
        }
        lines.sort_by(|a, b| a.0.cmp(b.0).then(b.2.total_cmp(&a.2)));
        let has_rows = lines.iter().all(|line| line.3);
        let is_long = lines.len() > 12 && self.models.len() <= 6;
        // The unseen attacks get a column of their own, if that leaves the two about as long.
        let seen = lines.partition_point(|line| !line.0.starts_with("unseen"));
        let is_even = (lines.len() / 3..=2 * lines.len() / 3).contains(&seen);
        let middle = if is_even { seen } else { lines.len().div_ceil(2) };
        let halves =
            if is_long { vec![&lines[..middle], &lines[middle..]] } else { vec![&lines[..]] };
        let tables = html! { .maps { @for half in halves { table.heat {
            thead { tr {
                th { "Attack" } @if has_rows { th { "Rows" } }
                @for model in &self.models { th scope="col" { (model) } }
            } }
            tbody { @for &(rate, attack, rows, _) in half { tr {
                @let is_unseen = rate.starts_with("unseen");
                th.unseen[is_unseen] scope="row" { bdi { (attack) } @if is_unseen { " †" } }
                @if has_rows { td.count { (thousands(rows)) } }
                @for model in &self.models {
                    @let rate = of(model, attack, rate);
                    (heat(rate, html! { (percent(rate, 1)) }))
                }
            } } }
        } } } };
        let mut caption = "The share of its rows that raised an alarm (%).".to_owned();
        if seen < lines.len() {
            caption.push_str(" † marks an attack that the training rows lacked.");
        }
        html! { @if !lines.is_empty() { (figure("Detection of each attack.", &caption, tables)) } }
    }

    fn confusions(&self) -> Markup {
        let maps = html! { .maps { @for model in &self.models { div {
            @let count = |actual: &str, verdict: &str| self.mean(model, &format!("confusion.{actual}.{verdict}"));
            @let rows = |class: &str| self.mean(model, &format!("classes.{class}.support")).unwrap_or(0.0);
            @let classes = || self.classes.iter().filter(|it| count(it, it).is_some());
            @let names_attacks = self.mean(model, "accuracy").is_some();
            @let is_given = |verdict: &str| classes().any(|actual| count(actual, verdict) > Some(0.0));
            @let verdicts: Vec<&String> = classes().filter(|it| names_attacks || is_given(it)).collect();
            h4 { (model) }
            table.heat.confusion.crowded[verdicts.len() > 6] {
                thead { tr { th {} @for verdict in &verdicts { th scope="col" { span { (verdict) } } } } }
                tbody { @for actual in classes().filter(|class| rows(class) > 0.0) { tr {
                    th scope="row" { (actual) }
                    @for verdict in &verdicts {
                        @let count = count(actual, verdict).unwrap_or(0.0);
                        @let share = Some(count / rows(actual));
                        (heat(share, html! { (percent(share, 1)) small { (thousands(count)) } }))
                    }
                } } }
            }
        } } } };
        let caption = "A row is an actual class and a column a verdict. \
            A cell has its share of the row (%) and its mean count.";
        figure("Confusion.", caption, maps)
    }

    fn convergence(&self) -> Result<Markup, ExperimentError> {
        let curves = |model: &str| self.figures.series_under(self.trial, model, "curve.");
        let all: Vec<(&str, &[f64])> = self.models.iter().flat_map(|model| curves(model)).collect();
        let chart = |name: &str| {
            let values = || all.iter().filter(|curve| curve.0 == name).flat_map(|curve| curve.1);
            let lowest = values().copied().fold(f64::MAX, f64::min);
            let log = lowest > 0.0 && values().any(|&value| value > LINEAR_RANGE * lowest);
            let (x, y) = (Some("Step".to_owned()), Some(name.replace('_', " ")));
            Chart { x, y, log, ..self.chart(name, Drawing::Curve(name.to_owned())) }
        };
        let names: IndexSet<&str> = all.iter().map(|curve| curve.0).collect();
        let charts: Vec<Chart> = names.into_iter().map(chart).collect();
        let panels = self.panels(&charts, |model| !curves(model).is_empty())?;
        let caption = "What each fit reported as it went, as a mean over seeds. \
            A step is an iteration, an epoch or a node. A model that is solved at once has no curve.";
        Ok(html! { @if !charts.is_empty() { (figure("Convergence.", caption, panels)) } })
    }
}

/// A cell that is the darker, the higher `share` is.
fn heat(share: Option<f64>, content: Markup) -> Markup {
    let share = share.unwrap_or(0.0).clamp(0.0, 1.0);
    let [red, green, blue] =
        [8.0, 69.0, 148.0].map(|dark: f64| (255.0 + share * (dark - 255.0)) as u8);
    html! { td.dark[share > 0.68] style=(format!("background:rgb({red},{green},{blue})")) { (content) } }
}

fn percent(rate: Option<f64>, decimals: usize) -> String {
    rate.map_or("-".to_owned(), |rate| format!("{:.decimals$}", 100.0 * rate))
}

/// `12,345`
fn thousands(count: f64) -> String {
    match count.round() as u64 {
        small @ ..1000 => small.to_string(),
        large => format!("{},{:03}", thousands((large / 1000) as f64), large % 1000),
    }
}
