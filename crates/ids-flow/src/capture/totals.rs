//! What was read, what was skipped, and what cannot be read.

/// Why a capture cannot be read further. The caller adds the input's name.
#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    /// It begins as no capture does.
    #[error("this is not a pcap or pcapng capture")]
    NotACapture,
    /// Its frames are of a kind that is not read, such as raw Wi-Fi or USB.
    #[error(
        "the capture has link type {0}, which is not read; capture Ethernet, Linux cooked \
         (tcpdump -i any), loopback or raw IP"
    )]
    UnknownLink(u16),
    /// The next packet cannot be found. Those before it have been read.
    #[error("the capture is damaged at byte {offset}: {what}; pcapfix may recover the rest")]
    Damaged {
        /// Where the bad record begins, in the uncompressed bytes.
        offset: u64,
        /// What is wrong with it.
        what: &'static str,
    },
}

/// Why a packet is in no connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    /// Its interface has a link type that is not read.
    UnknownLink,
    /// It is ARP, say.
    NotIp,
    /// It is IP, but not TCP, UDP or ICMP.
    OtherProtocol,
    /// The snap length cut it within its headers.
    CutShort,
    /// Its headers' lengths are impossible.
    Malformed,
    /// It is a fragment of a datagram whose start never came.
    StrayFragment,
    /// Its connection had just been given out.
    AfterClose,
}

/// In the order of [`Skip`].
const REASONS: [&str; 7] = [
    "of an unknown link type",
    "not IP",
    "not TCP, UDP or ICMP",
    "cut within the headers",
    "malformed",
    "without a first fragment",
    "after a connection's close",
];

/// What has been read so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// Packets read, skipped ones included.
    pub packets: u64,
    /// Connections given out.
    pub connections: u64,
    /// Connections given out early because the table was full.
    pub evicted: u64,
    pub(super) skipped: [u64; REASONS.len()],
}

impl Totals {
    /// Packets skipped for this reason.
    pub fn skipped(&self, reason: Skip) -> u64 {
        self.skipped[reason as usize]
    }

    /// What a user should be told, a sentence each: skipped packets by reason, and evictions.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let reasons = self.skipped.iter().zip(REASONS).filter(|&(&count, _)| count > 0);
        let reasons: Vec<_> = reasons.map(|(count, reason)| format!("{count} {reason}")).collect();
        if !reasons.is_empty() {
            let skipped: u64 = self.skipped.iter().sum();
            notes.push(format!(
                "skipped {skipped} of {} packets: {}",
                self.packets,
                reasons.join("; ")
            ));
        }
        if self.evicted > 0 {
            notes.push(format!(
                "the flow table was full, so {} of {} connections were closed early",
                self.evicted, self.connections
            ));
        }
        notes
    }
}
