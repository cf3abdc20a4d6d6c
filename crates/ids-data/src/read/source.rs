//! The inputs as one stream of events, in their order.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel, sync_channel};
use std::time::{Duration, Instant};

use super::cutter::Cutter;
use super::formats::{Batch, Section};
use super::unpack::walk;
use crate::{DataError, Input, Purpose, Schema};

/// Chunks read ahead for each thread.
const CHUNKS_AHEAD: usize = 8;
/// How often a wait looks up.
const TICK: Duration = Duration::from_millis(100);

/// What comes next in the inputs.
pub enum Event {
    /// The chunks that follow are rows, laid out like this.
    Section(Box<Section>),
    /// The chunks that follow are the bytes of an input that [`Setup::is_raw`] claimed.
    Raw {
        /// Its name.
        file: String,
        /// Whether it is a pipe.
        is_live: bool,
    },
    /// That input has ended.
    RawEnd,
    /// Some rows, or some raw bytes.
    Chunk(Chunk),
    /// In detection: a line that could not even be cut out as a row.
    BadLine(DataError),
    /// In detection: a pipe has given nothing for this long.
    Quiet(Duration),
    /// Nothing follows.
    End,
}

/// What the reading thread sends.
pub(super) enum Message {
    Event(Result<Event, DataError>),
    Note(String),
}

/// A part of an input.
#[derive(Default)]
pub struct Chunk {
    pub(super) buffer: Vec<u8>,
    pub(super) length: usize,
    /// The rows of a binary format, in place of bytes.
    pub(super) batch: Option<Box<dyn Batch>>,
    pub(super) first_line: usize,
    /// The line ends in it.
    pub lines: usize,
}

impl Chunk {
    pub(super) fn of_batch(batch: Box<dyn Batch>, first_line: usize) -> Self {
        Self { lines: batch.rows(), batch: Some(batch), first_line, ..Self::default() }
    }

    /// What it holds.
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }
}

/// What a caller may add to the reading of tables.
#[derive(Clone, Debug)]
pub struct Setup {
    /// Claims an input, by its first four bytes once unpacked, to be handed over as it is.
    pub is_raw: fn(&[u8]) -> bool,
    /// Once this is set, the inputs end after what has been read of them.
    pub stop: Arc<AtomicBool>,
    /// A file that is no data, although it may lie in a folder of it.
    pub not_data: Option<PathBuf>,
}

impl Default for Setup {
    fn default() -> Self {
        Self { is_raw: |_| false, stop: Arc::default(), not_data: None }
    }
}

/// The reading thread, as the parsing threads see it.
pub struct Source {
    messages: Receiver<Message>,
    spent: Sender<Vec<u8>>,
    held: VecDeque<Result<Event, DataError>>,
    notes: Vec<String>,
    first_input: String,
    pub(super) own_schemas: Vec<Schema>,
    is_detecting: bool,
    is_live: bool,
    quiet_since: Option<Instant>,
    stop: Arc<AtomicBool>,
    /// The messages that may still be taken after a stop.
    grace: usize,
}

impl Source {
    /// Starts to read `inputs`.
    pub fn start(inputs: &[Input], purpose: Purpose<'_>, setup: Setup) -> Result<Self, DataError> {
        let first_input = inputs.first().ok_or(DataError::NoInput)?.name();
        let own_schemas = match purpose {
            Purpose::Train(options) | Purpose::Inspect(options) => Schema::load(&options.schemas)?,
            Purpose::Evaluate(recipe) | Purpose::Detect(recipe) => {
                Vec::from_iter(recipe.schema.clone())
            }
        };
        let schemas = Schema::before_built_in(own_schemas.clone())?;
        let ((sender, messages), (spent, spare)) = (sync_channel(chunks_ahead()), channel());
        let (is_detecting, has_several) = (matches!(purpose, Purpose::Detect(_)), inputs.len() > 1);
        let (inputs, Setup { is_raw, stop, not_data }) = (inputs.to_vec(), setup);
        let mut cutter = Cutter { sender, spare, schemas, is_raw, is_detecting, has_several };
        let read = move || {
            let last = walk(&inputs, not_data.as_deref(), &mut cutter).map(|()| Event::End);
            // Nobody listens once the reader has stopped at an earlier error.
            let _ = cutter.sender.send(Message::Event(last));
        };
        std::thread::Builder::new().spawn(read).map_err(|_| DataError::Stopped)?;
        Ok(Self {
            messages,
            spent,
            held: VecDeque::new(),
            notes: Vec::new(),
            first_input,
            own_schemas,
            is_detecting,
            is_live: false,
            quiet_since: None,
            stop,
            grace: 2 * chunks_ahead(),
        })
    }

