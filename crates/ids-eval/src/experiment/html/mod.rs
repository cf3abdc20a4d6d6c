//! Experiments as one HTML page, with no script and nothing to fetch. `maud` escapes all text.

mod trial;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::trial::TrialView;
use super::{Experiment, ExperimentError, Figures, Provenance, Sheet, verdict};

/// How every report starts, by which an old one can be told from a file that must not be replaced.
pub const REPORT_START: &str = "<!DOCTYPE html><html lang=\"en\" class=\"ids-report\">";

/// The page for some experiments, each with the figures of a fresh [`Experiment::run`].
pub fn html_report(
    title: &str,
    experiments: &[(&Experiment, &Figures)],
) -> Result<String, ExperimentError> {
    let is_alone = experiments.len() == 1;
    let page = html! {
        (DOCTYPE)
        html lang="en" class="ids-report" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy"
                    content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { (title) }
                @if !is_alone {
                    nav { ol { @for (at, (experiment, _)) in experiments.iter().enumerate() {
                        li { a href={ "#experiment-" (at) } { (experiment.title) } }
                    } } }
                }
                @for (at, (experiment, figures)) in experiments.iter().enumerate() {
                    article id={ "experiment-" (at) } {
                        @if experiment.title != title { h2 { (experiment.title) } }
                        (article(experiment, figures, is_alone)?)
                    }
                }
            }
        }
    };
    Ok(page.into_string())
}

fn article(
    experiment: &Experiment,
    figures: &Figures,
    is_alone: bool,
) -> Result<Markup, ExperimentError> {
    let has_one_trial = experiment.trials.len() == 1;
    Ok(html! {
        @if !experiment.about.is_empty() { p { (prose(&without_links(&experiment.about))) } }
        @if let Some(verdicts) = experiment.judged(figures) {
            (figure("The claims.", "", html! { table.words {
                thead { tr { @for heading in verdict::HEADINGS { th { (heading) } } } }
                tbody { @for verdict in verdicts { tr { @for text in verdict { td { (text) } } } } }
            } }))
        }
        @for sheet in experiment.sheets(figures) { (table(&sheet)) }
        @for chart in &experiment.charts {
            figure.chart { (PreEscaped(chart.render(experiment, figures)?)) }
        }
        @for name in experiment.trials.keys() {
            @let view = TrialView::new(experiment, figures, name).render()?;
            @if is_alone && has_one_trial {
                (view)
            } @else {
                details open[is_alone] { summary { "Curves, attacks and confusion: " (name) } (view) }
            }
        }
        details open[is_alone] { summary { "Provenance" } (provenance(&figures.provenance)) }
    })
}

/// `content` above its caption, which starts with `title`.
fn figure(title: &str, caption: &str, content: Markup) -> Markup {
    html! { figure { .wide { (content) } figcaption { b { (title) } " " (prose(caption)) } } }
}

/// An author's text, of whose Markdown only `code` is shown as such.
fn prose(text: &str) -> Markup {
    html! { @for (at, part) in text.split('`').enumerate() {
        @if at % 2 == 1 { code { (part) } } @else { (part) }
    } }
}

/// `markdown` with each link as its text alone, since the page stands by itself.
fn without_links(markdown: &str) -> String {
    let unlinked = || {
        let (before, after) = markdown.split_once("](")?;
        let ((before, text), (_, rest)) = (before.rsplit_once('[')?, after.split_once(')')?);
        Some(format!("{before}{text}{}", without_links(rest)))
    };
    unlinked().unwrap_or_else(|| markdown.to_owned())
}

fn table(sheet: &Sheet) -> Markup {
    let table = html! { table.figures {
        thead { tr { @for heading in sheet.headings() { th scope="col" { (heading.replace(" %", "\u{a0}%")) } } } }
        tbody { @for row in &sheet.rows { tr.claim[row.is_claim] {
            th scope="row" { (row.name) }
            @for cell in &row.cells {
                @let (mean, by) = cell.text.split_once(" ± ").unwrap_or((&cell.text, ""));
                td title=[cell.p_value.map(|p_value| format!("p = {p_value:.2e}"))] {
                    (mean)
                    @if !by.is_empty() { small { " ± " (by) } }
                    @if sheet.against.is_some() { span.mark { (cell.mark.unwrap_or(' ')) } }
                }
            }
        } } }
    } };
    let caption = format!("{} {}", sheet.caption.join(" "), sheet.note);
    figure(&format!("{}.", sheet.title), &caption, table)
}

fn provenance(provenance: &Provenance) -> Markup {
    let seeds: Vec<String> = provenance.seeds.iter().map(u64::to_string).collect();
    html! { dl {
        dt { "Version" } dd { "ids " (provenance.version) }
        @if !provenance.command.is_empty() { dt { "Command" } dd { code { (provenance.command) } } }
        dt { "Seeds" } dd { (seeds.join(", ")) }
        @for source in &provenance.data {
            dt { "Data" }
            dd {
                @for (name, sha256) in &source.files {
                    div { (name) @if let Some(sha256) = sha256 { ", SHA-256 " code { (sha256) } } }
                }
                div { (source.rows) " rows, whose hash as read is " code { (source.content[..16]) } }
                @for (column, reason) in &source.ignored {
                    div { "Left out “" (column) "”: " (reason) }
                }
                @for note in &source.notes { div { (note) } }
            }
        }
        @for (name, settings) in &provenance.settings { dt { (name) } dd { code { (settings) } } }
        @if !provenance.definition.is_empty() {
            dt { "Definition" }
            dd { details {
                summary { "The TOML, which " code { "ids compare FILE.toml" } " runs again" }
                pre { (provenance.definition) }
            } }
        }
    } }
}
