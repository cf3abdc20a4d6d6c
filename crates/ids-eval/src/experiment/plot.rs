//! Bar and line plots as SVG.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

type Drawn<T> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

const WIDTH: u32 = 820;
const FONT: &str = "sans-serif";
const TEXT_SIZE: u32 = 16;
/// About the width of a letter at that size. No font is loaded, so text cannot be measured.
const LETTER_WIDTH: usize = 7;
const BAR_HEIGHT: u32 = 20;
const GRID: RGBColor = RGBColor(228, 228, 228);
/// Okabe and Ito's colours, which colour-blind readers can tell apart, and two greys.
const COLOURS: [(u8, u8, u8); 9] = [
    (0, 114, 178),
    (213, 94, 0),
    (0, 158, 115),
    (204, 121, 167),
    (230, 159, 0),
    (86, 180, 233),
    (60, 60, 60),
    (200, 190, 40),
    (150, 150, 150),
];

/// The words around a plot.
pub(super) struct Frame<'a> {
    pub title: &'a str,
    pub x: &'a str,
    pub y: &'a str,
    /// Whether a line plot's vertical axis is logarithmic.
    pub log: bool,
}

pub(super) struct Bar<'a> {
    pub group: &'a str,
    pub name: &'a str,
    pub colour: usize,
    pub value: f64,
    /// Half the length of its whisker.
    pub error: f64,
}

pub(super) struct Line<'a> {
    pub name: &'a str,
    pub points: Vec<(f64, f64)>,
}

/// Level bars, so that long names stay readable, each with its value beside it.
pub(super) fn bars(frame: &Frame<'_>, bars: &[Bar<'_>]) -> Drawn<String> {
    let groups: Vec<&[Bar<'_>]> = bars.chunk_by(|a, b| a.group == b.group).collect();
    let has_headings = groups.len() > 1;
    let rows = bars.len() + if has_headings { groups.len() } else { 0 };
    let ends = bars.iter().flat_map(|bar| [bar.value - bar.error, bar.value + bar.error]);
    let Range { start, end } = span(ends.chain([0.0]));
    let longest = bars.iter().map(|bar| bar.name.len().max(bar.group.len())).max().unwrap_or(0);

    draw(frame, 110 + BAR_HEIGHT * rows as u32, |area| {
        let mut chart = ChartBuilder::on(area)
            .margin(12)
            .margin_left((20 + LETTER_WIDTH * longest) as u32)
            .x_label_area_size(44)
            .build_cartesian_2d(start..end + 0.1 * (end - start), -(rows.max(1) as f64)..0.0)?;
        (chart
            .configure_mesh()
            .disable_y_mesh()
            .disable_y_axis()
            .max_light_lines(0)
            .bold_line_style(GRID))
        .x_desc(frame.x)
        .x_label_formatter(&|&x| short(x))
        .label_style((FONT, TEXT_SIZE))
        .draw()?;
        let write = |text: &str, at: (f64, f64), side: HPos, weight: FontStyle| {
            let style =
                TextStyle::from((FONT, TEXT_SIZE, weight)).pos(Pos::new(side, VPos::Center));
            let ((x, y), base) = (chart.backend_coord(&at), area.get_base_pixel());
            let gap = if matches!(side, HPos::Right) { -8 } else { 5 };
            area.draw_text(text, &style, (x - base.0 + gap, y - base.1))
        };
        let mut y = -0.5;
        for group in groups {
            if has_headings {
                write(group[0].group, (start, y), HPos::Right, FontStyle::Bold)?;
                y -= 1.0;
            }
            for Bar { name, value, error, colour: at, .. } in group {
                let plot = chart.plotting_area();
                plot.draw(&Rectangle::new(
                    [(0.0, y + 0.38), (*value, y - 0.38)],
                    colour(*at).filled(),
                ))?;
                plot.draw(&PathElement::new([(value - error, y), (value + error, y)], BLACK))?;
                write(name, (start, y), HPos::Right, FontStyle::Normal)?;
                write(
                    &short(*value),
                    ((value + error).max(0.0), y),
                    HPos::Left,
                    FontStyle::Normal,
                )?;
                y -= 1.0;
            }
        }
        Ok(())
    })
}

/// Lines, with their legend beside the plot where it hides nothing.
pub(super) fn lines(frame: &Frame<'_>, lines: &[Line<'_>]) -> Drawn<String> {
    let points = || lines.iter().flat_map(|line| &line.points);
    let lowest_positive =
        points().map(|point| point.1).filter(|&y| y > 0.0).fold(f64::MAX, f64::min);
    let height = |y: f64| if frame.log { y.max(lowest_positive / 2.0).log10() } else { y };
    let Range { start, end } = span(points().map(|point| height(point.1)));
    let longest = lines.iter().map(|line| line.name.len()).max().unwrap_or(0);

    draw(frame, 440, |area| {
        let (plot, legend) =
            area.split_horizontally(WIDTH - (44 + LETTER_WIDTH * longest.min(50)) as u32);
        let padding = 0.04 * (end - start);
        let mut chart = ChartBuilder::on(&plot)
            .margin(12)
            .x_label_area_size(44)
            .y_label_area_size(70)
            .build_cartesian_2d(
                span(points().map(|point| point.0)),
                start - padding..end + padding,
            )?;
        (chart.configure_mesh().max_light_lines(0).bold_line_style(GRID))
            .x_desc(frame.x)
            .y_desc(frame.y)
            .x_label_formatter(&|&x| short(x))
            .y_label_formatter(&|&y| short(if frame.log { 10f64.powf(y) } else { y }))
            .label_style((FONT, TEXT_SIZE))
            .draw()?;
        for (at, line) in lines.iter().enumerate() {
            let (stroke, y) = (colour(at).stroke_width(2), 24 + 22 * at as i32);
            chart.draw_series(LineSeries::new(
                line.points.iter().map(|&(x, y)| (x, height(y))),
                stroke,
            ))?;
            legend.draw(&PathElement::new([(0, y), (20, y)], stroke))?;
            let style = TextStyle::from((FONT, TEXT_SIZE)).pos(Pos::new(HPos::Left, VPos::Center));
            legend.draw_text(line.name, &style, (26, y))?;
        }
        Ok(())
    })
}

fn draw(
    frame: &Frame<'_>,
    height: u32,
    content: impl FnOnce(&DrawingArea<SVGBackend<'_>, Shift>) -> Drawn<()>,
) -> Drawn<String> {
    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
        page.fill(&WHITE)?;
        content(&page.margin(8, 0, 0, 0).titled(frame.title, (FONT, 20))?)?;
        page.present()?;
    }
    Ok(svg)
}

fn colour(at: usize) -> RGBColor {
    let (red, green, blue) = COLOURS[at % COLOURS.len()];
    RGBColor(red, green, blue)
}

/// From the lowest of `values` to the highest, and never empty.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let bounds = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
    match values.filter(|value| value.is_finite()).fold((f64::INFINITY, f64::NEG_INFINITY), bounds)
    {
        (low, high) if low < high => low..high,
        (low, _) if low.is_finite() => low..low + 1.0,
        _ => 0.0..1.0,
    }
}

/// Three significant digits, with no trailing zeros.
fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    if rounded.abs() < 1e-9 { "0".to_owned() } else { rounded.to_string() }
}
