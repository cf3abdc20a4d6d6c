//! [`Updatable`] models whose types are known only at run time.

use ids_core::{Online, Run, Samples, Updatable};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, FileProblem, Stored, codec};

/// An [`Algorithm`](crate::Algorithm)'s ability to have its models updated and merged.
#[derive(Clone, Copy)]
pub struct Updater {
    pub(crate) take_sums: fn(&Run) -> Result<Option<SumsBytes>, FileProblem>,
    pub(crate) revise: fn(Packed, Change<'_>, &Run) -> Result<Revised, Error>,
}

/// The sums section of a model file.
type SumsBytes = Vec<u8>;

/// A classifier and its sums, as a file holds them.
pub(crate) struct Packed {
    pub payload: Vec<u8>,
    pub sums: SumsBytes,
}

/// A new classifier, and its sums.
pub(crate) type Revised = (Box<dyn Stored>, SumsBytes);

/// One of the things that [`Online`] does.
pub(crate) enum Change<'a> {
    Shard(&'a dyn Samples),
    Update { samples: &'a dyn Samples, forgetting: f64 },
    Merge { other: Packed, classes: Vec<usize> },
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
            revise: |packed, change, run| {
                let unpack = |Packed { payload, sums }| {
                    let (model, sums) = (codec::decode(&payload)?, codec::decode(&sums)?);
                    Ok::<_, FileProblem>(Online::<M> { model, sums })
                };
                let old = unpack(packed)?;
                let Online { model, sums } = match change {
                    Change::Shard(samples) => old.shard(samples, run),
                    Change::Update { samples, forgetting } => old.update(samples, forgetting, run),
                    Change::Merge { other, classes } => old.merge(unpack(other)?, classes, run),
                }?;
                Ok((Box::new(model), codec::encode(&sums)?))
            },
        }
    }
}
