//! Where the label of each connection comes from.

use ids_data::{DataError, NORMAL_NAME, Problem};

use crate::Rules;
use crate::logs::Arrivals;
use crate::rules::SKIP;

pub(super) enum Labelling<'a> {
    /// The table has no labels.
    None,
    /// What has no label there is normal.
    FromLog,
    Listed {
        rules: &'a Rules,
        /// The connections that each rule has labelled.
        uses: Vec<usize>,
    },
}

impl<'a> Labelling<'a> {
    pub fn listed(rules: &'a Rules) -> Result<Self, DataError> {
        if let Some(rule) = rules.all().iter().find(|rule| rule.class.is_none()) {
            let file = rules.path().display().to_string();
            return Err(Problem::NoLabel { column: "label".to_owned() }.at(&file, rule.line));
        }
        if rules.all().is_empty() {
            let reason = "it labels nothing; for clean traffic, use --normal-only".to_owned();
            return Err(DataError::Unfit { file: rules.path().display().to_string(), reason });
        }
        Ok(Self::Listed { rules, uses: vec![0; rules.all().len()] })
    }

    /// The label of a connection, or `None` if it is to be left out.
    pub fn of<'b>(&mut self, arrivals: &'b Arrivals, at: usize) -> Option<&'b str>
    where
        'a: 'b,
    {
        match self {
            Self::None => Some(NORMAL_NAME),
            Self::FromLog => Some(arrivals.labels.get(at).map_or(NORMAL_NAME, |label| label)),
            Self::Listed { rules, uses } => {
                let Some(place) = rules.find(&arrivals.connections[at], |_| true) else {
                    return Some(NORMAL_NAME);
                };
                uses[place] += 1;
                let label = rules.all()[place].class.as_deref();
                label.filter(|label| !label.eq_ignore_ascii_case(SKIP))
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
