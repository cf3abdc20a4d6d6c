//! The flags of `ids compare` that say what to run, and the experiment file that they stand for.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ids_data::{Encoding, ReadOptions};
use ids_detector::{Budget, DEFAULT_ALGORITHM, FALSE_ALARM_RATE, Registry, Settings};
use serde_json::{Map, Value, json};

use crate::data::{DataFlags, LabelsFlag};

const DEFAULT_MODELS: [&str; 5] = [DEFAULT_ALGORITHM, "elm", "welm", "logistic", "forest"];
const DEFAULT_SEEDS: u64 = 5;
const DEFAULT_HOLD_OUT: f64 = 0.2;
const TRIAL: &str = "Results";

#[derive(clap::Parser, PartialEq)]
#[command(next_help_heading = "What to compare")]
pub struct Plan {
    /// Algorithms, of which the first is the one that the rest are tested against
    /// [default: detector, elm, welm, logistic and forest]
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', default_values = DEFAULT_MODELS)]
    #[arg(hide_default_value = true, default_value_if("normal_only", "true", DEFAULT_ALGORITHM))]
    models: Vec<String>,
    /// Run seeds 1 to N
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEEDS)]
    seeds: u64,
    /// A setting of one model, or of all that have it, such as elm:hidden=1000
    #[arg(long, value_name = "[MODEL:]KEY=VALUE")]
    set: Vec<String>,
    /// A row for each value of a setting, such as hidden=100,300,1000
    #[arg(long, value_name = "[MODEL:]KEY=A,B,...")]
    sweep: Vec<String>,
    /// Give every model this false-alarm budget
    #[arg(long, value_name = "F", allow_negative_numbers = true)]
    false_alarm_rate: Option<f64>,
    /// Learn normal traffic alone: take unlabelled rows to be clean, and leave out labelled attacks
    #[arg(long)]
    normal_only: bool,
    /// A setting of the encoder, such as scaling=min_max
    #[arg(long, value_name = "KEY=VALUE")]
    encode: Vec<String>,
    /// Test on these files
    #[arg(long, value_name = "DATA", num_args = 1.., group = "split")]
    test: Vec<PathBuf>,
    /// Test on this share of each label [default: 0.2]
    #[arg(long, value_name = "SHARE", group = "split")]
    hold_out: Option<f64>,
    /// Test on each of N stratified folds
    #[arg(long, value_name = "N", group = "split")]
    folds: Option<u32>,
    /// Test on this share of the rows, the latest
    #[arg(long, value_name = "SHARE", group = "split")]
    by_time: Option<f64>,
    /// Hold every type of attack out of training once, in at most this many turns
    #[arg(long, value_name = "TURNS", group = "split")]
    hold_out_attacks: Option<u32>,
    /// Split row by row, as most papers do, although that tests on copies of training rows
    #[arg(long, conflicts_with = "test")]
    duplicates_may_straddle: bool,
    #[command(flatten)]
    labels: LabelsFlag,
    #[command(flatten)]
    flags: DataFlags,
}

impl Plan {
    /// Whether any flag differs from its default.
    pub fn is_given(&self) -> Result<bool> {
        Ok(*self != <Self as clap::Parser>::try_parse_from(["compare"])?)
    }

    /// The TOML of the experiment on `data`.
    pub fn definition(&self, data: &[PathBuf], registry: &Registry) -> Result<String> {
        let (mut columns, encoding) = self.flags.clone().resolve();
        columns.normal_only = self.normal_only;
        let encoding = Settings::parse(&self.encode)?.apply("the encoder", &encoding)?;
        let names =
            |paths: &[PathBuf]| paths.iter().map(|it| it.display().to_string()).collect::<Value>();
        let mut trial = json!({
            "train": names(data),
            "columns": changed(json!(columns), &json!(ReadOptions::default())),
            "encoding": changed(json!(encoding), &json!(Encoding::default())),
        });
        if let Some(labels) = &self.labels.labels {
            trial["labels"] = labels.display().to_string().into();
        }
        if self.test.is_empty() {
            trial["split"] = match (self.folds, self.by_time, self.hold_out_attacks) {
                (Some(folds), ..) => json!({ "folds": folds }),
                (_, Some(share), _) => json!({ "by_time": share }),
                (.., Some(turns)) => json!({ "attacks": turns }),
                _ => json!({ "hold_out": self.hold_out.unwrap_or(DEFAULT_HOLD_OUT) }),
            };
            trial["duplicates_may_straddle"] = self.duplicates_may_straddle.into();
        } else {
            trial["test"] = names(&self.test);
        }
        let experiment = json!({
            "title": "Comparison of models",
            "seeds": self.seeds,
            "trial": { TRIAL: trial },
            "model": self.models(registry)?,
        });
        Ok(toml::to_string(&experiment)?)
    }

    fn models(&self, registry: &Registry) -> Result<Map<String, Value>> {
        let (mut models, mut defaults) = (Map::new(), Vec::new());
        for name in self.models.iter().map(|name| name.trim()) {
            defaults.push((name, registry.trainer(name, &Settings::default())?));
            let mut model = json!({ "algorithm": name });
            if let Some(rate) = self.false_alarm_rate {
                model["set"][FALSE_ALARM_RATE] = json!(Budget::try_from(rate)?);
            }
            if self.normal_only {
                model["normal_only"] = true.into();
            }
            models.insert(name.to_owned(), model);
        }
        let sets = self.set.iter().map(|text| ("set", text));
        for (kind, text) in sets.chain(self.sweep.iter().map(|text| ("sweep", text))) {
            let (target, values) = text
                .split_once('=')
                .with_context(|| format!("{text:?} is not of the form KEY=VALUE"))?;
            let (owner, key) =
                target.split_once(':').map_or((None, target), |it| (Some(it.0), it.1));
            let value = match kind {
                "set" => value_of(values),
                _ if values.contains('[') => value_of(&format!("[{values}]")),
                _ => values.split(',').map(value_of).collect(),
            };
            let mut takers = defaults.clone();
            takers.retain(|(name, trainer)| {
                let has_it = key == FALSE_ALARM_RATE || trainer.settings().get(key).is_some();
                owner.map_or(has_it, |owner| owner == *name)
            });
            ensure!(
                !takers.is_empty(),
                "--{kind} {text} fits none of the models; `ids models` lists their settings"
            );
            takers.iter().for_each(|(name, _)| models[*name][kind][key] = value.clone());
        }
        Ok(models)
    }
}

/// `text` as `--set` reads a value, and as an experiment file spells it.
fn value_of(text: &str) -> Value {
    let parsed = Settings::parse([format!("value={text}")]).ok();
    let value = parsed.and_then(|settings| settings.get("value").cloned());
    let value = value.or_else(|| serde_json::from_str(text).ok());
    value.filter(|value| !value.is_null()).unwrap_or("null".into())
}

/// The fields of `value` that are not those of `defaults`.
fn changed(mut value: Value, defaults: &Value) -> Value {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|key, field| *field != defaults[key]);
    }
    value
}
