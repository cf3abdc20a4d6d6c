//! Which features a table of connections has, and whether traffic can give those of a model.

use ids_data::{ON_REQUEST, Problem, ReadOptions, Recipe, Schema, same_column};

use crate::Sensor;
use crate::features::FeatureSet;
use crate::logs::Log;

/// The schema of the features that all three sensors give.
const CONNECTIONS: &str = "connections";
const KDD: &str = "kdd";

pub(super) fn is_of_connections(recipe: &Recipe) -> bool {
    recipe.schema.as_ref().is_some_and(|schema| schema.name == CONNECTIONS)
}

pub(super) fn is_kdd(recipe: &Recipe) -> bool {
    recipe.schema.as_ref().is_some_and(|schema| schema.name == KDD)
}

/// The features that a model with this recipe takes from `sensor`, or why it can take none.
pub(super) fn features_for(recipe: &Recipe, sensor: Sensor) -> Result<FeatureSet, String> {
    let set = if is_kdd(recipe) { FeatureSet::Kdd } else { FeatureSet::Common };
    let lacking: Vec<&str> = (recipe.numbers.iter().filter(|name| !has(set.numbers(), name)))
        .chain(recipe.categories.iter().filter(|name| !has(set.categories(), name)))
        .map(String::as_str)
        .collect();
    let (count, list) = (lacking.len(), lacking[..lacking.len().min(13)].join(", "));
    match set {
        FeatureSet::Kdd if count > 0 => Err(format!(
            "the model needs {count} features that packet headers do not give ({list}); \
             train it again with --packet-features, or on your own traffic"
        )),
        FeatureSet::Kdd if sensor != Sensor::Packets => Err(
            "KDD's features need a capture, since a log does not count urgent packets or wrong \
             fragments; train a model on logs or captures to score logs"
                .to_owned(),
        ),
        FeatureSet::Common if count > 0 || !is_of_connections(recipe) => Err(format!(
            "the model was trained on a table, with columns that traffic does not give ({list}); \
             train one on captures or connection logs"
        )),
        set => Ok(set),
    }
}

/// The recipe of a training table, which starts with `log` or else with a capture.
pub(super) fn infer(options: &ReadOptions, log: Option<&Log>) -> Result<Recipe, Problem> {
    let is_common = |name: &String| FeatureSet::Common.names().any(|own| is_named(own, name));
    let set = if options.only.iter().all(is_common) { FeatureSet::Common } else { FeatureSet::Kdd };
    let ignored = log.map(unused).unwrap_or_default();
    let mut recipe = Recipe { ignored, normal_only: options.normal_only, ..Recipe::default() };
    let is_unused =
        |name: &&String| recipe.ignored.iter().any(|(other, _)| same_column(other, name));
    let mut asked = (options.ignore.iter().filter(|name| !is_unused(name)))
        .chain(&options.only)
        .chain(&options.keep);
    let unknown = asked.find(|name| !set.names().any(|own| is_named(own, name)));
    let is_category = |name: &&String| set.categories().iter().any(|own| is_named(own, name));
    if let Some(name) = unknown.or(options.categorical.iter().find(|name| !is_category(name))) {
        let features = set.names().map(String::from).collect();
        return Err(Problem::FixedFeatures { column: name.clone(), features });
    }

    let lists = [(set.numbers(), &mut recipe.numbers), (set.categories(), &mut recipe.categories)];
    for (names, kept) in lists {
        for &name in names {
            let is_in = |list: &[String]| list.iter().any(|other| is_named(name, other));
            if is_in(&options.ignore) || !(options.only.is_empty() || is_in(&options.only)) {
                recipe.ignored.push((name.to_owned(), ON_REQUEST.to_owned()));
            } else {
                kept.push(name.to_owned());
            }
        }
    }
    recipe.schema = Some(Schema {
        name: if set == FeatureSet::Kdd { KDD } else { CONNECTIONS }.to_owned(),
        features: set.names().map(String::from).collect(),
        categorical: set.categories().iter().map(|&name| name.to_owned()).collect(),
        case_sensitive: set
            .names()
            .filter(|&name| name == "conn_state")
            .map(String::from)
            .collect(),
        ..Schema::default()
    });
    if recipe.features().next().is_none() { Err(Problem::NoFeatures) } else { Ok(recipe) }
}

/// The columns of `log` that no feature is a copy of, and why.
fn unused(log: &Log) -> Vec<(String, String)> {
    let reason = |(at, name): (usize, &String)| {
        let is_used = log.label_columns.first() == Some(&at)
            || FeatureSet::Common.names().any(|own| is_named(own, name));
        // Most of Suricata's fields go into features of other names.
        let foreign = (log.sensor() == Sensor::Zeek).then_some("not every sensor gives it");
        let reason = log.section.leak(at).or(foreign).filter(|_| !is_used)?;
        Some((name.clone(), reason.to_owned()))
    };
    log.section.names().iter().enumerate().filter_map(reason).collect()
}

fn has(names: &[&str], name: &str) -> bool {
    names.iter().any(|own| same_column(own, name))
}

/// Whether a user who writes `name` means `feature`.
fn is_named(feature: &str, name: &str) -> bool {
    same_column(feature, name) || feature == "id.resp_p" && has(&["dest_port", "dst_port"], name)
}
