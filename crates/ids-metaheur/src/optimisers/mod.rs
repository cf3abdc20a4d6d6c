//! The built-in optimisers. Each has a settings struct, and a line in the list of [`OptimiserName`].

use std::fmt;

use ids_core::FitError;
use serde::{Deserialize, Serialize};

use crate::{Optimiser, Scored, Swarm};

pub mod fruit_fly;
pub mod krill;
pub mod random;

macro_rules! optimisers {
    ($($(#[$attribute:meta])* $variant:ident($name:literal) => $settings:ty,)+) => {
        /// A built-in optimiser with its default settings. It is written and read as its name.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum OptimiserName {
            $(
                #[doc = concat!("`", $name, "`: [`", stringify!($settings), "`].")]
                #[serde(rename = $name)]
                $(#[$attribute])*
                $variant,
            )+
        }

        impl OptimiserName {
            /// Every built-in optimiser.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name that settings use.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }

            fn settings(self) -> Box<dyn Optimiser> {
                match self {
                    $(Self::$variant => Box::new(<$settings>::default()),)+
                }
            }
        }
    };
}

// Saved settings hold a position in this list, so add to its end.
optimisers! {
    #[default]
    Krill("krill") => krill::KrillHerd,
    FruitFly("fruit_fly") => fruit_fly::FruitFly,
    Random("random") => random::RandomSearch,
}

impl Optimiser for OptimiserName {
    fn check(&self) -> Result<(), FitError> {
        self.settings().check()
    }

    fn start(&self, first: Vec<Scored>) -> Box<dyn Swarm> {
        self.settings().start(first)
    }
}

impl fmt::Display for OptimiserName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// Refuses the setting `name` unless it is from 0 to 1.
fn require_share(name: &'static str, value: f64) -> Result<(), FitError> {
    FitError::require((0.0..=1.0).contains(&value), name, value, "from 0 to 1")
}
