//! The pcap and pcapng containers: from bytes, cut anywhere, to frames.

use super::CaptureError;
use super::link::Link;
use crate::{Micros, SECOND};

/// No link has frames this long, so a longer one is damage, and is not waited for.
const LONGEST_FRAME: usize = 1 << 20;
const LONGEST_BLOCK: usize = 16 << 20;
const MOST_INTERFACES: usize = 1 << 16;
/// The end of the year 9999. Holding times below it keeps sums of them in range.
const LAST_TIME: i128 = 253_402_300_799 * SECOND as i128;

const MICRO_PCAP: u32 = 0xa1b2_c3d4;
const NANO_PCAP: u32 = 0xa1b2_3c4d;
/// A variant from old Linux systems, with eight more bytes before each frame.
const LONG_PCAP: u32 = 0xa1b2_cd34;
const SECTION_BLOCK: u32 = 0x0a0d_0d0a;
const BYTE_ORDER_MARK: u32 = 0x1a2b_3c4d;
const INTERFACE_BLOCK: u32 = 1;
const OLD_PACKET_BLOCK: u32 = 2;
const SIMPLE_PACKET_BLOCK: u32 = 3;
const PACKET_BLOCK: u32 = 6;
/// Every header, record and block has at least this many bytes, which tell its kind and length.
const PREFIX: usize = 12;

/// Whether `head`, the first four or more bytes of an input, begins a pcap or pcapng capture.
#[inline]
pub fn is_capture(head: &[u8]) -> bool {
    let is_magic = |word| matches!(word, MICRO_PCAP | NANO_PCAP | LONG_PCAP | SECTION_BLOCK);
    let word = Order::Little.u32(head, 0);
    is_magic(word) || is_magic(word.swap_bytes())
}

pub(super) struct Frame<'a> {
    /// A simple packet block has none.
    pub time: Option<Micros>,
    pub link: Option<Link>,
    pub bytes: &'a [u8],
    /// How many more bytes it had on the wire.
    pub cut: usize,
}

#[derive(Clone, Copy, Debug, Default)]
enum Order {
    #[default]
    Little,
    Big,
}

impl Order {
    fn of_pcap(head: &[u8]) -> Option<Self> {
        let fits = |order: &Self| matches!(order.u32(head, 0), MICRO_PCAP | NANO_PCAP | LONG_PCAP);
        [Self::Little, Self::Big].into_iter().find(fits)
    }

    fn of_section(head: &[u8]) -> Option<Self> {
        let fits = |order: &Self| {
            order.u32(head, 0) == SECTION_BLOCK && order.u32(head, 8) == BYTE_ORDER_MARK
        };
        [Self::Little, Self::Big].into_iter().find(fits)
    }

    /// The bytes at `at`, least significant first, or zeros past the end.
    fn little<const N: usize>(self, bytes: &[u8], at: usize) -> [u8; N] {
        let mut field = *bytes.get(at..).and_then(<[u8]>::first_chunk).unwrap_or(&[0; N]);
        if let Self::Big = self {
            field.reverse();
        }
        field
    }

    fn u16(self, bytes: &[u8], at: usize) -> u16 {
        u16::from_le_bytes(self.little(bytes, at))
    }

    fn u32(self, bytes: &[u8], at: usize) -> u32 {
        u32::from_le_bytes(self.little(bytes, at))
    }

    fn size(self, bytes: &[u8], at: usize) -> usize {
        self.u32(bytes, at) as usize
    }
}

#[derive(Clone, Copy, Debug)]
struct Interface {
    link_type: u16,
    ticks_a_second: u64,
    offset_seconds: i64,
}

impl Interface {
    fn read(block: &[u8], order: Order) -> Self {
        let mut interface =
            Self { link_type: order.u16(block, 8), ticks_a_second: 1_000_000, offset_seconds: 0 };
        let mut options = block.get(16..).unwrap_or_default();
        while let [_, _, _, _, first, ..] = *options {
            match order.u16(options, 0) {
                0 => break,
                9 if first < 128 => interface.ticks_a_second = 10_u64.saturating_pow(first.into()),
                9 => interface.ticks_a_second = 2_u64.saturating_pow((first - 128).into()),
                14 => interface.offset_seconds = i64::from_le_bytes(order.little(options, 4)),
                _ => {}
            }
            let length = usize::from(order.u16(options, 2)).next_multiple_of(4);
            options = options.get(4 + length..).unwrap_or_default();
        }
        interface
    }

