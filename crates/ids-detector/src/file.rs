//! The container of a model file. `docs/model-file.md` gives the layout.
//!
//! Each section has its own checksum, so that a reader can pass over those that it does not need.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, FileProblem, Replacement};

/// The version of the container that this build writes, and the highest that it reads.
pub const FORMAT_VERSION: u32 = 1;

/// Not valid text, and changed by any transfer that rewrites line ends.
const MAGIC: [u8; 8] = *b"\x89IDS\r\n\x1a\n";
/// The magic number, the version and the count of sections.
const PREAMBLE_BYTES: usize = 16;
/// A section's tag, length and checksum.
const ENTRY_BYTES: usize = 24;
const MOST_SECTIONS: usize = 64;

/// The name of a section.
pub(crate) type Tag = [u8; 8];

/// Whether `path` is a file that starts as a model file does.
pub fn is_model_file(path: &Path) -> bool {
    let mut magic = [0; MAGIC.len()];
    // Reading a pipe would use its bytes up.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == MAGIC
}

/// Fails now, before a long fit, if a model could not or must not be saved at `path`.
pub fn check_destination(path: &Path) -> Result<(), Error> {
    stage(path).map(drop).map_err(|problem| problem.at(path))
}

fn stage(path: &Path) -> Result<Replacement, FileProblem> {
    let is_other = |old: fs::Metadata| !old.is_file() || (old.len() > 0 && !is_model_file(path));
    if fs::metadata(path).is_ok_and(is_other) {
        return Err(FileProblem::Occupied);
    }
    Replacement::begin(path)
}

fn header(sections: &[(Tag, &[u8])]) -> Vec<u8> {
    let mut header = MAGIC.to_vec();
    header.extend(FORMAT_VERSION.to_le_bytes());
    header.extend((sections.len() as u32).to_le_bytes());
    for (tag, bytes) in sections {
        header.extend(
            [*tag, (bytes.len() as u64).to_le_bytes(), xxh3_64(bytes).to_le_bytes()].concat(),
        );
    }
    header.extend(xxh3_64(&header).to_le_bytes());
    header
}

/// What [`write()`] would put in a file.
pub(crate) fn bytes(sections: &[(Tag, &[u8])]) -> Vec<u8> {
    let mut all = header(sections);
    sections.iter().for_each(|(_, bytes)| all.extend_from_slice(bytes));
    all
}

/// Replaces the file at `path` in one step: a crash leaves the old one or the new one, whole.
pub(crate) fn write(path: &Path, sections: &[(Tag, &[u8])]) -> Result<(), FileProblem> {
    let header = header(sections);
    stage(path)?.finish([&header[..]].into_iter().chain(sections.iter().map(|&(_, bytes)| bytes)))
}

/// A model file whose header has been checked.
pub(crate) struct Sections<R = File> {
    file: R,
    entries: Vec<Entry>,
}

struct Entry {
    tag: Tag,
    offset: u64,
    length: u64,
    checksum: u64,
}

impl Sections {
    pub fn open(path: &Path) -> Result<Self, FileProblem> {
        // Opening a pipe may wait for ever.
        if !fs::metadata(path)?.is_file() {
            return Err(FileProblem::NotAFile);
        }
        let file = File::open(path)?;
        if is_model_file(path) { Self::new(file) } else { Err(FileProblem::NotAModel) }
    }
}

impl<R: Read + Seek> Sections<R> {
    pub fn new(mut file: R) -> Result<Self, FileProblem> {
        let mut header = read_exactly(&mut file, PREAMBLE_BYTES as u64)?;
        if !header.starts_with(&MAGIC) {
            return Err(FileProblem::NotAModel);
        }
        let (words, _) = header.as_chunks();
        let (version, count) =
            (u32::from_le_bytes(words[2]), u32::from_le_bytes(words[3]) as usize);
        if version > FORMAT_VERSION {
            return Err(FileProblem::Newer {
                what: "format".into(),
                found: version,
                known: FORMAT_VERSION,
            });
        }
        header.extend(read_exactly(&mut file, (count.min(MOST_SECTIONS) * ENTRY_BYTES) as u64)?);
        if read_exactly(&mut file, 8)? != xxh3_64(&header).to_le_bytes() {
            return Err(FileProblem::damaged("its header does not match its checksum"));
        }

        let mut end = file.stream_position()?;
        let entry = |&[tag, length, checksum]: &[[u8; 8]; 3]| {
            let (offset, length) = (end, u64::from_le_bytes(length));
            end = end.saturating_add(length);
            Entry { tag, offset, length, checksum: u64::from_le_bytes(checksum) }
        };
        let entries =
            header[PREAMBLE_BYTES..].as_chunks().0.as_chunks().0.iter().map(entry).collect();
        match file.seek(SeekFrom::End(0))? {
            size if size == end => Ok(Self { file, entries }),
            size => {
                Err(FileProblem::damaged(format!("it has {size} bytes, and should have {end}")))
            }
        }
    }

    pub fn has(&self, tag: Tag) -> bool {
        self.entries.iter().any(|entry| entry.tag == tag)
    }

    /// The checked bytes of one section.
    pub fn read(&mut self, tag: Tag) -> Result<Vec<u8>, FileProblem> {
        let damaged = |how| {
            FileProblem::damaged(format!("its {} section {how}", tag.trim_ascii().escape_ascii()))
        };
        let entry = self
            .entries
            .iter()
            .find(|entry| entry.tag == tag)
            .ok_or_else(|| damaged("is missing"))?;
        self.file.seek(SeekFrom::Start(entry.offset))?;
        let bytes = read_exactly(&mut self.file, entry.length)?;
        if xxh3_64(&bytes) == entry.checksum {
            Ok(bytes)
        } else {
            Err(damaged("does not match its checksum"))
        }
    }
}

fn read_exactly(file: &mut impl Read, length: u64) -> Result<Vec<u8>, FileProblem> {
    let mut bytes = Vec::with_capacity(length as usize);
    if file.take(length).read_to_end(&mut bytes)? as u64 == length {
        Ok(bytes)
    } else {
        Err(FileProblem::damaged("it is cut short"))
    }
}
