//! Columns that are read where NumPy holds them, at any stride.
#![allow(unsafe_code, reason = "the memory is NumPy's, and a copy is what this avoids")]

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Range;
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

impl<T: Pod, F: Fn(T) -> f64> Strided<T, F> {
    /// Where the first of `rows` lies. They must all be rows of the column.
    fn start(&self, rows: Range<usize>) -> *const T {
        assert!(rows.end <= self.rows, "rows of the column");
        self.buffer.buf_ptr().wrapping_byte_offset(rows.start as isize * self.stride).cast()
    }

    /// # Safety
    /// `place` must be that of an element of a buffer that is still held.
    #[inline(always)]
    unsafe fn read(&self, place: *const T) -> f64 {
        // SAFETY: the buffer protocol promises an element of this size there, and any bits are a
        // `T`. As in NumPy's own loops, it is for the user not to write to an array meanwhile.
        (self.widen)(unsafe { place.read_unaligned() })
    }
}

impl<T: Pod, F: Fn(T) -> f64 + Send + Sync + 'static> Numbers for Strided<T, F> {
    fn rows(&self) -> usize {
        self.rows
    }

    fn at(&self, row: usize) -> f64 {
        // SAFETY: `start` checks the row.
        unsafe { self.read(self.start(row..row + 1)) }
    }

    fn write(&self, first: usize, out: &mut [f32], step: usize) {
        let count = out.len().div_ceil(step);
        let (start, stride) = (self.start(first..first + count), self.stride);
        for row in 0..count {
            let place = start.wrapping_byte_offset(row as isize * stride);
            // SAFETY: `start` has checked these rows.
            out[row * step] = unsafe { self.read(place) } as f32;
        }
    }

    fn write_rows(&self, columns: &[Arc<dyn Numbers>], first: usize, out: &mut [f32]) -> bool {
        let rows = first..first + out.len() / columns.len();
        let start = self.start(rows.clone());
        let is_beside = |(at, column): (usize, &Arc<dyn Numbers>)| {
            (&**column as &dyn Any).downcast_ref::<Self>().is_some_and(|column| {
                column.stride == self.stride && column.start(rows.clone()) == start.wrapping_add(at)
            })
        };
        if !columns.iter().enumerate().all(is_beside) {
            return false;
        }
        for (row, out) in out.chunks_exact_mut(columns.len()).enumerate() {
            let start = start.wrapping_byte_offset(row as isize * self.stride);
            for (at, out) in out.iter_mut().enumerate() {
                // SAFETY: this is that row of column `at`, whose own `start` has checked it.
                *out = unsafe { self.read(start.wrapping_add(at)) } as f32;
            }
        }
        true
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
