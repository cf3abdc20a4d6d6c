//! A finished table, and its Markdown and LaTeX.

use comfy_table::presets::ASCII_MARKDOWN;
use comfy_table::{CellAlignment, Table};
use serde::Serialize;

use super::metric::Unit;

/// A table with its figures filled in.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sheet {
    /// Its heading.
    pub title: String,
    /// The trial that it shows.
    pub trial: String,
    /// The row that the others are tested against.
    pub against: Option<String>,
    /// Its columns, after that of the names.
    pub columns: Vec<Column>,
    /// Its rows.
    pub rows: Vec<Row>,
    /// Where the figures come from, as sentences of plain text.
    pub caption: Vec<String>,
    /// The author's note, in Markdown.
    pub note: String,
}

/// A column of a [`Sheet`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Column {
    /// What the reader sees.
    pub heading: String,
    /// The metric's dotted path.
    pub metric: String,
}

/// A model's figures, or published ones.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Row {
    /// What the reader sees.
    pub name: String,
    /// Whether the figures are published ones, and not measured.
    pub is_claim: bool,
    /// One for each column.
    pub cells: Vec<Cell>,
}

/// One figure. Except in `text`, a rate is a fraction of one.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Cell {
    /// What the reader sees, before the mark.
    pub text: String,
    /// `▲` or `▼`, if it differs from the row that it is tested against by more than chance.
    pub mark: Option<char>,
    /// The mean over the seeds.
    pub mean: Option<f64>,
    /// The standard deviation over the seeds.
    pub deviation: Option<f64>,
    /// Half the width of the mean's 95% interval.
    pub margin: Option<f64>,
    /// The paired test, after Holm's correction.
    pub p_value: Option<f64>,
    /// The figure of each seed in which it is defined.
    pub seeds: Vec<f64>,
}

impl Row {
    /// The figures of one of its cells for seeds 1, 2 and so on. There are none if some seeds lack
    /// the figure, since the rest could then be any.
    pub fn by_seed<'a>(&self, cell: &'a Cell) -> &'a [f64] {
        if cell.seeds.len() == self.seeds() { &cell.seeds } else { &[] }
    }

    fn seeds(&self) -> usize {
        self.cells.iter().map(|cell| cell.seeds.len()).max().unwrap_or(0)
    }
}

impl Sheet {
    /// The same table with a row for each seed below each model.
    pub fn with_seeds(&self) -> Self {
        let mut rows = Vec::new();
        for row in &self.rows {
            let of_seed = |seed: usize| {
                let cell = |(cell, column): (&Cell, &Column)| {
                    let mean = row.by_seed(cell).get(seed).copied();
                    let write = |mean| Unit::of(&column.metric).write(mean, None);
                    Cell { text: mean.map_or("-".to_owned(), write), mean, ..Cell::default() }
                };
                let cells = row.cells.iter().zip(&self.columns).map(cell).collect();
                Row { name: format!("{}, seed {}", row.name, seed + 1), is_claim: false, cells }
            };
            rows.push(row.clone());
            rows.extend((0..row.seeds()).filter(|_| row.seeds() > 1).map(of_seed));
        }
        Self { rows, ..self.clone() }
    }

    /// As Markdown that also reads well in a terminal.
    pub fn markdown(&self) -> String {
        format!("## {}\n\n{}", markdown_text(&self.title), self.markdown_body())
    }

    /// As [`Sheet::markdown`], without the heading.
    pub fn markdown_body(&self) -> String {
        let has_marks = |at: usize| self.rows.iter().any(|row| row.cells[at].mark.is_some());
        let line = |row: &Row| {
            let styled = |text: &str| match markdown_text(text) {
                text if row.is_claim && !text.is_empty() => format!("*{text}*"),
                text => text,
            };
            let cell = |(at, cell): (usize, &Cell)| match has_marks(at) {
                true => format!("{} {}", styled(&cell.text), cell.mark.unwrap_or(' ')),
                false => styled(&cell.text),
            };
            [styled(&row.name)].into_iter().chain(row.cells.iter().enumerate().map(cell)).collect()
        };
        let header = self.headings().map(markdown_text).collect();
        let table = markdown_table(header, self.rows.iter().map(line), CellAlignment::Right);
        let caption =
            self.caption.iter().map(|line| markdown_text(line)).chain([self.note.clone()]);
        format!("{table}\n\n{}\n", caption.collect::<Vec<_>>().join("\n").trim())
    }

    /// As a LaTeX `table`, which needs the package `booktabs`.
    pub fn latex(&self) -> String {
        let line = |cells: Vec<String>| format!("    {} \\\\\n", cells.join(" & "));
        let row = |row: &Row| {
            let marked = |cell: &Cell| cell.text.chars().chain(cell.mark).collect::<String>();
            let styled = |text: String| match latex_text(&text) {
                text if row.is_claim => format!("\\textit{{{text}}}"),
                text => text,
            };
            line(
                [row.name.clone()]
                    .into_iter()
                    .chain(row.cells.iter().map(marked))
                    .map(styled)
                    .collect(),
            )
        };
        let caption = format!("{}. {} {}", self.title, self.caption.join(" "), self.note);
        format!(
            "\\begin{{table}}\n  \\centering\n  \\caption{{{}}}\n  \\begin{{tabular}}{{l{}}}\n    \\toprule\n\
             {}    \\midrule\n{}    \\bottomrule\n  \\end{{tabular}}\n\\end{{table}}\n",
            latex_text(caption.trim()),
            "r".repeat(self.columns.len()),
            line(self.headings().map(latex_text).collect()),
            self.rows.iter().map(row).collect::<String>(),
        )
    }

    pub(super) fn headings(&self) -> impl Iterator<Item = &str> {
        ["Model"].into_iter().chain(self.columns.iter().map(|column| column.heading.as_str()))
    }
}

/// A table whose columns after the first are aligned as `alignment` says.
pub(super) fn markdown_table(
    header: Vec<String>,
    rows: impl Iterator<Item = Vec<String>>,
    alignment: CellAlignment,
) -> String {
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN);
    table.set_header(header).add_rows(rows);
    table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(alignment));
    table.to_string()
}

/// `text` on one line, with nothing in it that Markdown would act on.
pub(super) fn markdown_text(text: &str) -> String {
    let escaped = |(at, c): (usize, char)| match c {
        '<' if text[at + 1..].starts_with(' ') => c.to_string(),
        '\\' | '|' | '<' | '*' | '[' | '`' => format!("\\{c}"),
        c if c.is_control() => " ".to_owned(),
        c => c.to_string(),
    };
    text.char_indices().map(escaped).collect()
}

fn latex_text(text: &str) -> String {
    let escaped = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        // After a line's end, these would be read as its options.
        '[' | '*' => format!("{{{c}}}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '<' | '>' | '|' => format!("${c}$"),
        '±' => "$\\pm$".to_owned(),
        '▲' => "$^\\uparrow$".to_owned(),
        '▼' => "$^\\downarrow$".to_owned(),
        c if c.is_control() => " ".to_owned(),
        c => c.to_string(),
    };
    text.chars().map(escaped).collect()
}
