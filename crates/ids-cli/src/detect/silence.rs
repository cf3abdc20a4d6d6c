//! The ignore file: known noise, which is counted and not written.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use ids_flow::{Connection, Rules};

use crate::text::{count, note};

pub struct Silence {
    rules: Rules,
    /// The class that each rule is limited to.
    classes: Vec<Option<u32>>,
    silenced: Vec<usize>,
}

impl Silence {
    pub fn load(path: &Path, class_names: &[String]) -> Result<Self> {
        let (rules, mut classes) = (Rules::load(path)?, Vec::new());
        for rule in rules.all() {
            let place = format!("{}, line {}", path.display(), rule.line);
            let Some(name) = &rule.class else {
                ensure!(!rule.is_for_any_connection(), "{place}: this would silence every alert");
                classes.push(None);
                continue;
            };
            let is_it = |(_, class): &(u32, &String)| class.to_lowercase() == name.to_lowercase();
            let Some((class, _)) = (0..).zip(class_names).skip(1).find(is_it) else {
                let known = class_names[1..].join(", ");
                bail!("{place}: the model has no class {name:?}; its alerts are {known}");
            };
            classes.push(Some(class));
        }
        Ok(Self { silenced: vec![0; classes.len()], rules, classes })
    }

    pub fn needs_connections(&self) -> bool {
        !self.rules.all().iter().all(|rule| rule.is_for_any_connection())
    }

    /// Whether a rule silences an alert of this class, which is then counted.
    pub fn silences(&mut self, class: u32, connection: Option<&Connection>) -> bool {
        let fits = |at: usize| self.classes[at].is_none_or(|only| only == class);
        let rule = match connection {
            Some(connection) => self.rules.find(connection, fits),
            None => (0..self.classes.len()).find(|&at| fits(at)),
        };
        rule.inspect(|&at| self.silenced[at] += 1).is_some()
    }

    pub fn total(&self) -> usize {
        self.silenced.iter().sum()
    }

    pub fn report(&self) {
        for (rule, &alerts) in self.rules.all().iter().zip(&self.silenced).filter(|(_, n)| **n > 0)
        {
            let file = self.rules.path().display();
            note(format_args!("{file}, line {}: silenced {}", rule.line, count(alerts, "alert")));
        }
    }
}