    /// Waits for the first [`Event::Section`] or [`Event::Raw`]. Bad lines before it come next.
    pub fn first(&mut self) -> Result<Event, DataError> {
        loop {
            match self.receive()? {
                bad @ Event::BadLine(_) => self.held.push_back(Ok(bad)),
                Event::End => {
                    let (input, notes) = (self.first_input.clone(), self.notes.clone());
                    return Err(DataError::NoData { input, notes });
                }
                first => return Ok(first),
            }
        }
    }

    /// Waits for the next event. Nothing may be asked for after the end or an error.
    pub fn next_event(&mut self) -> Result<Event, DataError> {
        self.held.pop_front().unwrap_or_else(|| self.receive())
    }

    fn receive(&mut self) -> Result<Event, DataError> {
        loop {
            let is_stopping = self.stop.load(Ordering::Relaxed);
            if is_stopping && self.grace == 0 {
                return Ok(Event::End);
            }
            let since = *self.quiet_since.get_or_insert_with(Instant::now);
            match self.messages.recv_timeout(TICK) {
                Ok(message) => match self.take(message) {
                    Some(event) => return event,
                    None => continue,
                },
                Err(RecvTimeoutError::Disconnected) => return Err(DataError::Stopped),
                Err(RecvTimeoutError::Timeout) if is_stopping => return Ok(Event::End),
                Err(RecvTimeoutError::Timeout) if self.is_live && self.is_detecting => {
                    return Ok(Event::Quiet(since.elapsed()));
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    fn take(&mut self, message: Message) -> Option<Result<Event, DataError>> {
        self.quiet_since = None;
        self.grace = self.grace.saturating_sub(self.stop.load(Ordering::Relaxed).into());
        match message {
            Message::Event(event) => {
                self.is_live = match &event {
                    Ok(Event::Section(section)) => section.is_live,
                    Ok(Event::Raw { is_live, .. }) => *is_live,
                    _ => self.is_live,
                };
                Some(event)
            }
            Message::Note(note) => {
                self.notes.push(note);
                None
            }
        }
    }

    /// `first`, and the chunks that are ready behind it.
    pub fn batch(&mut self, first: Chunk) -> Vec<Chunk> {
        let mut chunks = vec![first];
        while chunks.len() < chunks_ahead() && self.held.is_empty() {
            let Ok(message) = self.messages.try_recv() else { break };
            match self.take(message) {
                Some(Ok(Event::Chunk(chunk))) => chunks.push(chunk),
                other => self.held.extend(other),
            }
        }
        chunks
    }

    /// Fresh memory costs a page fault for every 4 KiB, so buffers go round.
    pub fn recycle(&self, chunk: Chunk) {
        if chunk.batch.is_none() {
            let _ = self.spent.send(chunk.buffer);
        }
    }

    /// Whether the input that is being read is a pipe.
    pub fn is_live(&self) -> bool {
        self.is_live
    }

    /// The files that have been skipped so far, as sentences for the user.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

fn chunks_ahead() -> usize {
    CHUNKS_AHEAD * rayon::current_num_threads()
}
