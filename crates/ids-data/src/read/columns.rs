use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::sample::Sample;
use crate::names::column_key;
use crate::{Problem, Schema};

/// The columns of one input.
#[derive(Clone, Debug, Default)]
pub(crate) struct Columns {
    /// As the file has them, without padding. A name's second use gets `.1`, as in pandas.
    pub names: Vec<String>,
    /// What each name is matched by.
    pub keys: Vec<String>,
    /// The line of the header, or of the first row if there is none.
    pub line: usize,
    /// The columns that the header declares to be categories.
    pub nominal: Vec<usize>,
    /// The columns whose values come from the names of folders.
    pub partitions: Range<usize>,
    /// The names of the lists that a binary format holds besides these columns.
    pub lists: Vec<String>,
    /// Rows name their own fields, and may leave any out.
    pub is_keyed: bool,
    /// It is a sensor's own log, to which each site adds fields of its own.
    pub is_log: bool,
    /// The known data set that it is.
    pub schema: Option<Arc<Schema>>,
    pub sample: Arc<Sample>,
    places: HashMap<String, usize>,
}

impl Columns {
    pub fn new(header: &[String], line: usize) -> Self {
        let mut columns = Self { line, ..Self::default() };
        for (at, written) in header.iter().enumerate() {
            let written =
                if written.is_empty() { format!("Unnamed: {at}") } else { written.clone() };
            let (mut name, mut uses) = (written.clone(), 0);
            while columns.find(&name).is_some() {
                // Jumping ahead keeps a header of one name over and over from taking forever.
                uses = if uses < 10 { uses + 1 } else { at.max(uses + 1) };
                name = format!("{written}.{uses}");
            }
            columns.add(&name);
        }
        columns
    }

    /// The place of column `name`, which is added if it is new.
    pub fn add(&mut self, name: &str) -> usize {
        self.find(name).unwrap_or_else(|| {
            let key = column_key(name);
            self.places.insert(key.clone(), self.names.len());
            self.keys.push(key);
            self.names.push(name.to_owned());
            self.names.len() - 1
        })
    }

    /// Takes these columns for those of `schema`: each then answers to all of its names.
    pub fn adopt(&mut self, schema: &Arc<Schema>) {
        if self.is_keyed {
            let expected = |name: &&String| self.is_log && schema.is_optional(name);
            let optional: Vec<_> = schema.features.iter().filter(expected).collect();
            optional.into_iter().for_each(|name| _ = self.add(name));
        }
        for (alias, name) in &schema.aliases {
            match (self.find(alias), self.find(name)) {
                (Some(at), None) => {
                    self.keys[at] = column_key(name);
                    self.places.insert(column_key(name), at);
                }
                (None, Some(at)) => _ = self.places.insert(column_key(alias), at),
                _ => {}
            }
        }
        self.schema = Some(Arc::clone(schema));
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.places.get(&column_key(name)).copied()
    }

    pub fn require(&self, name: &str) -> Result<usize, Problem> {
        let missing =
            || Problem::NoSuchColumn { column: name.to_owned(), columns: self.names.clone() };
        self.find(name).ok_or_else(missing)
    }

    /// The earlier column whose name this one repeats.
    pub fn namesake(&self, at: usize) -> Option<usize> {
        let (name, uses) = self.names[at].rsplit_once('.')?;
        uses.parse::<usize>().ok().and_then(|_| self.find(name))
    }
}