    fn time(&self, ticks: u64) -> Micros {
        let micros = match self.ticks_a_second {
            1_000_000 => ticks.into(),
            1_000_000_000 => (ticks / 1000).into(),
            rate => i128::from(ticks) * i128::from(SECOND) / i128::from(rate),
        };
        (micros + i128::from(self.offset_seconds) * i128::from(SECOND)).clamp(0, LAST_TIME) as i64
    }
}

/// What a run of bytes is.
#[derive(Clone, Copy, Debug)]
enum Unit {
    PcapHeader,
    Record { header: usize, is_nano: bool, link: Link },
    Block,
}

/// The reader of one input, which may be several captures joined by `cat`.
#[derive(Debug, Default)]
pub(super) struct Container {
    /// What follows the last file header.
    body: Option<Unit>,
    order: Order,
    interfaces: Vec<Interface>,
    /// The start of a unit whose end has not come yet.
    partial: Vec<u8>,
    offset: u64,
}

impl Container {
    pub fn push(
        &mut self,
        mut bytes: &[u8],
        each: &mut impl FnMut(Frame<'_>),
    ) -> Result<(), CaptureError> {
        while !self.partial.is_empty() && !bytes.is_empty() {
            let mut partial = std::mem::take(&mut self.partial);
            let length = self.measure(&partial)?.map_or(PREFIX, |(_, length)| length);
            let (more, rest) = bytes.split_at((length - partial.len()).min(bytes.len()));
            partial.extend_from_slice(more);
            bytes = rest;
            let used = self.read_whole_units(&partial, each)?;
            partial.drain(..used);
            self.partial = partial;
        }
        let used = self.read_whole_units(bytes, each)?;
        self.partial.extend_from_slice(&bytes[used..]);
        Ok(())
    }

    /// How many bytes at the end made no whole packet.
    pub fn end(self) -> Result<usize, CaptureError> {
        if self.body.is_none() && !self.partial.is_empty() && !is_capture(&self.partial) {
            return Err(CaptureError::NotACapture);
        }
        match self.interfaces.first() {
            Some(first) if self.interfaces.iter().all(|i| Link::of(i.link_type).is_none()) => {
                Err(CaptureError::UnknownLink(first.link_type))
            }
            _ => Ok(self.partial.len()),
        }
    }

    fn read_whole_units(
        &mut self,
        bytes: &[u8],
        each: &mut impl FnMut(Frame<'_>),
    ) -> Result<usize, CaptureError> {
        let mut rest = bytes;
        while let Some((kind, length)) = self.measure(rest)?
            && let Some((unit, after)) = rest.split_at_checked(length)
        {
            if let Some(frame) = self.read(kind, unit)? {
                each(frame);
            }
            self.offset += length as u64;
            rest = after;
        }
        Ok(bytes.len() - rest.len())
    }

    /// The kind and length of the unit that `bytes` begin, once there are enough to tell.
    #[inline]
    fn measure(&self, bytes: &[u8]) -> Result<Option<(Unit, usize)>, CaptureError> {
        let Some(prefix) = bytes.first_chunk::<PREFIX>() else { return Ok(None) };
        let header = if is_capture(prefix) { self.header(prefix) } else { None };
        let (kind, order) =
            header.map_or((self.body, self.order), |(kind, order)| (Some(kind), order));
        match kind {
            Some(Unit::PcapHeader) => Ok(Some((Unit::PcapHeader, 24))),
            Some(record @ Unit::Record { header, .. }) => match order.size(prefix, 8) {
                length @ ..=LONGEST_FRAME => Ok(Some((record, header + length))),
                _ => Err(self.damage("a packet has an impossible length")),
            },
            Some(Unit::Block) => match order.size(prefix, 4) {
                length @ PREFIX..=LONGEST_BLOCK => Ok(Some((Unit::Block, length))),
                _ => Err(self.damage("a block has an impossible length")),
            },
            None => Err(CaptureError::NotACapture),
        }
    }

    /// A record's time can look like a magic number, so a later header must show more than that.
    #[cold]
    fn header(&self, prefix: &[u8]) -> Option<(Unit, Order)> {
        let is_header = |order: &Order| {
            self.body.is_none() || (order.u16(prefix, 4), order.u32(prefix, 8)) == (2, 0)
        };
        let pcap = Order::of_pcap(prefix).filter(is_header).map(|order| (Unit::PcapHeader, order));
        pcap.or(Order::of_section(prefix).map(|order| (Unit::Block, order)))
    }

    #[inline]
    fn read<'a>(&mut self, kind: Unit, unit: &'a [u8]) -> Result<Option<Frame<'a>>, CaptureError> {
        match kind {
            Unit::Record { header, is_nano, link } => {
                let [seconds, fraction] = [0, 4].map(|at| i64::from(self.order.u32(unit, at)));
                let time = seconds * SECOND + if is_nano { fraction / 1000 } else { fraction };
                let bytes = &unit[header..];
                let cut = self.order.size(unit, 12).saturating_sub(bytes.len());
                Ok(Some(Frame { time: Some(time), link: Some(link), bytes, cut }))
            }
            Unit::Block => self.read_block(unit),
            Unit::PcapHeader => {
                self.order = Order::of_pcap(unit).unwrap_or_default();
                // The high bits tell of a checksum after each frame, which IP's length leaves out.
                let (magic, link_type) = (self.order.u32(unit, 0), self.order.u32(unit, 20) as u16);
                let link = Link::of(link_type).ok_or(CaptureError::UnknownLink(link_type))?;
                let header = if magic == LONG_PCAP { 24 } else { 16 };
                self.body = Some(Unit::Record { header, is_nano: magic == NANO_PCAP, link });
                Ok(None)
            }
        }
    }

