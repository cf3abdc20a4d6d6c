//! Most cells are a few digits. Those of up to eight bytes are read several at once, without a
//! branch, and one exact division gives each the same value as a full parser.

use ids_linalg::vectorised;

use super::record::Record;

const LANES: usize = 8;
const ONES: u64 = u64::MAX / 255;
/// Stands for a field that is empty, long or absent.
const NO_DIGITS: u64 = u64::MAX;

/// Reads the numeric columns of one record after another.
pub(super) struct ShortNumbers {
    columns: Vec<usize>,
    mark: Option<u8>,
    words: Vec<[u64; LANES]>,
    numbers: Vec<[f32; LANES]>,
}

impl ShortNumbers {
    pub fn new(columns: &[Option<usize>], mark: Option<u8>) -> Self {
        let columns: Vec<usize> = columns.iter().map(|at| at.unwrap_or(usize::MAX)).collect();
        let groups = columns.len().div_ceil(LANES);
        Self { columns, mark, words: vec![[0; LANES]; groups], numbers: vec![[0.0; LANES]; groups] }
    }

    /// The number in each column, or NaN where it takes a full parser.
    #[inline]
    pub fn read(&mut self, record: Record<'_>) -> &mut [f32] {
        let mark = ONES * u64::from(self.mark.unwrap_or(b'0') ^ b'0');
        let (words, numbers) = (self.words.as_flattened_mut(), self.numbers.as_flattened_mut());
        vectorised(
            #[inline(always)]
            || {
                gather(record, &self.columns, words);
                convert(words, mark, numbers);
            },
        );
        &mut self.numbers.as_flattened_mut()[..self.columns.len()]
    }
}

#[inline(always)]
fn gather(record: Record<'_>, columns: &[usize], words: &mut [u64]) {
    for (digits, &at) in words.iter_mut().zip(columns) {
        *digits = digits_of(&record, at);
    }
}

/// Each byte as its digit, moved to the top so that the rest are leading zeros.
#[inline(always)]
fn digits_of(record: &Record<'_>, at: usize) -> u64 {
    match record.word(at) {
        Some((word, length @ 1..=8)) => (word ^ (ONES * 0x30)) << (64 - 8 * length),
        _ => NO_DIGITS,
    }
}

/// The top bit of each byte that is no digit.
#[inline(always)]
fn others(digits: u64) -> u64 {
    (((digits & (ONES * 0x7f)) + ONES * (0x80 - 10)) | digits) & (ONES * 0x80)
}

#[inline(always)]
pub(super) fn whole(record: &Record<'_>, at: usize) -> Option<u32> {
    let digits = digits_of(record, at);
    (others(digits) == 0).then(|| joined(digits))
}

#[inline(always)]
fn convert(words: &[u64], marks: u64, numbers: &mut [f32]) {
    for (out, &word) in numbers.iter_mut().zip(words) {
        *out = number(word, marks);
    }
}

#[inline(always)]
fn number(digits: u64, marks: u64) -> f32 {
    let others = others(digits);
    let unit = others >> 7;
    let byte = (others - unit) | others;
    // A mark at the very end is left to the full parser, since it may be the whole field.
    let is_number =
        ((others & others.wrapping_sub(1)) | ((digits ^ marks) & byte) | (others >> 63)) == 0;
    let before = if others == 0 { 0 } else { unit.wrapping_sub(1) };
    let closed_up = (digits & !(before | byte)) | (digits & before) << 8;
    // A one in place of the mark is the power of ten to divide by.
    let scale = if others == 0 { 1 << 56 } else { unit };
    let value = |digits| joined(digits) as i32 as f32;
    value(closed_up) / if is_number { value(scale) } else { f32::NAN }
}

/// Joins neighbouring digits into pairs, fours and then all eight.
#[inline(always)]
fn joined(digits: u64) -> u32 {
    let four = |digits: u32| {
        let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8) & 0x00ff_00ff;
        (pairs & 0xff) * 100 + (pairs >> 16)
    };
    four(digits as u32) * 10_000 + four((digits >> 32) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_numbers_have_the_value_that_the_standard_parser_gives() {
        let mut random = ids_core::Seed(0).stream("decimals");
        let mut reader = ShortNumbers::new(&[Some(0), None], Some(b'.'));
        let letters: Vec<char> = "0123456789012345678901234..:/-\u{e9}".chars().collect();
        for _ in 0..200_000 {
            let field: String =
                (0..random.below(10)).map(|_| letters[random.below(letters.len())]).collect();
            let (line, starts) = (format!("{field},12345678"), [0, field.len() as u32 + 1]);
            let record = Record::adjacent(line.as_bytes(), &starts);
            assert_eq!(whole(&record, 0), field.parse().ok().filter(|_| field.len() <= 8));
            let numbers = reader.read(record);
            let is_short = field.len() <= 8 && !field.starts_with('-') && !field.ends_with('.');
            let expected = field.parse().ok().filter(|_| is_short).unwrap_or(f32::NAN);
            assert_eq!(numbers[0].to_string(), expected.to_string(), "{field}");
            assert!(numbers[1].is_nan());
        }
    }
}
