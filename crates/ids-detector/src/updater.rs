//! [`Updatable`] models whose types are known only at run time.

use ids_core::{Online, Part, Run, Samples, Updatable};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, FileProblem, Stored, codec};

/// An [`Algorithm`](crate::Algorithm)'s ability to have its models updated and merged.
#[derive(Clone, Copy)]
pub struct Updater {
    pub(crate) take_sums: fn(&Run) -> Result<Option<SumsBytes>, FileProblem>,
    pub(crate) sum: fn(Packed, &dyn Samples, &Run) -> Result<SumsBytes, Error>,
    pub(crate) revise: fn(Packed, Change<'_>, &Run) -> Result<Revised, Error>,
}

/// The sums section of a model file.
type SumsBytes = Vec<u8>;

/// A classifier and its sums, as a file holds them.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Packed {
    #[serde(with = "serde_bytes")]
    pub payload: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub sums: SumsBytes,
}

impl Packed {
    fn unpack<M>(self) -> Result<Online<M>, FileProblem>
    where
        M: Updatable<Sums: DeserializeOwned> + DeserializeOwned,
    {
        Ok(Online { model: codec::decode(&self.payload)?, sums: codec::decode(&self.sums)? })
    }
}

/// A new classifier, and its sums.
pub(crate) type Revised = (Box<dyn Stored>, SumsBytes);

/// One of the things that [`Online`] does.
pub(crate) enum Change<'a> {
    Shard(&'a dyn Samples),
    Update {
        samples: &'a dyn Samples,
        forgetting: f64,
    },
    Merge {
        other: Packed,
        classes: Vec<usize>,
    },
    /// The model like this one for the total of `parts` alone, which have its classes.
    Total {
        parts: Vec<SumsBytes>,
        new_ridge: bool,
    },
}

impl Updater {
    /// For an algorithm whose model is an `M`.
    pub fn of<M>() -> Self
    where
        M: Updatable<Sums: Serialize + DeserializeOwned> + Serialize + DeserializeOwned + 'static,
    {
        Self {
            take_sums: |run| {
                run.take_kept::<M::Sums>().map(|sums| codec::encode(&sums)).transpose()
            },
            sum: |packed, samples, run| {
                let Online { model, sums } = packed.unpack::<M>()?;
                Ok(codec::encode(&model.sum(&sums, samples, run)?)?)
            },
            revise: |packed, change, run| {
                let old = packed.unpack::<M>()?;
                let Online { model, sums } = match change {
                    Change::Shard(samples) => old.shard(samples, run),
                    Change::Update { samples, forgetting } => old.update(samples, forgetting, run),
                    Change::Merge { other, classes } => old.merge(other.unpack()?, classes, run),
                    Change::Total { parts, new_ridge } => {
                        let part = |sums: SumsBytes| {
                            codec::decode(&sums).map(|sums| Part::whole(sums, old.model.classes()))
                        };
                        let parts = parts.into_iter().map(part).collect::<Result<_, _>>()?;
                        let total = old.model.combine(parts, run)?;
                        if new_ridge {
                            total.model.with_new_ridge(total.sums, run)
                        } else {
                            Ok(total)
                        }
                    }
                }?;
                Ok((Box::new(model), codec::encode(&sums)?))
            },
        }
    }
}
