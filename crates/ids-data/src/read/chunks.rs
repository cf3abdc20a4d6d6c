//! Cuts an input into chunks of whole rows, on a thread of its own, so that unpacking and
//! waiting overlap with parsing.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use super::delimited::{Delimited, HEAD_BYTES};
use super::record::count_lines;
use crate::schema::Schema;
use crate::{DataError, Input, Problem, limits};

/// Small enough to be parsed from the cache.
const CHUNK_BYTES: usize = 256 << 10;
/// Chunks read ahead for each thread.
const CHUNKS_AHEAD: usize = 8;

/// Whole rows of text.
pub(super) struct Chunk {
    pub bytes: Vec<u8>,
    first_line: usize,
}

impl Chunk {
    pub fn line_at(&self, offset: usize) -> usize {
        self.first_line + count_lines(&self.bytes[..offset])
    }
}

/// The chunks of one input, in order.
pub(super) struct Chunks(Receiver<Result<Chunk, DataError>>);

impl Chunks {
    /// Waits for one chunk and takes those that are ready behind it. None means the end.
    pub fn arrived(&self) -> (Vec<Chunk>, Option<DataError>) {
        let mut chunks = Vec::new();
        for next in self.0.recv().into_iter().chain(self.0.try_iter().take(chunks_ahead())) {
            match next {
                Ok(chunk) => chunks.push(chunk),
                Err(failure) => return (chunks, Some(failure)),
            }
        }
        (chunks, None)
    }
}

fn chunks_ahead() -> usize {
    CHUNKS_AHEAD * rayon::current_num_threads()
}

/// Opens `input` and finds its format. With `promptly`, a pipe is judged by its first row, and
/// not held up until a whole head has come.
pub(super) fn open(input: &Input, promptly: bool) -> Result<(Arc<Delimited>, Chunks), DataError> {
    let (name, schemas) = (input.name(), Schema::built_in()?);
    let failed = |cause| DataError::Io { file: input.name(), cause };
    let text = input.open().map_err(failed)?;
    let mut source = Source { name, text, pending: Vec::new(), line: 1, ended: false };
    let promptly = promptly && input.may_be_live();
    let format = loop {
        source.fill()?;
        if source.ended || source.pending.len() >= HEAD_BYTES || promptly {
            let is_last_try = source.ended || source.pending.len() > limits::ROW_BYTES;
            match Delimited::sniff(&source.pending, source.ended, schemas) {
                Ok(format) if format.saw_a_row() || is_last_try => break Arc::new(format),
                Err((line, problem)) if is_last_try => return Err(problem.at(&source.name, line)),
                _ => {}
            }
        }
    };
    source.cut(format.body_start());

    let (sender, receiver) = sync_channel(chunks_ahead());
    let shared = Arc::clone(&format);
    let send_all = move || {
        if let Err(failure) = source.send_all(&shared, &sender) {
            // Nobody listens once the reader has stopped at an earlier error.
            let _ = sender.send(Err(failure));
        }
    };
    std::thread::Builder::new().spawn(send_all).map_err(failed)?;
    Ok((format, Chunks(receiver)))
}

struct Source {
    name: String,
    text: Box<dyn Read + Send>,
    pending: Vec<u8>,
    /// The line that `pending` starts on.
    line: usize,
    ended: bool,
}

impl Source {
    /// One read, which gives what a pipe has now.
    fn fill(&mut self) -> Result<(), DataError> {
        let start = self.pending.len();
        self.pending.resize(start + CHUNK_BYTES, 0);
        let count = loop {
            match self.text.read(&mut self.pending[start..]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(DataError::Io { file: self.name.clone(), cause }),
                Ok(count) => break count,
            }
        };
        self.pending.truncate(start + count);
        self.ended = count == 0;
        Ok(())
    }

    /// Takes the first `length` pending bytes.
    fn cut(&mut self, length: usize) -> Chunk {
        let rest = self.pending.split_off(length);
        let chunk =
            Chunk { bytes: std::mem::replace(&mut self.pending, rest), first_line: self.line };
        self.line = chunk.line_at(length);
        chunk
    }

    fn send_all(
        &mut self,
        format: &Delimited,
        sender: &SyncSender<Result<Chunk, DataError>>,
    ) -> Result<(), DataError> {
        loop {
            let whole =
                if self.ended { self.pending.len() } else { format.whole_rows(&self.pending) };
            if (whole > 0 && sender.send(Ok(self.cut(whole))).is_err()) || self.ended {
                return Ok(());
            }
            if self.pending.len() > limits::ROW_BYTES {
                return Err(Problem::LongRow.at(&self.name, self.line));
            }
            self.fill()?;
        }
    }
}
