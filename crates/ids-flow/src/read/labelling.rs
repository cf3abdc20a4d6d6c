//! Where the label of each connection comes from.

use ids_data::{DataError, NORMAL_NAME, Problem, is_normal};

use crate::Rules;
use crate::logs::Arrivals;
use crate::rules::SKIP;

pub(super) enum Labelling<'a> {
    /// The table has no labels.
    None,
    FromLog,
    AllNormal,
    Listed {
        rules: &'a Rules,
        /// The connections that each rule has labelled.
        uses: Vec<usize>,
        /// Connections that are labelled as attacks are left out.
        is_normal_only: bool,
    },
}

impl<'a> Labelling<'a> {
    pub fn listed(rules: &'a Rules, is_normal_only: bool) -> Result<Self, DataError> {
        if let Some(rule) = rules.all().iter().find(|rule| rule.class.is_none()) {
            let file = rules.path().display().to_string();
            return Err(Problem::NoLabel { column: "label".to_owned() }.at(&file, rule.line));
        }
        Ok(Self::Listed { rules, uses: vec![0; rules.all().len()], is_normal_only })
    }

    /// The label of a connection, or `None` if it is to be left out.
    pub fn of<'b>(&mut self, arrivals: &'b Arrivals, at: usize) -> Option<&'b str>
    where
        'a: 'b,
    {
        match self {
            Self::None | Self::AllNormal => Some(NORMAL_NAME),
            Self::FromLog => arrivals.labels.get(at).map(|label| &**label),
            Self::Listed { rules, uses, is_normal_only } => {
                let Some(place) = rules.find(&arrivals.connections[at], |_| true) else {
                    return Some(NORMAL_NAME);
                };
                uses[place] += 1;
                let label = rules.all()[place].class.as_deref();
                label
                    .filter(|label| !label.eq_ignore_ascii_case(SKIP))
                    .filter(|label| !*is_normal_only || is_normal(label))
            }
        }
    }

    /// A line that matches nothing most likely has a wrong address or zone.
    pub fn note(&self) -> Option<String> {
        let Self::Listed { rules, uses, .. } = self else { return None };
        let unused = rules.all().iter().zip(uses).filter(|&(rule, &n)| n == 0 && rule.line > 0);
        let lines: Vec<usize> = unused.map(|(rule, _)| rule.line).collect();
        Some(format!(
            "{}: lines that label no connection: {}, of which the first is line {}",
            rules.path().display(),
            lines.len(),
            lines.first()?
        ))
    }
}
