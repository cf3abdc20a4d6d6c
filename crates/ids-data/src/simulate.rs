//! Simulated traffic in the format of NSL-KDD, for examples and tests where no real data is at hand.
//!
//! It is no model of a real network, and figures measured on it say nothing about one. It has
//! what makes the real set hard: classes that overlap, classes that are rare, and attacks that
//! only the test part holds.

use std::fmt::Write;

use ids_core::{Random, Seed};

/// Which part to simulate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// Normal traffic and seven attacks.
    Train,
    /// The same with more attacks, four of them new.
    Test,
}

/// One kind of traffic, by the values that are typical of it.
struct Kind {
    label: &'static str,
    /// Rows in a thousand of the training part, and of the test part.
    shares: [usize; 2],
    /// Protocol, service and flag.
    route: [&'static str; 3],
    /// Seconds, bytes sent, bytes received, connections to the host, and signs of trouble.
    sizes: [f64; 5],
    /// Shares of recent connections: half open, rejected, and to other services.
    rates: [f64; 3],
}

const fn kind(
    label: &'static str,
    shares: [usize; 2],
    route: [&'static str; 3],
    sizes: [f64; 5],
    rates: [f64; 3],
) -> Kind {
    Kind { label, shares, route, sizes, rates }
}

/// The kinds of normal traffic come first.
const NORMAL_KINDS: usize = 5;
#[rustfmt::skip]
const KINDS: [Kind; 16] = [
    kind("normal", [300, 250], ["tcp", "http", "SF"], [0.3, 250., 2500., 8., 0.1], [0., 0., 0.]),
    kind("normal", [100, 80], ["udp", "domain_u", "SF"], [0., 44., 90., 90., 0.], [0., 0., 0.]),
    kind("normal", [70, 60], ["tcp", "smtp", "SF"], [1., 1100., 330., 2., 0.1], [0., 0., 0.1]),
    kind("normal", [50, 40], ["tcp", "ftp_data", "SF"], [2., 900., 0., 4., 0.3], [0., 0., 0.1]),
    kind("normal", [20, 20], ["tcp", "telnet", "SF"], [60., 400., 3000., 1., 0.6], [0., 0.1, 0.]),
    kind("neptune", [280, 200], ["tcp", "private", "S0"], [0., 0., 0., 160., 0.], [0.9, 0.1, 0.1]),
    kind("smurf", [60, 40], ["icmp", "ecr_i", "SF"], [0., 900., 0., 300., 0.], [0., 0., 0.]),
    kind("satan", [50, 40], ["tcp", "other", "REJ"], [0., 1., 0., 120., 0.], [0.1, 0.7, 0.8]),
    kind("ipsweep", [45, 30], ["icmp", "eco_i", "SF"], [0., 10., 0., 1., 0.], [0., 0., 0.]),
    kind("warezclient", [14, 20], ["tcp", "ftp_data", "SF"], [15., 400., 0., 1., 2.], [0., 0., 0.]),
    kind("guess_passwd", [7, 60], ["tcp", "telnet", "RSTO"], [2., 125., 180., 2., 1.], [0., 0.5, 0.]),
    kind("buffer_overflow", [4, 10], ["tcp", "telnet", "SF"], [120., 1500., 4000., 1., 4.], [0., 0., 0.]),
    kind("apache2", [0, 50], ["tcp", "http", "RSTR"], [600., 30000., 0., 25., 0.], [0.2, 0.5, 0.]),
    kind("mscan", [0, 50], ["tcp", "telnet", "REJ"], [1., 5., 10., 6., 0.], [0.3, 0.5, 0.6]),
    kind("snmpguess", [0, 40], ["udp", "private", "SF"], [0., 45., 0., 3., 0.], [0., 0., 0.]),
    kind("xterm", [0, 10], ["tcp", "telnet", "SF"], [200., 800., 20000., 1., 2.], [0., 0., 0.]),
];

/// The chance that a row borrows its route, or one of its values, from normal traffic.
const BORROWING: f64 = 0.12;

/// `rows` lines of 41 features and a label.
pub fn kdd(part: Part, rows: usize, seed: Seed) -> String {
    let mut random = seed.stream(&format!("simulated {part:?}"));
    let urn: Vec<&Kind> = KINDS
        .iter()
        .flat_map(|kind| std::iter::repeat_n(kind, kind.shares[part as usize]))
        .collect();
    let mut text = String::new();
    for _ in 0..rows {
        write_row(urn[random.below(urn.len())], &mut random, &mut text);
    }
    text
}

fn write_row(kind: &Kind, random: &mut Random, text: &mut String) {
    let source = |random: &mut Random| {
        if random.unit() < BORROWING { &KINDS[random.below(NORMAL_KINDS)] } else { kind }
    };
    let [protocol, service, flag] = source(random).route;
    let [duration, sent, received, count, trouble] =
        [0, 1, 2, 3, 4].map(|at| source(random).sizes[at] * (0.9 * random.normal()).exp());
    let [half_open, rejected, other] = [0, 1, 2].map(|at| source(random).rates[at]);
    let mut near = |rate: f64| (rate + 0.15 * random.normal()).clamp(0.0, 1.0);

    let (count, logged_in) =
        (count.clamp(1.0, 511.0), f64::from(protocol == "tcp" && flag == "SF"));
    let [hot, failed, root] = [trouble, trouble * near(rejected), near(trouble / 8.0)];
    let content =
        [0., 0., 0., hot, failed, logged_in, hot * near(0.3), root, 0., root * hot, near(root)];
    let counts = [count, (count * near(1.0 - other)).max(1.0)];
    let rates = [half_open, half_open, rejected, rejected, 1.0 - other, other, 0.1].map(&mut near);
    let host_counts = [near(0.4 + count / 200.0), near(0.8 - other - half_open)].map(|x| 255.0 * x);
    let host_rates =
        [1.0 - other, other, 0.1, 0.0, half_open, half_open, rejected, rejected].map(near);

    // Writing to a string cannot fail.
    let _ = write!(text, "{duration:.0},{protocol},{service},{flag}");
    let groups: [(&[f64], usize); 7] = [
        (&[sent, received], 0),
        (&content, 0),
        (&[0.0; 5], 0),
        (&counts, 0),
        (&rates, 2),
        (&host_counts, 0),
        (&host_rates, 2),
    ];
    for (values, decimals) in groups {
        let _ = values.iter().try_for_each(|value| write!(text, ",{value:.decimals$}"));
    }
    let _ = writeln!(text, ",{}", kind.label);
}
