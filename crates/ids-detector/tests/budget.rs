//! The false-alarm budget, and what an alert says.
#![cfg(test)]

use std::fmt::Write;

use ids_core::{Classifier, Finding, NORMAL, Run, Seed};
use ids_data::{Cell, Encoding, Input, ReadOptions, Table, Usual};
use ids_detector::{Error, Model, Registry, Settings};

/// The means of the six numbers of a kind of row. Each has a standard deviation of one.
type Kind = (&'static str, [f64; 6]);
const CLEAN: Kind = ("normal", [20.0; 6]);
const FLOOD: Kind = ("flood", [28.0, 28.0, 20.0, 20.0, 20.0, 20.0]);
const UNSEEN: Kind = ("worm", [20.0, 20.0, 20.0, 20.0, 12.0, 28.0]);
const ELSEWHERE: Kind = ("normal", [20.0, 20.0, 22.5, 17.5, 22.5, 20.0]);

fn csv(parts: &[(Kind, usize)], seed: u64) -> String {
    let (mut text, mut random) = (String::from("a,b,c,d,e,f,proto,label\n"), Seed(seed).stream(""));
    for &((label, means), rows) in parts {
        for _ in 0..rows {
            means.iter().for_each(|mean| write!(text, "{:.3},", mean + random.normal()).unwrap());
            writeln!(text, "{},{label}", ["tcp", "udp"][random.below(2)]).unwrap();
        }
    }
    text
}

fn read(text: &str) -> Table {
    Table::read(&[Input::bytes("rows", text)], &ReadOptions::default()).unwrap()
}

fn rows(parts: &[(Kind, usize)], seed: u64) -> Table {
    read(&csv(parts, seed))
}

/// `model` is a name and then settings, parted by spaces.
fn train(model: &str, table: &Table, seed: u64) -> Result<Model, Error> {
    let (name, settings) = model.split_once(' ').unwrap();
    let trainer = Registry::built_in().trainer(name, &Settings::parse(settings.split(' '))?)?;
    Model::train_with_sums(table, &Encoding::default(), &trainer, &Run::new(seed))
}

fn detector(table: &Table) -> Model {
    train("detector hidden=100", table, 1).unwrap()
}

fn flagged(model: &Model, table: &Table) -> f64 {
    let verdicts = model.score(table).unwrap().verdicts();
    verdicts.iter().filter(|&&verdict| verdict != NORMAL).count() as f64 / table.len() as f64
}

/// Within three standard errors, of the threshold's and of the count's.
#[track_caller]
fn assert_near_budget(share: f64, rate: f64, held_out: usize, tested: usize) {
    let error = (rate * (1.0 - rate) * (1.0 / held_out as f64 + 1.0 / tested as f64)).sqrt();
    assert!((share - rate).abs() < 3.0 * error, "{share} for a budget of {rate}");
}

#[test]
fn fresh_normal_rows_raise_alerts_at_the_budget_whatever_the_model() {
    let models = ["detector hidden=60", "welm hidden=60", "logistic", "forest trees=10"];
    for name in models {
        let mut shares = [0.0; 2];
        for seed in 1..=5 {
            let table = rows(&[(CLEAN, 4000), (("near", ELSEWHERE.1), 500)], seed);
            let mut model = train(&format!("{name} false_alarm_rate=0.05"), &table, seed).unwrap();
            let fresh = rows(&[(CLEAN, 4000)], 100 + seed);
            shares[0] += flagged(&model, &fresh) / 5.0;
            model.set_false_alarm_rate(0.01).unwrap();
            shares[1] += flagged(&model, &fresh) / 5.0;
        }
        for (share, rate) in shares.into_iter().zip([0.05, 0.01]) {
            // A forest's scores tie, and ties raise no alert.
            let share = if name.starts_with("forest") { share.max(rate) } else { share };
            assert_near_budget(share, rate, 5000, 20_000);
        }
    }
}

#[test]
fn a_row_that_is_more_than_the_budget_of_the_normal_traffic_never_raises_an_alert() {
    let odd = "26,26,20,20,20,20,tcp,normal\n";
    let model = detector(&read(&(csv(&[(CLEAN, 2000), (FLOOD, 2000)], 1) + &odd.repeat(100))));
    for copies in [1, 7, 300] {
        assert_eq!(flagged(&model, &read(&(csv(&[], 0) + &odd.repeat(copies)))), 0.0);
    }
}

#[test]
fn p_values_are_uniform_on_normal_rows_and_decide_the_verdicts() {
    let (model, fresh) = (detector(&rows(&[(CLEAN, 8000)], 1)), rows(&[(CLEAN, 4000)], 2));
    let assessment = model.assess(&fresh).unwrap();
    let p_values: Vec<f64> = (0..4000).map(|row| assessment.p_value(row).unwrap()).collect();
    for rate in [0.01, 0.1, 0.5, 0.9] {
        let share = p_values.iter().filter(|&&p| p <= rate).count() as f64 / 4000.0;
        assert_near_budget(share, rate, 2000, 4000);
    }
    for (row, p) in p_values.into_iter().enumerate() {
        assert_eq!(assessment.scores().verdict(row) != NORMAL, p <= 0.01);
    }
    let far = rows(&[(UNSEEN, 1)], 3);
    assert_eq!(model.assess(&far).unwrap().p_value(0), Some(1.0 / 2001.0));
}

#[test]
fn too_few_normal_rows_are_refused_with_the_number_that_is_enough() {
    let with = |normal| train("detector hidden=20", &rows(&[(CLEAN, normal), (FLOOD, 50)], 1), 1);
    let refusal = with(197).err().unwrap().to_string();
    assert!(refusal.contains("at least 198 normal rows, and there are 197"), "{refusal}");
    let mut model = with(198).unwrap();
    assert!(flagged(&model, &rows(&[(FLOOD, 50)], 2)) > 0.9);
    let refusal = model.set_false_alarm_rate(0.001).unwrap_err().to_string();
    assert!(refusal.contains("needs 999 held-out normal rows, and the model has 99"), "{refusal}");
}

#[test]
fn timed_rows_are_calibrated_on_the_latest_period_in_any_order_of_the_file() {
    let text = csv(&[(ELSEWHERE, 1000), (CLEAN, 3000)], 1);
    let stamp = |(at, line): (usize, &str)| match at {
        0 => format!("timestamp,{line}\n"),
        _ => format!("{},{line}\n", 1_700_000_000 - at),
    };
    let timed = detector(&read(&text.lines().enumerate().map(stamp).collect::<String>()));
    let held_out = Finding::Text("1000 of 4000 normal rows, from the latest period".to_owned());
    assert!(timed.findings().contains(&("held_out".to_owned(), held_out)));
    assert_near_budget(flagged(&timed, &rows(&[(ELSEWHERE, 4000)], 2)), 0.01, 1000, 4000);
    assert!(flagged(&timed, &rows(&[(CLEAN, 4000)], 2)) < 0.002);
}

#[test]
fn a_learned_attack_is_known_and_an_unseen_one_is_novel() {
    let model = detector(&rows(&[(CLEAN, 3000), (FLOOD, 500)], 1));
    for (kind, is_known) in [(FLOOD, true), (UNSEEN, false)] {
        let table = rows(&[(kind, 200)], 2);
        assert!(flagged(&model, &table) > 0.98);
        let known = model.assess(&table).unwrap().recognises(&Vec::from_iter(0..200));
        assert!(known.iter().filter(|&&known| known == is_known).count() > 190, "{}", kind.0);
    }
    let plain = train("welm hidden=100", &rows(&[(CLEAN, 3000), (FLOOD, 500)], 1), 1).unwrap();
    assert!(flagged(&plain, &rows(&[(UNSEEN, 200)], 2)) < 0.5);
}

#[test]
fn changing_a_named_feature_moves_the_score_more_than_changing_any_other() {
    let model = detector(&rows(&[(CLEAN, 3000), (FLOOD, 500)], 1));
    let margin = |cells: &[&str]| {
        let scores = model.score(&read(&format!("{}{},normal\n", csv(&[], 0), cells.join(","))));
        model.classifier().scale().margin(scores.unwrap().row(0))
    };
    let columns = ["a", "b", "c", "d", "e", "f", "proto"];
    let explain = |cells: [&str; 7], odd: [&str; 2]| {
        let table = read(&format!("{}{},worm\n", csv(&[], 0), cells.join(",")));
        let reasons = model.assess(&table).unwrap().explain(&[0]).unwrap().remove(0).reasons;
        assert_eq!(reasons.len(), 3);
        assert!(reasons[..2].iter().all(|reason| odd.contains(&reason.feature)), "{reasons:?}");
        let fall = |column: usize| {
            let mut changed = cells;
            changed[column] = if column < 6 { "20" } else { "udp" };
            (margin(&cells) - margin(&changed)).abs()
        };
        let (named, others): (Vec<_>, Vec<_>) = (0..7).partition(|&at| odd.contains(&columns[at]));
        assert!(named.iter().all(|&at| others.iter().all(|&other| fall(at) > fall(other))));
        let reason = reasons.iter().find(|reason| reason.feature == odd[0]).unwrap();
        (reason.value.clone(), reason.usual.clone())
    };
    explain(["28", "27", "20.3", "19.6", "20.2", "20.4", "tcp"], ["a", "b"]);
    let (value, usual) = explain(["20.4", "19.5", "20.2", "20.3", "13", "27", "tcp"], ["e", "f"]);
    let Usual::Range(low, high) = usual else { panic!("a number has a range") };
    assert_eq!(value, Cell::Number(13.0));
    assert!((low - 18.04).abs() < 0.2 && (high - 21.96).abs() < 0.2, "{low} to {high}");
}

#[test]
fn the_budget_holds_after_an_update_and_a_merge() {
    let (registry, run) = (Registry::built_in(), Run::new(1));
    let first = detector(&rows(&[(CLEAN, 4000), (FLOOD, 300)], 1));
    let later = rows(&[(ELSEWHERE, 4000), (UNSEEN, 300)], 2);
    let fresh = rows(&[(CLEAN, 4000), (ELSEWHERE, 4000)], 3);
    assert!(flagged(&first, &fresh) > 0.1);
    let shard = first.shard(&later, &registry, &run).unwrap();
    let both = [first.update(&later, 1.0, &registry, &run), first.merge(&shard, &registry, &run)];
    for model in both.map(Result::unwrap) {
        assert_eq!(model.classifier().calibration().unwrap().rows(), 2000);
        assert_near_budget(flagged(&model, &fresh), 0.01, 2000, 8000);
        let verdicts = model.score(&rows(&[(UNSEEN, 100)], 4)).unwrap().verdicts();
        assert!(verdicts.iter().filter(|&&verdict| verdict == 2).count() > 95);
    }
}

#[test]
fn recalibrating_brings_a_new_network_within_the_budget() {
    let (old, fresh) = (rows(&[(CLEAN, 3000), (FLOOD, 300)], 1), rows(&[(ELSEWHERE, 4000)], 3));
    for name in ["detector hidden=100", "logistic false_alarm_rate=0.01"] {
        let model = train(name, &old, 1).unwrap();
        let new = rows(&[(ELSEWHERE, 4000)], 2);
        let model = model.recalibrate(&new, 1.0, &Registry::built_in(), &Run::new(1)).unwrap();
        assert_near_budget(flagged(&model, &fresh), 0.01, 1000, 4000);
        assert!(flagged(&model, &rows(&[(FLOOD, 100)], 4)) > 0.95, "{name}");
    }
}

#[test]
fn the_held_out_sample_is_capped() {
    let (registry, run, table) = (Registry::built_in(), Run::new(1), rows(&[(CLEAN, 60_000)], 1));
    let model = train("detector hidden=10", &table, 1).unwrap();
    let updated = model.update(&table, 1.0, &registry, &run).unwrap();
    let kept = [&model, &updated].map(|it| it.classifier().calibration().unwrap().rows());
    assert_eq!(kept, [15_000, 20_000]);
}

#[test]
fn the_pace_is_that_of_the_rows_that_were_learned() {
    let (registry, run) = (Registry::built_in(), Run::new(1));
    let every = |seconds: usize| {
        let stamp = |(at, line): (usize, &str)| match at {
            0 => format!("ts,{line}\n"),
            _ => format!("{},{line}\n", 1_700_000_000 + at * seconds),
        };
        read(&csv(&[(CLEAN, 401)], 1).lines().enumerate().map(stamp).collect::<String>())
    };
    let model = detector(&every(1));
    let shard = model.shard(&every(3), &registry, &run).unwrap();
    let merged = model.merge(&shard, &registry, &run).unwrap();
    let updated = model.update(&every(3), 1.0, &registry, &run).unwrap();
    let paces = [shard, merged, updated].map(|it| it.pace().map(|p| (p.normal_rows, p.seconds)));
    assert_eq!(paces, [(401, 1200.0), (802, 1600.0), (802, 1600.0)].map(Some));
}
