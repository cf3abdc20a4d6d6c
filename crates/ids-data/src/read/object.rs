//! Walks over the members of a JSON object without building it.
//!
//! Unlike a strict parser it takes the `NaN` and `Infinity` that Python writes, and it leaves
//! numbers as text, so that they are read in the same way in every format.

use std::ops::Range;

use crate::{Problem, limits};

/// A member's value as text. A list is its items with commas between them, as Zeek writes a set.
pub(super) enum Value {
    /// This part of the line.
    Plain(Range<usize>),
    Built(Vec<u8>),
}

pub(super) trait Members {
    /// Takes a member. Its key starts with those of the objects around it.
    fn member(&mut self, key: &[u8], value: Value) -> Result<(), Problem>;
}

/// Hands over each member of the one object on `line`.
#[inline]
pub(super) fn scan(line: &[u8], members: &mut impl Members) -> Result<(), Problem> {
    let mut scanner = Scanner { line, at: 0, path: Vec::new() };
    scanner.object(members, 1)?;
    if scanner.peek().is_some() { Err(scanner.expected("the end of the line")) } else { Ok(()) }
}

struct Scanner<'a> {
    line: &'a [u8],
    at: usize,
    path: Vec<u8>,
}

/// For the objects in a list, which are no columns.
struct Unheeded;

impl Members for Unheeded {
    fn member(&mut self, _: &[u8], _: Value) -> Result<(), Problem> {
        Ok(())
    }
}

impl Scanner<'_> {
    fn object(&mut self, members: &mut impl Members, depth: usize) -> Result<(), Problem> {
        let (line, outer) = (self.line, self.path.len());
        if depth > limits::NESTING || outer > limits::TEXT_BYTES {
            return Err(Problem::DeepNesting);
        }
        self.require(b'{', "an object")?;
        if self.take(b'}') {
            return Ok(());
        }
        loop {
            self.require(b'"', "a key in double quotes")?;
            let key = self.string()?;
            let key = key.text(line);
            self.require(b':', "a colon")?;
            if self.peek() == Some(b'{') {
                self.path.extend(key.iter().chain(b"."));
                self.object(members, depth + 1)?;
            } else if outer == 0 {
                members.member(key, self.value(depth)?)?;
            } else {
                let value = self.value(depth)?;
                self.path.extend_from_slice(key);
                members.member(&self.path, value)?;
            }
            self.path.truncate(outer);
            if !self.take(b',') {
                return self.require(b'}', "a comma or a closing brace");
            }
        }
    }

    #[inline(always)]
    fn value(&mut self, depth: usize) -> Result<Value, Problem> {
        if self.take(b'"') {
            return self.string();
        }
        let start = self.at;
        let is_bare =
            |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'+');
        self.at += self.line[start..].iter().take_while(is_bare).count();
        if self.at > start { Ok(Value::Plain(start..self.at)) } else { self.list(depth + 1) }
    }

    fn list(&mut self, depth: usize) -> Result<Value, Problem> {
        if depth > limits::NESTING {
            return Err(Problem::DeepNesting);
        }
        self.require(b'[', "a value")?;
        let mut items = Vec::new();
        while !self.take(b']') {
            if self.peek() == Some(b'{') {
                self.object(&mut Unheeded, depth + 1)?;
            } else {
                items.extend_from_slice(self.value(depth)?.text(self.line));
            }
            if self.peek() != Some(b']') {
                self.require(b',', "a comma or a closing bracket")?;
                items.push(b',');
            }
        }
        Ok(Value::Built(items))
    }

    /// The rest of a string whose opening quote has been taken.
    #[inline(always)]
    fn string(&mut self) -> Result<Value, Problem> {
        let start = self.at;
        self.at += plain_length(&self.line[start..]);
        if self.line.get(self.at) != Some(&b'"') {
            return self.escaped_string(start);
        }
        self.at += 1;
        Ok(Value::Plain(start..self.at - 1))
    }

    #[cold]
    fn escaped_string(&mut self, start: usize) -> Result<Value, Problem> {
        while self.line.get(self.at) == Some(&b'\\') {
            self.at = self.line.len().min(self.at + 2);
            self.at += plain_length(&self.line[self.at..]);
        }
        self.require(b'"', "a closing quote")?;
        // Zeek writes `\x` escapes, which JSON does not have. Such a text stays as it is written.
        let text = serde_json::from_slice::<String>(&self.line[start - 1..self.at]);
        Ok(text.map_or(Value::Plain(start..self.at - 1), |text| Value::Built(text.into_bytes())))
    }

    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        while matches!(self.line.get(self.at), Some(b' ' | b'\t')) {
            self.at += 1;
        }
        self.line.get(self.at).copied()
    }

    #[inline(always)]
    fn take(&mut self, wanted: u8) -> bool {
        let is_next = self.line.get(self.at) == Some(&wanted) || self.peek() == Some(wanted);
        if is_next {
            self.at += 1;
        }
        is_next
    }

    #[inline(always)]
    fn require(&mut self, wanted: u8, name: &'static str) -> Result<(), Problem> {
        if self.take(wanted) { Ok(()) } else { Err(self.expected(name)) }
    }

    #[cold]
    fn expected(&self, expected: &'static str) -> Problem {
        Problem::Json { character: self.at + 1, expected }
    }
}

impl Value {
    fn text<'a>(&'a self, line: &'a [u8]) -> &'a [u8] {
        match self {
            Self::Plain(part) => &line[part.clone()],
            Self::Built(text) => text,
        }
    }
}

/// The bytes before the first quote or backslash, found eight at a time.
#[inline(always)]
fn plain_length(text: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let (words, rest) = text.as_chunks::<8>();
    for (at, &word) in words.iter().enumerate() {
        // The lowest mark is always at a true match.
        let marks = |byte: u8| {
            let differences = u64::from_le_bytes(word) ^ (ONES * u64::from(byte));
            differences.wrapping_sub(ONES) & !differences & (ONES << 7)
        };
        let found = marks(b'"') | marks(b'\\');
        if found != 0 {
            return 8 * at + found.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + rest.iter().take_while(|byte| !matches!(byte, b'"' | b'\\')).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Collected<'a>(&'a [u8], Vec<(String, String)>);

    impl Members for Collected<'_> {
        fn member(&mut self, key: &[u8], value: Value) -> Result<(), Problem> {
            let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
            self.1.push((text(key), text(value.text(self.0))));
            Ok(())
        }
    }

    #[test]
    fn any_text_that_serde_json_writes_comes_back_and_any_cut_line_is_refused() {
        let mut random = ids_core::Seed(0).stream("json");
        let letters: Vec<char> = "aaaaaaab\"\\{}[],: \n\u{1}é!#".chars().collect();
        for _ in 0..2000 {
            let [key, value]: [String; 2] = [(); 2].map(|()| {
                (0..random.below(20)).map(|_| letters[random.below(letters.len())]).collect()
            });
            let line = serde_json::json!({"in": {&key: value}, "set": ["x", 1.5]}).to_string();
            let mut members = Collected(line.as_bytes(), Vec::new());
            scan(line.as_bytes(), &mut members).unwrap();
            assert_eq!(members.1, [(format!("in.{key}"), value), ("set".into(), "x,1.5".into())]);
            assert!(scan(&line.as_bytes()[..random.below(line.len())], &mut Unheeded).is_err());
        }
    }
}
