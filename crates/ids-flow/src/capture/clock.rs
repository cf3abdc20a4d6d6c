//! The clock that time-outs run on. It follows the packets' times, but never runs backwards.

use crate::{Micros, SECOND};

/// Packets from several queues or interfaces are out of order by less than this.
const JITTER: Micros = SECOND;
/// tcpdump hands packets over this often, so a quiet spell may stand for time that is yet to be read.
const BUFFERING: Micros = SECOND;
/// Longer than every time-out. Steps are cut to it, so that the clock cannot overflow.
const LONGEST_STEP: Micros = 1000 * SECOND;

#[derive(Debug, Default)]
pub(super) struct Clock {
    pub now: Micros,
    /// The packet time that `now` stands for.
    pub latest: Micros,
    /// Where the present run of packets from well before `latest` began.
    behind_since: Option<Micros>,
    /// How far quiet spells have moved `now` past the packets.
    ahead: Micros,
    /// How much of the present quiet spell is counted.
    quiet: Micros,
}

impl Clock {
    /// A packet has this time.
    #[inline]
    pub fn see(&mut self, time: Micros) {
        if time < self.latest - JITTER {
            // Stray packets change nothing, but a clock that was set back is followed.
            let since = self.behind_since.map_or(time, |since| since.min(time));
            self.behind_since = Some(since);
            if time - since <= JITTER {
                return;
            }
            self.latest = since;
        }
        self.behind_since = None;
        let step = (time - self.latest).max(0) - self.ahead;
        self.now += step.clamp(0, LONGEST_STEP);
        self.ahead = (-step).clamp(0, BUFFERING);
        self.latest = self.latest.max(time);
    }

    /// Bytes have come.
    pub fn wake(&mut self) {
        self.quiet = 0;
    }

    /// No bytes have come for `quiet` in all.
    pub fn idle(&mut self, quiet: Micros) {
        let step = (quiet - self.quiet).clamp(0, LONGEST_STEP);
        self.quiet = self.quiet.max(quiet);
        self.ahead += step;
        self.now += step;
    }
}
