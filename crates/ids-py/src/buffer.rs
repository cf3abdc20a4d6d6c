//! Columns that are read where NumPy holds them, at any stride.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;
use ids_data::Numbers;
use pyo3::buffer::{ElementType, PyUntypedBuffer};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

/// A one-dimensional array of any plain type of number, in this machine's byte order.
pub struct Lent(pub Arc<dyn Numbers>);

struct Strided<T, F> {
    buffer: PyUntypedBuffer,
    rows: usize,
    stride: isize,
    widen: F,
    element: PhantomData<fn() -> T>,
}

impl<T: Pod, F: Fn(T) -> f64 + Send + Sync> Numbers for Strided<T, F> {
    fn rows(&self) -> usize {
        self.rows
    }

    #[inline]
    #[allow(unsafe_code, reason = "the memory is NumPy's, and a copy is what this avoids")]
    fn at(&self, row: usize) -> f64 {
        assert!(row < self.rows, "a row of the column");
        let place = self.buffer.buf_ptr().wrapping_byte_offset(row as isize * self.stride);
        // SAFETY: the buffer protocol promises an element of this size there until the buffer is
        // released, and any bits are a `T`. As in NumPy's own loops, it is for the caller not to
        // write to an array from another thread meanwhile.
        (self.widen)(unsafe { place.cast::<T>().read_unaligned() })
    }
}

fn lend<T: Pod>(buffer: PyUntypedBuffer, widen: impl Fn(T) -> f64 + Send + Sync + 'static) -> Lent {
    let (rows, stride) = (buffer.shape()[0], buffer.strides()[0]);
    Lent(Arc::new(Strided { buffer, rows, stride, widen, element: PhantomData }))
}

impl FromPyObject<'_, '_> for Lent {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        use ElementType::{Bool, Float, SignedInteger, UnsignedInteger};
        let buffer = PyUntypedBuffer::get(&array)?;
        let is_plain = buffer.dimensions() == 1
            && buffer.suboffsets().is_none()
            && matches!(buffer.format().to_bytes(), [_] | [b'@' | b'=', _]);
        let size = if is_plain { buffer.item_size() } else { 0 };
        Ok(match (ElementType::from_format(buffer.format()), size) {
            (Float { .. }, 4) => lend::<f32>(buffer, f64::from),
            (Float { .. }, 8) => lend::<f64>(buffer, f64::from),
            (SignedInteger { .. }, 1) => lend::<i8>(buffer, f64::from),
            (SignedInteger { .. }, 2) => lend::<i16>(buffer, f64::from),
            (SignedInteger { .. }, 4) => lend::<i32>(buffer, f64::from),
            (SignedInteger { .. }, 8) => lend(buffer, |x: i64| x as f64),
            (UnsignedInteger { .. } | Bool, 1) => lend::<u8>(buffer, f64::from),
            (UnsignedInteger { .. }, 2) => lend::<u16>(buffer, f64::from),
            (UnsignedInteger { .. }, 4) => lend::<u32>(buffer, f64::from),
            (UnsignedInteger { .. }, 8) => lend(buffer, |x: u64| x as f64),
            _ => return Err(PyTypeError::new_err("expected one column of plain numbers")),
        })
    }
}

/// Numbers on their way to `numpy.frombuffer`.
pub struct Packed<T>(pub Vec<T>);

impl<'py, T: Pod> IntoPyObject<'py> for Packed<T> {
    type Target = PyByteArray;
    type Output = Bound<'py, PyByteArray>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        Ok(PyByteArray::new(py, bytemuck::cast_slice(&self.0)))
    }
}
