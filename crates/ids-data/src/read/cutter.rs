//! Cuts the inputs into chunks of whole rows, on a thread of its own, so that unpacking and
//! waiting overlap with parsing.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender};

use super::companions::reason_to_skip;
use super::formats::{self, Binary, HEAD_BYTES, Section};
use super::lines::{count_lines, first_line, whole_lines};
use super::partitions::{lost_label, partitions};
use super::source::{Chunk, Event, Message};
use super::unpack::{Origin, Visitor};
use crate::{DataError, Problem, Schema, limits};

/// Small enough to be parsed from the cache.
const CHUNK_BYTES: usize = 256 << 10;
/// Short rows of a sparse format may stand for many cells each.
const CHUNK_CELLS: usize = 1 << 20;
/// The cells that the columns of a binary format are judged by: about as many as a text's head has.
const HEAD_CELLS: usize = 100_000;
/// A live pipe that makes no sense after this many lines never will.
const PATIENCE_LINES: usize = 100;
/// An input that starts with more broken lines than this is in some other format.
const BAD_FIRST_LINES: usize = 3;
/// In detection, a quote that is open for more lines than this is a bad line's.
const QUOTED_LINES: usize = 32;

pub(super) struct Cutter {
    pub sender: SyncSender<Message>,
    pub spare: Receiver<Vec<u8>>,
    pub schemas: Vec<Arc<Schema>>,
    pub is_raw: fn(&[u8]) -> bool,
    /// A pipe is judged by its first row, and a bad line does not end the input.
    pub is_detecting: bool,
    pub has_several: bool,
}

impl Visitor for Cutter {
    fn read(&mut self, origin: &Origin, text: &mut dyn Read) -> Result<(), DataError> {
        let mut stream = Stream::new(origin, text, self.buffer());
        let mut head = self.read_head(&mut stream)?;
        let reason = reason_to_skip(origin, head.as_ref().map_err(|(_, problem)| problem));
        if let Some(reason) = reason.filter(|_| self.has_several || origin.is_found) {
            return self.skip(&origin.name, reason);
        }
        loop {
            let section = head.map_err(|(line, problem)| problem.at(&origin.name, line))?;
            if !self.is_detecting
                && let Some(reason) = lost_label(&origin.name, &section.columns)
            {
                return Err(DataError::Unfit { file: origin.name.clone(), reason });
            }
            if !self.send_section(section, &mut stream)? {
                return Ok(());
            }
            head = self.read_head(&mut stream)?;
        }
    }

    fn read_binary(
        &mut self,
        origin: &Origin,
        format: &'static str,
        file: &mut dyn Binary,
    ) -> Result<(), DataError> {
        let mut columns = file.columns();
        let own = columns.names.len();
        for (name, value) in partitions(&origin.name, &columns) {
            columns.add(&name);
            file.add_constant(&value);
        }
        let width = columns.names.len();
        columns.partitions = own..width;
        let next = || file.next_batch().map_err(|cause| origin.failed(cause)).transpose();
        let (mut batches, mut head, mut cells) = (std::iter::from_fn(next).fuse(), Vec::new(), 0);
        while cells < HEAD_CELLS
            && width <= limits::COLUMNS
            && let Some(batch) = batches.next().transpose()?
        {
            cells += batch.rows() * width;
            head.push(batch);
        }
        // A frame that is saved in parts leaves an empty one wherever a filter kept nothing.
        if head.is_empty() && width <= limits::COLUMNS && (self.has_several || origin.is_found) {
            return self.skip(&origin.name, "it has no rows");
        }
        let section = formats::recognise_binary(format, columns, &head, &self.schemas);
        self.begin(section.map_err(|problem| problem.at(&origin.name, 1))?, origin)?;
        // It has no lines of its own, so they count its rows.
        let mut line = 1;
        for batch in head.into_iter().map(Ok).chain(batches) {
            let chunk = Chunk::of_batch(batch?, line);
            line += chunk.lines;
            self.send(Event::Chunk(chunk))?;
        }
        Ok(())
    }

    fn skip(&mut self, name: &str, reason: &str) -> Result<(), DataError> {
        self.note(format!("skipped {name}: {reason}"))
    }

    fn takes_raw(&self, magic: &[u8]) -> bool {
        (self.is_raw)(magic)
    }

    fn read_raw(&mut self, origin: &Origin, bytes: &mut dyn Read) -> Result<(), DataError> {
        self.send(Event::Raw { file: origin.name.clone(), is_live: origin.may_be_live })?;
        let mut stream = Stream::new(origin, bytes, self.buffer());
        while !stream.ended {
            // The packets before a fault are still handed over.
            let outcome = stream.fill();
            let buffer = std::mem::replace(&mut stream.buffer, self.buffer());
            let length = std::mem::take(&mut stream.length);
            self.send(Event::Chunk(Chunk { buffer, length, ..Chunk::default() }))?;
            outcome?;
        }
        self.send(Event::RawEnd)
    }
}

impl Cutter {
    fn send(&self, event: Event) -> Result<(), DataError> {
        self.sender.send(Message::Event(Ok(event))).map_err(|_| DataError::Stopped)
    }

    fn begin(&self, mut section: Section, origin: &Origin) -> Result<(), DataError> {
        section.file.clone_from(&origin.name);
        (section.is_live, section.skips_bad_lines) = (origin.may_be_live, self.is_detecting);
        self.send(Event::Section(Box::new(section)))
    }

    fn note(&self, note: String) -> Result<(), DataError> {
        self.sender.send(Message::Note(note)).map_err(|_| DataError::Stopped)
    }

