//! From inputs to streams of text: through folders, archives and compression.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use same_file::Handle;

use super::companions::{is_companion, rotation_order};
use super::formats::{BINARY_FORMATS, Binary};
use crate::{DataError, Input, limits};

/// Where a stream comes from.
#[derive(Clone)]
pub(super) struct Origin {
    pub name: String,
    /// It was found in a folder or an archive, and not named by the user.
    pub is_found: bool,
    /// Its next bytes may be a long time coming.
    pub may_be_live: bool,
    depth: usize,
}

impl Origin {
    pub fn failed(&self, cause: impl Into<io::Error>) -> DataError {
        let cause = match cause.into() {
            // Each unpacker has its own words for it.
            cause if cause.kind() == io::ErrorKind::UnexpectedEof => {
                io::Error::new(cause.kind(), "it is cut short; fetch or pack it again")
            }
            cause => cause,
        };
        DataError::Io { file: self.name.clone(), cause }
    }
}

/// What the streams are handed to, in order.
pub(super) trait Visitor {
    /// Reads one stream of UTF-8.
    fn read(&mut self, origin: &Origin, text: &mut dyn Read) -> Result<(), DataError>;
    fn read_binary(
        &mut self,
        origin: &Origin,
        format: &'static str,
        file: &mut dyn Binary,
    ) -> Result<(), DataError>;
    fn skip(&mut self, name: &str, reason: &str) -> Result<(), DataError>;
    /// Whether a stream that starts so goes to [`Visitor::read_raw`].
    fn takes_raw(&self, magic: &[u8]) -> bool;
    fn read_raw(&mut self, origin: &Origin, bytes: &mut dyn Read) -> Result<(), DataError>;
}

pub(super) fn walk(
    inputs: &[Input],
    not_data: Option<&Path>,
    visitor: &mut dyn Visitor,
) -> Result<(), DataError> {
    let not_data = not_data.and_then(|path| fs::canonicalize(path).ok());
    let mut walk = Walk { visitor, seen: HashSet::new(), not_data };
    for input in inputs {
        let (name, may_be_live) = (input.name(), matches!(input, Input::Stdin));
        let origin = Origin { name, is_found: false, may_be_live, depth: 0 };
        match input {
            Input::Path(path) => walk.path(path, origin),
            Input::Stdin if is_output(Handle::stdin()) => walk.refuse_output(&origin),
            Input::Stdin => walk.once("-".into(), origin, |walk, origin| {
                walk.unpack(origin, &mut io::stdin(), None)
            }),
            Input::Bytes(_, bytes) => walk.unpack(origin, &mut &bytes[..], None),
        }?;
    }
    Ok(())
}

struct Walk<'a> {
    visitor: &'a mut dyn Visitor,
    seen: HashSet<PathBuf>,
    not_data: Option<PathBuf>,
}

