//! Where in one section's records the columns of a recipe are.

use super::Columns;
use super::formats::Section;
use super::number::DecimalMark;
use crate::names::Spelling;
use crate::{NO_LABEL_COLUMN, ON_REQUEST, Problem, Recipe, guards, label};

pub(super) struct Plan {
    /// The section's columns, and those that its rows may yet turn out to have.
    pub columns: Columns,
    pub decimal_mark: DecimalMark,
    /// The column of each numeric feature, if there is one.
    pub numbers: Vec<Option<usize>>,
    /// The categorical features, and then the label.
    pub texts: Vec<Text>,
    /// The coarser label, for rows that have no finer one.
    pub label_fallback: Option<usize>,
    /// Whether a row with no label is normal, and not a fault.
    pub normal_only: bool,
    pub identifiers: Vec<usize>,
    pub time: Option<usize>,
    /// Whether each column is read as anything but a number.
    pub needs_text: Vec<bool>,
}

pub(super) struct Text {
    pub column: Option<usize>,
    /// `None` for the label, which is kept as it is written.
    pub spelling: Option<Spelling>,
    /// It is read as numbers too, until the whole column shows which it is.
    pub is_undecided: bool,
}

impl Plan {
    pub fn new(
        section: &mut Section,
        recipe: &Recipe,
        with_identifiers: bool,
    ) -> Result<Self, Problem> {
        let mut columns = section.columns.clone();
        // A live pipe's first row may lack a key that later rows have.
        let found = recipe.features().filter(|name| columns.find(name).is_some()).count();
        let may_come = section.is_glimpse && 2 * found > recipe.features().count();
        let mut place = |name: &String| match columns.require(name) {
            Err(_) if columns.is_keyed && (may_come || recipe.optional.contains(name)) => {
                Ok(Some(columns.add(name)))
            }
            Err(_) if recipe.optional.contains(name) => Ok(None),
            found => found.map(Some),
        };
        let numbers: Vec<_> = recipe.numbers.iter().map(&mut place).collect::<Result<_, _>>()?;
        let text = |name: &String| {
            let (column, spelling) =
                (place(name)?, Some(Spelling::of(name, recipe.schema.as_ref())));
            Ok(Text { column, spelling, is_undecided: recipe.numbers.contains(name) })
        };
        let mut texts: Vec<_> = recipe.categories.iter().map(text).collect::<Result<_, _>>()?;

        let mut label_fallback = None;
        if let Some(name) = &recipe.label {
            let unwanted = recipe.ignored.iter().filter(|(_, reason)| reason == ON_REQUEST);
            let unwanted: Vec<_> = unwanted.map(|(name, _)| columns.find(name)).collect();
            let is_spare = |at| {
                let mut taken =
                    numbers.iter().chain(&unwanted).chain(texts.iter().map(|text| &text.column));
                taken.all(|&column| column != Some(at))
            };
            // Copies of a data set differ in what they call the label.
            let column = match columns.require(name) {
                Ok(column) => Some(column),
                Err(missing) if recipe.label_is_exact => return Err(missing),
                Err(_) if recipe.normal_only => label::find(&columns, is_spare)?,
                Err(missing) => {
                    Some(label::find(&columns, is_spare)?.ok_or_else(|| match name.as_str() {
                        NO_LABEL_COLUMN => {
                            Problem::NoLabelColumn { columns: columns.names.clone() }
                        }
                        _ => missing,
                    })?)
                }
            };
            label_fallback = column.and_then(|column| label::fallback(&columns, column, is_spare));
            texts.push(Text { column, spelling: None, is_undecided: false });
        }
        let identifies = |&at: &usize| with_identifiers && guards::identifies(&columns, at);
        let identifiers: Vec<_> = (0..columns.names.len()).filter(identifies).collect();
        let time = if with_identifiers { None } else { guards::time_column(&columns) };
        let mut needs_text = vec![false; columns.names.len()];
        let as_text = texts.iter().map(|text| &text.column).chain([&label_fallback, &time]);
        as_text.flatten().chain(&identifiers).for_each(|&at| needs_text[at] = true);
        let decimal_mark = section.decimal_mark;
        section.columns.clone_from(&columns);
        Ok(Self {
            columns,
            decimal_mark,
            numbers,
            texts,
            label_fallback,
            normal_only: recipe.normal_only,
            identifiers,
            time,
            needs_text,
        })
    }

    pub fn identifier_names(&self) -> Vec<String> {
        self.identifiers.iter().map(|&at| self.columns.names[at].clone()).collect()
    }
}
