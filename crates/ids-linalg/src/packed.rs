//! Symmetric matrices for serde: each upper triangle as one string of little-endian bytes, which
//! is copied and not written number by number.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};
use serde_bytes::ByteBuf;

use crate::Matrix;

pub(crate) fn serialize<S: Serializer>(all: &[Matrix<f64>], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(all.iter().map(pack))
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Vec<Matrix<f64>>, D::Error> {
    let unpack = |bytes: ByteBuf| unpack(&bytes).ok_or_else(|| Error::custom("not a triangle"));
    Vec::deserialize(input)?.into_iter().map(unpack).collect()
}

fn pack(matrix: &Matrix<f64>) -> ByteBuf {
    let side = matrix.rows();
    let mut words = Vec::with_capacity(side * (side + 1) / 2);
    (0..side).for_each(|at| words.extend(matrix.row(at)[at..].iter().map(|x| x.to_le_bytes())));
    words.into_flattened().into()
}

fn unpack(bytes: &[u8]) -> Option<Matrix<f64>> {
    let side = (bytes.len() / 4).isqrt();
    if bytes.len() != 4 * side * (side + 1) {
        return None;
    }
    let (mut matrix, mut words) = (Matrix::zeros(side, side), bytes.as_chunks().0);
    for at in 0..side {
        let row = matrix.row_mut(at)[at..].iter_mut().zip(words.split_off(..side - at)?);
        row.for_each(|(entry, &word)| *entry = f64::from_le_bytes(word));
    }
    Some(matrix)
}