    fn buffer(&self) -> Vec<u8> {
        self.spare.try_recv().unwrap_or_default()
    }

    /// Reports the line that the pending text starts with, and reads past it.
    fn drop_line(&self, stream: &mut Stream<'_>, problem: Problem) -> Result<(), DataError> {
        self.send(Event::BadLine(problem.at(&stream.origin.name, stream.line)))?;
        while whole_lines(stream.pending()) == 0 && !stream.ended {
            stream.length = 0;
            stream.fill()?;
        }
        stream.cut(first_line(stream.pending()), Vec::new());
        Ok(())
    }

    /// Reads until the pending text tells its format and its columns, or cannot.
    fn read_head(
        &self,
        stream: &mut Stream<'_>,
    ) -> Result<Result<Section, (usize, Problem)>, DataError> {
        let is_live = self.is_detecting && stream.origin.may_be_live;
        // Each try reads the whole head, so a long one is tried again only when it has doubled.
        let mut enough = HEAD_BYTES;
        loop {
            let pending = stream.pending();
            if stream.ended || pending.len() >= enough || is_live && pending.len() < HEAD_BYTES {
                enough = enough.max(2 * pending.len()).min(limits::ROW_BYTES + 1);
                let is_last_try = stream.ended || pending.len() > limits::ROW_BYTES;
                match formats::recognise(pending, stream.ended, &self.schemas) {
                    Ok(mut section) if section.is_ready || is_last_try => {
                        section.is_glimpse = is_live && !stream.ended;
                        return Ok(Ok(section));
                    }
                    Err((1, problem @ Problem::Json { .. }))
                        if self.is_detecting
                            && stream.line <= BAD_FIRST_LINES
                            && count_lines(pending) > 1 =>
                    {
                        self.drop_line(stream, problem)?;
                        enough = HEAD_BYTES;
                        continue;
                    }
                    Err((line, problem))
                        if is_last_try
                            || problem == Problem::HeaderlessZeek
                            || is_live
                                && count_lines(pending) > PATIENCE_LINES
                                && !matches!(problem, Problem::UnfinishedHeader(_)) =>
                    {
                        return Ok(Err((stream.line + line - 1, problem)));
                    }
                    _ => {}
                }
            }
            stream.fill()?;
        }
    }

    /// Sends the rows under one header, and says whether another header follows.
    fn send_section(
        &self,
        mut section: Section,
        stream: &mut Stream<'_>,
    ) -> Result<bool, DataError> {
        let (body, width) = (Arc::clone(&section.body), section.columns.names.len());
        section.columns.line += stream.line - 1;
        stream.cut(section.body_start, Vec::new());
        self.begin(section, stream.origin)?;
        loop {
            let pending = stream.pending();
            let mut whole = if stream.ended { pending.len() } else { body.whole_rows(pending) };
            if self.is_detecting && count_lines(&pending[whole..]) > QUOTED_LINES {
                whole = whole_lines(pending);
            }
            let header = body.next_header(&pending[..whole]);
            let end = header.unwrap_or(whole);
            let mut length = end;
            while length * width > CHUNK_CELLS && body.is_sparse() {
                let half = whole_lines(&pending[..length / 2]);
                if half == 0 || count_lines(&pending[..length]) * width <= CHUNK_CELLS {
                    break;
                }
                length = half;
            }
            if length > 0 {
                self.send(Event::Chunk(stream.cut(length, self.buffer())))?;
            }
            if length < end {
                continue;
            }
            if header.is_some() || stream.ended {
                return Ok(header.is_some());
            }
            match stream.length > limits::ROW_BYTES {
                true if self.is_detecting => self.drop_line(stream, Problem::LongRow)?,
                true => return Err(Problem::LongRow.at(&stream.origin.name, stream.line)),
                false => stream.fill()?,
            }
        }
    }
}

/// One text, and what has been read of it but not yet sent.
struct Stream<'a> {
    origin: &'a Origin,
    text: &'a mut dyn Read,
    /// It is never shortened, so that it need not be zeroed for each read.
    buffer: Vec<u8>,
    length: usize,
    /// The line that the pending text starts on.
    line: usize,
    ended: bool,
}

impl<'a> Stream<'a> {
    fn new(origin: &'a Origin, text: &'a mut dyn Read, buffer: Vec<u8>) -> Self {
        Self { origin, text, buffer, length: 0, line: 1, ended: false }
    }

    fn pending(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    /// Reads a chunk's worth, or from a pipe what it has now.
    fn fill(&mut self) -> Result<(), DataError> {
        let end = (self.length / CHUNK_BYTES + 1) * CHUNK_BYTES;
        self.buffer.resize(self.buffer.len().max(end), 0);
        loop {
            match self.text.read(&mut self.buffer[self.length..end]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(cause) => return Err(self.origin.failed(cause)),
                Ok(count) => (self.length, self.ended) = (self.length + count, count == 0),
            }
            if self.ended || self.length == end || self.origin.may_be_live {
                return Ok(());
            }
        }
    }

    /// Takes the first `length` pending bytes, and moves the rest to `spare`.
    fn cut(&mut self, length: usize, mut spare: Vec<u8>) -> Chunk {
        let (lines, rest) =
            (count_lines(&self.buffer[..length]), &self.buffer[length..self.length]);
        spare.resize(spare.len().max(rest.len()), 0);
        spare[..rest.len()].copy_from_slice(rest);
        let (buffer, first_line) = (std::mem::replace(&mut self.buffer, spare), self.line);
        (self.length, self.line) = (self.length - length, first_line + lines);
        Chunk { buffer, length, batch: None, first_line, lines }
    }
}
