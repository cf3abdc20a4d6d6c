use std::collections::HashSet;

use crate::Problem;
use crate::names::column_key;

/// The columns of one input.
#[derive(Debug)]
pub(crate) struct Columns {
    /// As the file has them, without padding. A name's second use gets `.1`, as in pandas.
    pub names: Vec<String>,
    /// What each name is matched by.
    pub keys: Vec<String>,
    /// Each column's values in the first rows, missing ones left out.
    pub first_values: Vec<Vec<String>>,
    /// The line of the header, or of the first row if there is none.
    pub line: usize,
}

impl Columns {
    pub fn new(header: &[String], line: usize) -> Self {
        let (mut names, mut keys, mut taken) = (Vec::new(), Vec::new(), HashSet::new());
        for (at, written) in header.iter().enumerate() {
            let written =
                if written.is_empty() { format!("Unnamed: {at}") } else { written.clone() };
            let mut name = written.clone();
            let mut uses = 0;
            while !taken.insert(column_key(&name)) {
                // Jumping ahead keeps a header of one name over and over from taking forever.
                uses = if uses < 100 { uses + 1 } else { at.max(uses + 1) };
                name = format!("{written}.{uses}");
            }
            keys.push(column_key(&name));
            names.push(name);
        }
        Self { first_values: vec![Vec::new(); names.len()], names, keys, line }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let wanted = column_key(name);
        self.keys.iter().position(|key| *key == wanted)
    }

    pub fn require(&self, name: &str) -> Result<usize, Problem> {
        let missing =
            || Problem::NoSuchColumn { column: name.to_owned(), columns: self.names.clone() };
        self.find(name).ok_or_else(missing)
    }
}