    fn read_block<'a>(&mut self, block: &'a [u8]) -> Result<Option<Frame<'a>>, CaptureError> {
        if let Some(order) = Order::of_section(block) {
            (self.body, self.order) = (Some(Unit::Block), order);
            self.interfaces.clear();
        }
        let (order, end) = (self.order, block.len() - 4);
        if order.size(block, end) != block.len() {
            return Err(self.damage("a block's two lengths differ"));
        }
        let block = &block[..end];
        let (interface, start, kept, length) = match order.u32(block, 0) {
            PACKET_BLOCK => {
                (order.size(block, 8), 28, order.size(block, 20), order.size(block, 24))
            }
            OLD_PACKET_BLOCK => {
                (order.u16(block, 8).into(), 28, order.size(block, 20), order.size(block, 24))
            }
            SIMPLE_PACKET_BLOCK => {
                let length = order.size(block, 8);
                (0, 12, length.min(end.saturating_sub(12)), length)
            }
            INTERFACE_BLOCK if self.interfaces.len() < MOST_INTERFACES => {
                self.interfaces.push(Interface::read(block, order));
                return Ok(None);
            }
            _ => return Ok(None),
        };
        let interface = (self.interfaces.get(interface))
            .ok_or_else(|| self.damage("a packet names an interface that is not described"))?;
        let bytes = (block.get(start..).and_then(|rest| rest.get(..kept)))
            .ok_or_else(|| self.damage("a packet is longer than its block"))?;
        let ticks = u64::from(order.u32(block, 12)) << 32 | u64::from(order.u32(block, 16));
        let time = (order.u32(block, 0) != SIMPLE_PACKET_BLOCK).then(|| interface.time(ticks));
        let link = Link::of(interface.link_type);
        Ok(Some(Frame { time, link, bytes, cut: length.saturating_sub(kept) }))
    }

    fn damage(&self, what: &'static str) -> CaptureError {
        CaptureError::Damaged { offset: self.offset, what }
    }
}
