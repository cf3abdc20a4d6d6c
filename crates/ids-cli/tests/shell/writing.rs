//! Faults on the way out. A limit on the size of files stands in for a full disk.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;

use crate::{Desk, IDS, Outcome};

/// Each command that saves a file, lacking its name, and the name of an earlier such file.
const SAVERS: &[(&str, &str)] = &[
    ("ids train train.csv --set hidden=32 -o", "old.ids"),
    ("ids train more.csv --like model.ids -o", "old.ids"),
    ("ids update model.ids more.csv -o", "old.ids"),
    ("ids merge model.ids shard.ids -o", "old.ids"),
    ("ids eval model.ids more.csv --report", "old.html"),
    ("ids compare train.csv --test more.csv --models knn --seeds 1 --report", "old.html"),
    ("ids compare train.csv --test more.csv --models knn --seeds 1 --scores", "old.csv"),
];

/// Each command that writes to standard output.
const PRINTERS: &[&str] = &[
    "ids eval model.ids test.csv",
    "ids eval model.ids test.csv --json",
    "ids detect model.ids test.csv",
    "ids detect model.ids test.csv --format csv",
    "ids detect site.ids today.pcap --format text",
    "ids detect site.ids conn.log --format eve",
    "ids compare train.csv --models knn --seeds 1",
    "ids flows today.pcap",
    "ids inspect train.csv",
    "ids inspect model.ids",
    "ids models",
    "ids completions bash",
];

/// Past 1 KiB a write fails, as on a full disk.
const FULL_DISK: &str = "trap '' XFSZ; ulimit -f 1;";
/// Past 1 KiB the system kills the writer.
const KILL: &str = "ulimit -c 0 -f 1; exec";

fn desk_with_earlier_files() -> Desk {
    let desk = Desk::new();
    desk.succeed("ids train more.csv --like model.ids -o shard.ids; cp site.ids old.ids");
    desk.succeed("ids compare test.csv --models knn --seeds 1 --report old.html --scores old.csv");
    desk
}

#[test]
fn a_full_disk_leaves_the_old_file_and_no_new_one() {
    let desk = desk_with_earlier_files();
    for (saver, old) in SAVERS {
        for name in [old.to_string(), format!("new-{old}")] {
            // Scores fill a temporary file first.
            let place = if saver.ends_with("--scores") { "TMPDIR" } else { &name };
            desk.refuse(&format!("{FULL_DISK} {saver} {name}"), place);
        }
    }
    desk.refuse(&format!("{FULL_DISK} ids update model.ids more.csv -o model.ids"), "not saved");
}

#[test]
fn a_kill_during_a_write_leaves_the_old_file_and_the_next_run_works() {
    let desk = desk_with_earlier_files();
    for (saver, old) in SAVERS {
        let before = desk.files();
        for name in [old.to_string(), format!("new-{old}")] {
            assert_eq!(desk.run(&format!("{KILL} {saver} {name}")).code, None, "{saver}");
        }
        let mut after = desk.files();
        let is_hidden = |path: &std::path::PathBuf, _: &mut _| {
            path.file_name().unwrap().to_string_lossy().starts_with(".ids-")
        };
        for (half_written, _) in after.extract_if(.., is_hidden).collect::<Vec<_>>() {
            desk.refuse(&format!("ids detect {} test.csv", half_written.display()), "model file");
            fs::remove_file(half_written).unwrap();
        }
        assert!(after == before, "{saver}");
        desk.succeed(&format!("{saver} {old}"));
    }
}

#[test]
fn a_place_that_cannot_be_written_is_refused() {
    let desk = desk_with_earlier_files();
    for (saver, old) in SAVERS {
        desk.refuse(&format!("{saver} absent/{old}"), "cannot write in its folder");
        fs::set_permissions(desk.path(old), Permissions::from_mode(0o444)).unwrap();
        desk.refuse(&format!("{saver} {old}"), "write-protected");
    }

    // Nothing is read-only to root, who hands over to nobody, with a copy that nobody can reach.
    const NOBODY: u32 = 65534;
    let is_root = desk.0.path().metadata().unwrap().uid() == 0;
    desk.succeed(&format!("ln '{IDS}' ids || cp '{IDS}' ids; chmod a+r *; chmod 555 ."));
    let try_saver = |(saver, old): &(&str, &str)| {
        let mut bash = desk.bash(&format!("./{saver} new-{old}"));
        Outcome::of(if is_root { bash.uid(NOBODY) } else { &mut bash })
    };
    let outcomes: Vec<Outcome> = SAVERS.iter().map(try_saver).collect();
    desk.succeed("chmod 700 .");
    for outcome in outcomes {
        assert!(outcome.is_error("cannot write in its folder: permission denied"), "{outcome:?}");
    }
}

#[test]
fn no_input_is_saved_over() {
    let desk = desk_with_earlier_files();
    desk.succeed("ln -s train.csv link; mkdir folder");
    for (saver, _) in SAVERS {
        for name in ["train.csv", "more.csv", "link", "folder"] {
            desk.refuse(&format!("{saver} {name}"), "choose another name");
        }
    }
    desk.refuse("ids train more.csv --like model.ids -o ./model.ids", "would lose them");
}

#[test]
fn standard_output_is_never_read_as_input() {
    let desk = Desk::new();
    // If it were, the limit would end the command before the disk filled.
    let scripts = [
        "ids flows conn.log >> conn.log",
        "ids flows - < conn.log >> conn.log",
        "ids detect site.ids conn.log >> conn.log",
        "ids detect model.ids test.csv --all >> test.csv",
        "ids eval model.ids test.csv >> test.csv",
        "ids inspect test.csv >> test.csv",
        "ids compare test.csv --models knn >> test.csv",
    ];
    for script in scripts {
        desk.refuse(&format!("ulimit -f 9999; {script}"), "standard output goes to it");
    }
    desk.succeed(
        "mkdir logs; cp conn.log logs; ulimit -f 9999; ids flows logs > logs/conn.new.log",
    );
    assert!(desk.read("logs/conn.new.log") == desk.succeed("ids flows conn.log").as_bytes());
}

#[test]
fn full_standard_output_is_an_error() {
    let desk = Desk::new();
    for printer in PRINTERS {
        desk.refuse(&format!("{printer} > /dev/full"), "standard output: No space left");
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let desk = Desk::new();
    for printer in PRINTERS {
        let (reader, closed) = std::io::pipe().unwrap();
        drop(reader);
        let Outcome { code, notes, .. } = Outcome::of(desk.bash(printer).stdout(closed));
        assert!(code == Some(0) && !notes.contains("error"), "{printer}: {notes}");
    }
}

#[test]
fn notes_that_cannot_be_written_stop_nothing() {
    let desk = desk_with_earlier_files();
    for (saver, old) in SAVERS {
        desk.succeed(&format!("{saver} new-{old} 2> /dev/full; test -s new-{old}; rm new-{old}"));
    }
    for printer in PRINTERS {
        assert!(!desk.succeed(&format!("{printer} 2> /dev/full")).is_empty(), "{printer}");
    }
}
