#![doc = include_str!("../README.md")]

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
