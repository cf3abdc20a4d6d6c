//! A short text that needs no allocation.

use std::fmt;

const CAPACITY: usize = 23;

/// Up to 23 bytes of text: a connection's history, service or identifier. Empty means not given.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Word {
    bytes: [u8; CAPACITY],
    length: u8,
}

impl Word {
    /// As much of `text` as fits.
    pub fn new(text: &str) -> Self {
        Self::copy_of(&text.as_bytes()[..text.floor_char_boundary(CAPACITY)])
    }

    /// The same for bytes that may not be UTF-8.
    #[inline(always)]
    pub(crate) fn of_bytes(text: &[u8]) -> Self {
        match text.len() <= CAPACITY && text.is_ascii() {
            true => Self::copy_of(text),
            false => Self::new(&String::from_utf8_lossy(text)),
        }
    }

    #[inline]
    fn copy_of(text: &[u8]) -> Self {
        let mut bytes = [0; CAPACITY];
        bytes[..text.len()].copy_from_slice(text);
        Self { bytes, length: text.len() as u8 }
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        str::from_utf8(self.as_bytes()).unwrap_or_default()
    }

    /// The text's bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.length)]
    }

    /// Whether there is no text.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Adds an ASCII letter, if there is room.
    pub fn push(&mut self, letter: u8) {
        if let Some(free) = self.bytes.get_mut(usize::from(self.length)) {
            *free = letter & 0x7f;
            self.length += 1;
        }
    }
}

impl fmt::Debug for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