impl Walk<'_> {
    /// Rows that were read twice would count double, and a link to a parent folder would never end.
    fn once(
        &mut self,
        identity: PathBuf,
        origin: Origin,
        read: impl FnOnce(&mut Self, Origin) -> Result<(), DataError>,
    ) -> Result<(), DataError> {
        if self.seen.insert(identity) {
            read(self, origin)
        } else {
            self.visitor.skip(&origin.name, "it was given twice")
        }
    }

    fn path(&mut self, path: &Path, origin: Origin) -> Result<(), DataError> {
        let identity = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        if self.not_data.as_ref() == Some(&identity) {
            return self.visitor.skip(&origin.name, "it is not data");
        }
        self.once(identity, origin, |walk, origin| {
            let kind = fs::metadata(path).map_err(|cause| origin.failed(cause))?;
            if kind.is_dir() {
                return walk.folder(path, &origin);
            }
            if origin.is_found && !kind.is_file() {
                return walk.visitor.skip(&origin.name, "it is not a plain file");
            }
            let file = File::open(path).map_err(|cause| origin.failed(cause))?;
            if is_output(file.try_clone().and_then(Handle::from_file)) {
                return walk.refuse_output(&origin);
            }
            let origin = Origin { may_be_live: !kind.is_file(), ..origin };
            walk.unpack(origin, &mut &file, kind.is_file().then_some(&file))
        })
    }

    /// A program that reads what it writes does not end until the disk is full.
    fn refuse_output(&mut self, origin: &Origin) -> Result<(), DataError> {
        const REASON: &str = "standard output goes to it";
        if origin.is_found {
            return self.visitor.skip(&origin.name, REASON);
        }
        Err(origin.failed(io::Error::other(format!("{REASON}; send that to another file"))))
    }

    fn folder(&mut self, path: &Path, origin: &Origin) -> Result<(), DataError> {
        let list = || fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>();
        let mut paths: Vec<PathBuf> = list().map_err(|cause| origin.failed(cause))?;
        paths.sort_by_cached_key(|path| rotation_order(&path.to_string_lossy()));
        for path in paths {
            let name = path.display().to_string();
            if is_companion(&path.file_name().unwrap_or_default().to_string_lossy()) {
                self.visitor.skip(&name, "it is not data")?;
            } else {
                self.path(&path, Origin { name, is_found: true, ..origin.clone() })?;
            }
        }
        Ok(())
    }

    /// Takes the wrappings off `raw`. `file` holds the same bytes, if any file does.
    fn unpack(
        &mut self,
        origin: Origin,
        raw: &mut dyn Read,
        file: Option<&File>,
    ) -> Result<(), DataError> {
        let failed = |cause| origin.failed(cause);
        if origin.depth > limits::PACKING {
            let cause = format!("it is packed over {} times; unpack it first", limits::PACKING);
            return Err(failed(io::Error::other(cause)));
        }
        let mut magic = Vec::new();
        raw.take(4).read_to_end(&mut magic).map_err(failed)?;
        let (mut whole, inner) =
            (Cursor::new(&magic).chain(raw), Origin { depth: origin.depth + 1, ..origin.clone() });
        match magic[..] {
            [0x1f, 0x8b, ..] => self.unpack(inner, &mut MultiGzDecoder::new(whole), None),
            // The second is a frame to be skipped, with which pzstd starts.
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
                self.unpack(inner, &mut zstd::Decoder::new(whole).map_err(failed)?, None)
            }
            [b'P', b'K', 3, 4] => self.archive(&inner, seekable(&mut whole, file).map_err(failed)?),
            _ if self.visitor.takes_raw(&magic) => self.visitor.read_raw(&origin, &mut whole),
            _ => match BINARY_FORMATS.iter().find(|format| magic == format.magic) {
                Some(format) => {
                    let file = seekable(&mut whole, file).and_then(format.open).map_err(failed);
                    self.visitor.read_binary(&origin, format.name, &mut *file?)
                }
                None => {
                    let mut decoder = DecodeReaderBytesBuilder::new();
                    let mut text = decoder.utf8_passthru(true).strip_bom(true).build(whole);
                    self.visitor.read(&origin, &mut text)
                }
            },
        }
    }

    fn archive(&mut self, origin: &Origin, file: File) -> Result<(), DataError> {
        let mut zip = zip::ZipArchive::new(BufReader::new(file)).map_err(|e| origin.failed(e))?;
        let named = |at| Some((zip.name_for_index(at)?.ok()?.into_owned(), at));
        let mut members: Vec<(String, usize)> = (0..zip.len()).filter_map(named).collect();
        members.sort_by_cached_key(|(name, _)| rotation_order(name));
        if members.iter().any(|(name, _)| name == "[Content_Types].xml" || name == "content.xml") {
            let cause = "this is a workbook or a document; save the table as CSV";
            return Err(origin.failed(io::Error::other(cause)));
        }
        for (member, at) in members.into_iter().filter(|(name, _)| !name.ends_with('/')) {
            let name = format!("{}/{member}", origin.name);
            if member.split('/').any(is_companion) {
                self.visitor.skip(&name, "it is not data")?;
                continue;
            }
            let origin = Origin { name, is_found: true, may_be_live: false, ..origin.clone() };
            let mut bytes = zip.by_index(at).map_err(|cause| origin.failed(cause))?;
            self.unpack(origin, &mut bytes, None)?;
        }
        Ok(())
    }
}

/// Whether `input` is the plain file that standard output goes to. A terminal may well be both.
fn is_output(input: io::Result<Handle>) -> bool {
    input.is_ok_and(|input| {
        input.as_file().metadata().is_ok_and(|kind| kind.is_file())
            && Handle::stdout().is_ok_and(|output| output == input)
    })
}

/// The bytes of `stream` as a file: `file`, or else a private temporary one.
fn seekable(stream: &mut dyn Read, file: Option<&File>) -> io::Result<File> {
    let mut file = match file {
        Some(file) => file.try_clone()?,
        None => {
            let copy =
                tempfile::tempfile().and_then(|mut copy| io::copy(stream, &mut copy).map(|_| copy));
            copy.map_err(|cause| {
                let step =
                    format!("cannot copy it to a temporary file (TMPDIR says where): {cause}");
                io::Error::new(cause.kind(), step)
            })?
        }
    };
    file.rewind()?;
    Ok(file)
}
