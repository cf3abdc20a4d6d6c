//! The examples at the end of each help page. `tests/shell/help.rs` runs every one.

use clap::Command;

const OVERVIEW: &str = "\
Learn from labelled rows, measure the model, and use it:
  ids train train.csv -o model.ids
  ids eval model.ids test.csv
  ids detect model.ids test.csv

Learn what is usual on a network, and then watch it:
  ids train quiet-week.pcap --normal-only -o site.ids
  ids detect site.ids today.pcap";

const BY_COMMAND: &[(&str, &str)] = &[
    (
        "train",
        "\
From labelled rows, with the default model or a chosen one:
  ids train train.csv -o model.ids
  ids train train.csv -o welm.ids --model welm --set hidden=100 --seed 7

From traffic that holds no attack, with at most one false alarm in 200 connections:
  ids train quiet-week.pcap --normal-only --false-alarm-rate 0.005 -o site.ids

From a log, with labels by address, port and time:
  ids train conn.log --labels labels.csv -o labelled.ids",
    ),
    (
        "update",
        "\
Add rows to a model in place:
  ids update welm.ids more.csv -o welm.ids

Let what it has learned so far count half:
  ids update welm.ids more.csv --forget 0.5 -o recent.ids",
    ),
    (
        "merge",
        "\
Train on a shard elsewhere, and add it to the first model:
  ids train more.csv --like welm.ids -o shard.ids
  ids merge welm.ids shard.ids -o all.ids",
    ),
    (
        "eval",
        "\
For a person, for a browser, and for a program:
  ids eval model.ids test.csv
  ids eval model.ids test.csv --report report.html
  ids eval model.ids test.csv --json > figures.json",
    ),
    (
        "compare",
        "\
Two models on a test file, with a page of tables and curves:
  ids compare train.csv --test test.csv --models welm,forest --seeds 2 --report report.html

One setting, by cross-validation:
  ids compare train.csv --folds 3 --seeds 1 --models elm --sweep hidden=30,100 --format csv",
    ),
    (
        "detect",
        "\
Alerts from a capture:
  ids detect site.ids today.pcap

From a pipe, such as `tail -n +1 -F conn.log`, as Suricata's events:
  cat conn.log | ids detect site.ids - --format eve

A verdict on every row of a table:
  ids detect model.ids test.csv --all --format csv > verdicts.csv",
    ),
    (
        "flows",
        "\
A capture as Zeek's conn.log, and as KDD's features:
  ids flows today.pcap > today.log
  ids flows today.pcap --format kdd > today.csv",
    ),
    (
        "inspect",
        "\
The classes of a file, and the columns that training would use:
  ids inspect train.csv

How a model was trained:
  ids inspect model.ids --json",
    ),
    (
        "models",
        "\
The settings of one algorithm:
  ids models | grep -A 1 '^kelm:'",
    ),
    (
        "completions",
        "\
For bash, in ~/.bashrc:
  eval \"$(ids completions bash)\"

As a file, for a folder of zsh's $fpath or for ~/.config/fish/completions:
  ids completions zsh > _ids
  ids completions fish > ids.fish",
    ),
];

/// `ids`, with examples on its own help page and on each command's.
pub fn added_to(ids: Command) -> Command {
    let add = |command: Command, examples: &str| {
        let indented =
            examples.lines().map(|line| format!("\n  {line}").trim_end_matches(' ').into());
        command.after_help(format!("Examples:{}", indented.collect::<Vec<String>>().concat()))
    };
    add(ids, OVERVIEW).mut_subcommands(|command| {
        match BY_COMMAND.iter().find(|(name, _)| *name == command.get_name()) {
            Some((_, examples)) => add(command, examples),
            None => command,
        }
    })
}
