//! Kernel extreme learning machines: kernel columns in place of random hidden nodes.
//!
//! [`KernelElm`] solves exactly on few rows, and against landmarks in one pass on many.
//! [`TunedKernelElm`] first learns a Gaussian width for each feature; [`tuning`] has its parts.
//!
//! ```
//! use ids_core::{Classifier, Dataset, Features, Learner, Run};
//! use ids_elm::Ridge;
//! use ids_kernel::{KernelElm, Width};
//!
//! // Exclusive or, which no straight line parts.
//! let corners = Features::numeric(2, vec![0., 0., 0., 1., 1., 0., 1., 1.])?;
//! let samples = Dataset::new(corners, vec![0, 1, 1, 0], 2)?;
//! let (width, ridge) = (Width::Shared(0.5), Ridge::Fixed(0.01));
//! let model = KernelElm { width, ridge, ..KernelElm::default() }.fit(&samples, &Run::new(1))?;
//! assert_eq!(model.scores(samples.rows())?.verdicts(), [0, 1, 1, 0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod exact;
mod kelm;
mod kernels;
mod layer;
mod pool;
mod tuned;
pub mod tuning;
mod width;

pub use kelm::{KernelElm, Method};
pub use kernels::{Kernel, KernelFunction};
pub use layer::{KernelLayer, KernelModel};
pub use tuned::{TunedKernelElm, Tuner};
pub use width::Width;
