//! Bar and line plots as SVG.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::{Axis, span};

type Drawn<T> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

const WIDTH: u32 = 820;
const PANEL: (u32, u32) = (440, 400);
const FONT: &str = "sans-serif";
const TEXT_SIZE: u32 = 16;
/// About the width of a letter at that size. No font is loaded, so text cannot be measured.
const LETTER_WIDTH: usize = 7;
const BAR_HEIGHT: u32 = 20;
const GRID: RGBColor = RGBColor(228, 228, 228);
/// Okabe and Ito's colours, which colour-blind readers can tell apart, and some more.
const COLOURS: [(u8, u8, u8); 12] = [
    (0, 114, 178),
    (213, 94, 0),
    (0, 158, 115),
    (204, 121, 167),
    (230, 159, 0),
    (86, 180, 233),
    (60, 60, 60),
    (200, 190, 40),
    (150, 150, 150),
    (136, 34, 85),
    (51, 34, 136),
    (140, 90, 40),
];

/// The words around a plot.
pub(super) struct Frame<'a> {
    pub title: &'a str,
    pub x: Axis<'a>,
    pub y: Axis<'a>,
    /// Whether it is one of several small plots, whose page gives the title and the legend.
    pub is_panel: bool,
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
    /// The places to mark.
    pub dots: Vec<(f64, f64)>,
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
        .x_desc(frame.x.title)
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
    let points = || lines.iter().flat_map(|line| line.points.iter().chain(&line.dots));
    let (x, y) = (frame.x.scale(points().map(|at| at.0)), frame.y.scale(points().map(|at| at.1)));
    let longest = lines.iter().map(|line| line.name.len()).max().unwrap_or(0);
    let legend_width = if frame.is_panel { 0 } else { 44 + LETTER_WIDTH * longest.min(50) };

    draw(frame, 440, |area| {
        let (plot, legend) = area.split_horizontally(area.dim_in_pixel().0 - legend_width as u32);
        let mut chart = ChartBuilder::on(&plot)
            .margin(12)
            .x_label_area_size(44)
            .y_label_area_size(62)
            .build_cartesian_2d(x, y)?;
        (chart.configure_mesh().max_light_lines(0).bold_line_style(GRID))
            .x_labels(8)
            .y_labels(8)
            .x_desc(frame.x.title)
            .y_desc(frame.y.title)
            .x_label_formatter(&|&x| short(x))
            .y_label_formatter(&|&y| short(y))
            .label_style((FONT, TEXT_SIZE))
            .draw()?;
        for (at, line) in lines.iter().enumerate() {
            let (stroke, y) = (colour(at).stroke_width(2), 24 + 22 * at as i32);
            chart.draw_series(LineSeries::new(line.points.iter().copied(), stroke))?;
            if !frame.is_panel {
                legend.draw(&PathElement::new([(0, y), (20, y)], stroke))?;
                let style = TextStyle::from((FONT, TEXT_SIZE));
                legend.draw_text(
                    line.name,
                    &style.pos(Pos::new(HPos::Left, VPos::Center)),
                    (26, y),
                )?;
            }
        }
        for (at, line) in lines.iter().enumerate() {
            let rings = |&dot| {
                [Circle::new(dot, 6, WHITE.filled()), Circle::new(dot, 5, colour(at).filled())]
            };
            chart.draw_series(line.dots.iter().flat_map(rings))?;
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
        let size = if frame.is_panel { PANEL } else { (WIDTH, height) };
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        match frame.is_panel {
            true => content(&page)?,
            false => content(&page.margin(8, 0, 0, 0).titled(frame.title, (FONT, 20))?)?,
        }
        page.present()?;
    }
    Ok(svg)
}

pub(super) fn colour(at: usize) -> RGBColor {
    let (red, green, blue) = COLOURS[at % COLOURS.len()];
    RGBColor(red, green, blue)
}

/// Four significant digits, with no trailing zeros.
fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    if rounded.abs() < 1e-9 { "0".to_owned() } else { rounded.to_string() }
}
