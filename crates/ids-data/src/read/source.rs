//! Cuts the inputs into chunks of whole rows, on a thread of its own, so that unpacking and
//! waiting overlap with parsing.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};

use super::companions::reason_to_skip;
use super::formats::{self, HEAD_BYTES, Section};
use super::lines::{count_lines, whole_lines};
use super::unpack::{Origin, Visitor, walk};
use crate::{DataError, Input, Problem, Schema, limits};

/// Small enough to be parsed from the cache.
const CHUNK_BYTES: usize = 256 << 10;
/// Short rows of a sparse format may stand for many cells each.
const CHUNK_CELLS: usize = 1 << 20;
/// Chunks read ahead for each thread.
const CHUNKS_AHEAD: usize = 8;
/// A live pipe that makes no sense after this many lines never will.
const PATIENCE_LINES: usize = 100;

/// What the reading thread has found, in the order of the inputs.
pub(super) enum Event {
    /// The chunks that follow are laid out like this.
    Section(Box<Section>),
    Chunk(Chunk),
    Note(String),
    End,
    Failure(DataError),
}

/// Whole rows of text.
pub(super) struct Chunk {
    buffer: Vec<u8>,
    length: usize,
    first_line: usize,
    pub lines: usize,
}

impl Chunk {
    pub fn text(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.first_line + count_lines(&self.buffer[..offset])
    }
}

/// The reading thread, as the parsing threads see it.
pub(super) struct Source {
    events: Receiver<Event>,
    spent: Sender<Vec<u8>>,
    held: Option<Event>,
}

impl Source {
    /// With `promptly`, a pipe is judged by its first row, and not held up until a whole head has come.
    pub fn start(
        inputs: &[Input],
        schemas: Vec<Arc<Schema>>,
        promptly: bool,
    ) -> Result<Self, DataError> {
        let ((sender, events), (spent, spare)) = (sync_channel(chunks_ahead()), channel());
        let inputs = inputs.to_vec();
        let read = move || {
            let has_several = inputs.len() > 1;
            let mut cutter = Cutter { sender, spare, schemas, promptly, has_several };
            let last = walk(&inputs, &mut cutter).map_or_else(Event::Failure, |()| Event::End);
            // Nobody listens once the reader has stopped at an earlier error.
            let _ = cutter.send(last);
        };
        std::thread::Builder::new().spawn(read).map_err(|_| DataError::Stopped)?;
        Ok(Self { events, spent, held: None })
    }

    /// Waits for the next event.
    pub fn next(&mut self) -> Event {
        let next = self.held.take().or_else(|| self.events.recv().ok());
        next.unwrap_or(Event::Failure(DataError::Stopped))
    }

    /// `first`, and the chunks that are ready behind it.
    pub fn batch(&mut self, first: Chunk) -> Vec<Chunk> {
        let mut chunks = vec![first];
        for event in self.events.try_iter().take(chunks_ahead() - 1) {
            match event {
                Event::Chunk(chunk) => chunks.push(chunk),
                other => {
                    self.held = Some(other);
                    break;
                }
            }
        }
        chunks
    }

    /// Fresh memory costs a page fault for every 4 KiB, so buffers go round.
    pub fn recycle(&self, chunk: Chunk) {
        let _ = self.spent.send(chunk.buffer);
    }
}

fn chunks_ahead() -> usize {
    CHUNKS_AHEAD * rayon::current_num_threads()
}

struct Cutter {
    sender: SyncSender<Event>,
    spare: Receiver<Vec<u8>>,
    schemas: Vec<Arc<Schema>>,
    promptly: bool,
    has_several: bool,
}

impl Visitor for Cutter {
    fn read(&mut self, origin: &Origin, text: &mut dyn Read) -> Result<(), DataError> {
        let buffer = self.spare.try_recv().unwrap_or_default();
        let mut stream = Stream { origin, text, buffer, length: 0, line: 1, ended: false };
        let mut head = self.read_head(&mut stream)?;
        let reason = reason_to_skip(origin, head.as_ref().map_err(|(_, problem)| problem));
        if let Some(reason) = reason.filter(|_| self.has_several || origin.is_found) {
            return self.skip(&origin.name, reason);
        }
        loop {
            let section = head.map_err(|(line, problem)| problem.at(&origin.name, line))?;
            if !self.send_section(section, &mut stream)? {
                return Ok(());
            }
            head = self.read_head(&mut stream)?;
        }
    }

    fn skip(&mut self, name: &str, reason: &str) -> Result<(), DataError> {
        self.send(Event::Note(format!("skipped {name}: {reason}")))
    }
}

impl Cutter {
    fn send(&self, event: Event) -> Result<(), DataError> {
        self.sender.send(event).map_err(|_| DataError::Stopped)
    }

    /// Reads until the pending text tells its format and its columns, or cannot.
    fn read_head(
        &self,
        stream: &mut Stream<'_>,
    ) -> Result<Result<Section, (usize, Problem)>, DataError> {
        let is_live = self.promptly && stream.origin.may_be_live;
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
                    Err((line, problem))
                        if is_last_try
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
        section.file.clone_from(&stream.origin.name);
        section.columns.line += stream.line - 1;
        stream.cut(section.body_start, Vec::new());
        if let Some(format) = stream.origin.binary_format {
            // It has no lines of its own, so they count its rows.
            (section.format, stream.line) = (format, 1);
        }
        self.send(Event::Section(Box::new(section)))?;
        loop {
            let pending = stream.pending();
            let whole = if stream.ended { pending.len() } else { body.whole_rows(pending) };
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
                let spare = self.spare.try_recv().unwrap_or_default();
                self.send(Event::Chunk(stream.cut(length, spare)))?;
            }
            if length < end {
                continue;
            }
            if header.is_some() || stream.ended {
                return Ok(header.is_some());
            }
            if stream.length > limits::ROW_BYTES {
                return Err(Problem::LongRow.at(&stream.origin.name, stream.line));
            }
            stream.fill()?;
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

impl Stream<'_> {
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
        Chunk { buffer, length, first_line, lines }
    }
}
