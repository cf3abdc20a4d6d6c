//! The axes of a line plot: linear or logarithmic, with ticks at round numbers.

use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};
use plotters::coord::types::RangedCoordf64;

/// What an axis is called, and how it is laid out.
#[derive(Clone, Debug)]
pub(super) struct Axis<'a> {
    pub title: &'a str,
    is_log: bool,
    /// Values that it covers, whatever is drawn.
    covers: &'static [f64],
}

/// An axis that has been fitted to its values.
pub(super) struct Scale {
    is_log: bool,
    /// On a logarithmic axis, in decades.
    span: Range<f64>,
}

impl<'a> Axis<'a> {
    pub fn fitted(title: &'a str, is_log: bool) -> Self {
        Self { title, is_log, covers: &[] }
    }

    pub fn percent(title: &'a str) -> Self {
        Self { title, is_log: false, covers: &[0.0, 100.0] }
    }

    pub fn titled(self, title: Option<&'a str>) -> Self {
        Self { title: title.unwrap_or(self.title), ..self }
    }

    pub fn scale(&self, values: impl Iterator<Item = f64>) -> Scale {
        let values = values.chain(self.covers.iter().copied());
        let Range { start, end } = span(values.map(|x| if self.is_log { x.log10() } else { x }));
        // Lines along an edge should not hide under the frame.
        let padding = 0.02 * (end - start);
        Scale { is_log: self.is_log, span: start - padding..end + padding }
    }
}

impl Ranged for Scale {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    /// Zero lies at the edge of a logarithmic axis.
    fn map(&self, value: &f64, pixels: (i32, i32)) -> i32 {
        let place = if self.is_log { value.log10() } else { *value };
        let share = (place - self.span.start) / (self.span.end - self.span.start);
        pixels.0 + (share.clamp(0.0, 1.0) * f64::from(pixels.1 - pixels.0)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let decades = self.span.end - self.span.start;
        if !self.is_log || decades < 1.0 || hint.max_num_points() == 0 {
            return RangedCoordf64::from(self.range()).key_points(hint);
        }
        let leads: &[f64] = if decades < 2.5 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let powers = self.span.start.floor() as i32..=self.span.end.ceil() as i32;
        let ticks = powers.flat_map(|power| leads.iter().map(move |lead| lead * 10f64.powi(power)));
        ticks.filter(|tick| self.range().contains(tick)).collect()
    }

    fn range(&self) -> Range<f64> {
        let value = |place: f64| if self.is_log { 10f64.powf(place) } else { place };
        value(self.span.start)..value(self.span.end)
    }
}

/// From the lowest of the finite `values` to the highest, and never empty.
pub(super) fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let bounds = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
    match values.filter(|value| value.is_finite()).fold((f64::INFINITY, f64::NEG_INFINITY), bounds)
    {
        (low, high) if low < high => low..high,
        (low, _) if low.is_finite() => {
            low - low.abs().max(1.0) / 10.0..low + low.abs().max(1.0) / 10.0
        }
        _ => 0.0..1.0,
    }
}
