use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Error;

/// Values by key, for any serde struct. The fields of a nested struct have dotted keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Map<String, Value>")]
pub struct Settings(Map<String, Value>);

impl Settings {
    /// Reads `KEY=VALUE` assignments. A value is JSON where it can be, and otherwise text.
    pub fn parse<S: AsRef<str>>(assignments: impl IntoIterator<Item = S>) -> Result<Self, Error> {
        let mut settings = Self::default();
        for assignment in assignments {
            let assignment = assignment.as_ref();
            let (key, text) = assignment
                .split_once('=')
                .ok_or_else(|| Error::NotAnAssignment(assignment.into()))?;
            // JSON has no `.5`, which people do type.
            let number = || {
                text.trim().parse().ok().and_then(serde_json::Number::from_f64).map(Value::Number)
            };
            let value = serde_json::from_str(text).ok().or_else(number);
            settings.set(key.trim(), value.unwrap_or_else(|| text.trim().into()));
        }
        Ok(settings)
    }

    /// Every field of `value`.
    pub fn of(value: &impl Serialize) -> Self {
        match serde_json::to_value(value) {
            Ok(Value::Object(fields)) => fields.into(),
            _ => Self::default(),
        }
    }

    /// Sets one key, or with an object as `value`, the keys below it.
    pub fn set(&mut self, key: &str, value: Value) {
        match value {
            Value::Object(fields) if !fields.is_empty() => {
                fields
                    .into_iter()
                    .for_each(|(field, value)| self.set(&format!("{key}.{field}"), value));
            }
            value => drop(self.0.insert(key.to_owned(), value)),
        }
    }

    /// Takes one key out.
    pub fn remove(&mut self, key: &str) -> Option<Value> {
        self.0.shift_remove(key)
    }

    /// The value of one key.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key)
    }

    /// Each key and its value.
    pub fn iter(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.0.iter()
    }

    /// These settings, with `changes` in place of or after them.
    pub fn overlaid(&self, changes: &Self) -> Self {
        Self(self.0.clone().into_iter().chain(changes.0.clone()).collect())
    }

    /// `defaults` with these settings in it. Errors call it `owner`.
    pub fn apply<T: Serialize + DeserializeOwned>(
        &self,
        owner: &str,
        defaults: &T,
    ) -> Result<T, Error> {
        let bad = |key, cause| Error::BadSetting { owner: owner.to_owned(), key, cause };
        let mut tree =
            serde_json::to_value(defaults).map_err(|e| bad(String::new(), e.to_string()))?;
        for (key, value) in &self.0 {
            let known = || Self::of(defaults).0.into_iter().map(|(key, _)| key).collect();
            let unknown = || Error::UnknownSetting {
                owner: owner.to_owned(),
                key: key.clone(),
                known: known(),
            };
            *slot(&mut tree, key, &Self::of(defaults)).ok_or_else(unknown)? = value.clone();
        }
        serde_path_to_error::deserialize(tree)
            .map_err(|error| bad(error.path().to_string(), error.into_inner().to_string()))
    }
}

/// The place of `key` in `tree`. Below a field that is empty by default, such as a map, any key goes.
fn slot<'a>(tree: &'a mut Value, key: &str, defaults: &Settings) -> Option<&'a mut Value> {
    let is_open = |value: &Value| value.is_null() || value.is_object();
    let (field, entry) =
        defaults.iter().find_map(|(field, default)| match key.strip_prefix(field.as_str())? {
            "" => Some((field, None)),
            rest => Some((field, Some(rest.strip_prefix('.').filter(|_| is_open(default))?))),
        })?;
    let field = field.split('.').try_fold(tree, |tree, name| tree.get_mut(name))?;
    match entry {
        Some(entry) => is_open(field).then(|| &mut field[entry]),
        None => Some(field),
    }
}

impl From<Map<String, Value>> for Settings {
    fn from(fields: Map<String, Value>) -> Self {
        let mut settings = Self::default();
        fields.into_iter().for_each(|(key, value)| settings.set(&key, value));
        settings
    }
}

/// As assignments that [`Settings::parse`] reads, parted by spaces.
impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let assignment = |(key, value): (&String, &Value)| match value {
            Value::String(text) => format!("{key}={text}"),
            value => format!("{key}={value}"),
        };
        f.write_str(&self.iter().map(assignment).collect::<Vec<_>>().join(" "))
    }
}
