//! From the bytes of pcap and pcapng captures to connections.

use std::time::Duration;

use crate::Connection;

/// Whether `head`, the first four or more bytes of an input, begins a pcap or pcapng capture.
pub fn is_capture(head: &[u8]) -> bool {
    let magics = [0xa1b2_c3d4_u32, 0xa1b2_3c4d, 0xa1b2_cd34, 0x0a0d_0d0a];
    magics.iter().any(|m| head.starts_with(&m.to_le_bytes()) || head.starts_with(&m.to_be_bytes()))
}

/// Why a capture cannot be read. The caller adds the input's name.
#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    /// It begins as no capture does.
    #[error("this is not a pcap or pcapng capture")]
    NotACapture,
}

/// What has been read so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// Packets read, skipped ones included.
    pub packets: u64,
    /// Connections given out.
    pub connections: u64,
    /// Connections given out early because the table was full.
    pub evicted: u64,
}

impl Totals {
    /// What a user should be told, a sentence each: skipped packets by reason, and evictions.
    pub fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Turns captures into connections. Several captures in a row form one stream.
///
/// Each method appends the connections that it closes to `closed`. Their order depends on the
/// packets alone, and not on how the bytes were cut up.
#[derive(Debug, Default)]
pub struct Assembler {
    totals: Totals,
}

impl Assembler {
    /// Takes the next bytes of the current capture, uncompressed and cut anywhere.
    pub fn push(&mut self, _: &[u8], _closed: &mut Vec<Connection>) -> Result<(), CaptureError> {
        Err(CaptureError::NotACapture)
    }

    /// Ends the current capture; its open connections go on into the next. Returns a note for the
    /// user if it ended in mid-packet.
    pub fn end_capture(&mut self) -> Result<Option<String>, CaptureError> {
        Ok(None)
    }

    /// Tells it that a live pipe has been quiet for `quiet` in all since its last bytes, so that
    /// connections time out. Never call it for a file.
    pub fn idle(&mut self, _quiet: Duration, _closed: &mut Vec<Connection>) {}

    /// Closes every connection that is still open.
    pub fn finish(&mut self, _closed: &mut Vec<Connection>) {}

    /// What has been read so far.
    pub fn totals(&self) -> Totals {
        self.totals.clone()
    }
}
