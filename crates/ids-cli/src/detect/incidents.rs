//! Groups the alerts of one source and class, so that a scan reads as one incident.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::net::IpAddr;
use std::time::{Duration, Instant};

use ids_flow::{Connection, Micros};

use crate::alerts::{Alert, Group};

/// Under a flood from forged sources, the stalest incident ends early.
const MOST_OPEN: usize = 20_000;
/// Hosts, and ports, that the open incidents tell apart in all. Beyond it their counts stand still.
const MOST_TARGETS: usize = 2_000_000;
/// How long a new incident on a pipe gathers alerts before it is first written. With the half
/// second for which a closed connection waits, that must stay well under one.
const FIRST_REPORT: Duration = Duration::from_millis(200);
/// How often the open incidents are looked through for those that are due.
const ROUND: Duration = Duration::from_millis(80);

type Key = (IpAddr, u32);

struct Incident {
    /// The most unusual of its alerts.
    alert: Alert,
    group: Group,
    hosts: HashSet<IpAddr>,
    ports: HashSet<u16>,
    /// The row of its latest alert, and both clocks at that row.
    latest: (usize, Micros, Instant),
    /// When it is next written if it has grown, and the alerts that it had when it last was.
    due: Instant,
    written: usize,
}

/// An incident ends when `gap` passes without a further alert. Time is the latest that the traffic
/// has shown, so that a late record joins an incident and does not wind the clock back.
pub struct Incidents {
    gap: Duration,
    clock: Micros,
    open: HashMap<Key, Incident>,
    by_latest_row: BTreeMap<usize, Key>,
    ended: Vec<Incident>,
    targets: usize,
    opened: usize,
    last_round: Instant,
}

impl Incidents {
    pub fn new(gap: Duration) -> Self {
        Self {
            gap,
            clock: Micros::MIN,
            open: HashMap::new(),
            by_latest_row: BTreeMap::new(),
            ended: Vec::new(),
            targets: 0,
            opened: 0,
            last_round: Instant::now(),
        }
    }

    pub fn opened(&self) -> usize {
        self.opened
    }

    /// Takes the `connections` of a batch, and the `alerts` on some of them, in order.
    pub fn add(&mut self, connections: &[Connection], alerts: Vec<Alert>) {
        let (now, mut alerts) = (Instant::now(), alerts.into_iter().peekable());
        for (at, connection) in connections.iter().enumerate() {
            self.clock = self.clock.max(connection.end());
            if let Some(alert) = alerts.next_if(|alert| alert.at == at) {
                self.end_stale();
                self.join(alert, connection, now);
            }
        }
        self.end_stale();
    }

    fn join(&mut self, alert: Alert, connection: &Connection, now: Instant) {
        let (key, start) = ((connection.originator.address, alert.class), connection.start);
        let latest = (alert.row, self.clock, now);
        let incident = match self.open.get_mut(&key) {
            Some(incident) => {
                self.by_latest_row.remove(&incident.latest.0);
                let strength = |alert: &Alert| (alert.p_value.map(|p| -p), alert.score);
                if strength(&alert) >= strength(&incident.alert) {
                    incident.alert = alert;
                }
                incident
            }
            None => {
                self.opened += 1;
                let (number, span, is_update) = (self.opened, (start, start), false);
                let group = Group { number, alerts: 0, span, hosts: 0, ports: 0, is_update };
                let (hosts, ports, due) = (HashSet::new(), HashSet::new(), now + FIRST_REPORT);
                let incident = Incident { alert, group, hosts, ports, latest, due, written: 0 };
                self.open.entry(key).or_insert(incident)
            }
        };
        self.by_latest_row.insert(latest.0, key);
        let Incident { group, hosts, ports, .. } = incident;
        if self.targets < MOST_TARGETS || group.alerts == 0 {
            self.targets += usize::from(hosts.insert(connection.responder.address));
            self.targets += usize::from(ports.insert(connection.responder.port));
        }
        (group.alerts, group.hosts, group.ports) = (group.alerts + 1, hosts.len(), ports.len());
        group.span = (group.span.0.min(start), group.span.1.max(start));
        incident.latest = latest;
    }

    fn end_stale(&mut self) {
        let (clock, gap) = (self.clock, self.gap.as_micros());
        self.end_while(|stalest, open| {
            u128::from(clock.abs_diff(stalest.latest.1)) > gap || open > MOST_OPEN
        });
    }

    fn end_while(&mut self, is_over: impl Fn(&Incident, usize) -> bool) {
        while let Some(stalest) = self.by_latest_row.first_entry()
            && is_over(&self.open[stalest.get()], self.open.len())
            && let Some(incident) = self.open.remove(&stalest.remove())
        {
            self.targets -= incident.hosts.len() + incident.ports.len();
            self.ended.push(incident);
        }
    }

    pub fn end_all(&mut self) {
        self.end_while(|_, _| true);
    }

    /// The alerts that stand for incidents and come after this `row`, in order.
    pub fn alerts_after(&mut self, row: usize) -> Vec<&mut Alert> {
        let incidents = self.open.values_mut().chain(&mut self.ended);
        let alerts = incidents.map(|incident| &mut incident.alert);
        let mut alerts: Vec<_> = alerts.filter(|alert| alert.row > row).collect();
        alerts.sort_unstable_by_key(|alert| alert.row);
        alerts
    }

    /// Hands over those that have ended. A pipe's reader cannot wait for that, so there an incident
    /// is also handed over just after it opens, and once in each gap while it grows.
    pub fn report(&mut self, is_live: bool, mut write: impl FnMut(&Alert, Group)) {
        let (now, gap) = (Instant::now(), self.gap);
        let is_round = is_live && now - self.last_round >= ROUND;
        if is_round {
            self.last_round = now;
            self.end_while(|stalest, _| now - stalest.latest.2 > gap);
        }
        let mut hand_over = |incident: &mut Incident| {
            if incident.group.alerts > incident.written {
                write(&incident.alert, Group { is_update: incident.written > 0, ..incident.group });
                (incident.written, incident.due) = (incident.group.alerts, now + gap);
            }
        };
        self.ended.drain(..).for_each(|mut incident| hand_over(&mut incident));
        if is_round {
            let mut due: Vec<_> = self.open.values_mut().filter(|open| open.due <= now).collect();
            due.sort_by_key(|incident| incident.group.number);
            due.into_iter().for_each(hand_over);
        }
    }
}
