use crate::Desk;

#[test]
fn every_help_page_has_examples_and_they_all_run() {
    let desk = Desk::new();
    desk.write("labels.csv", "src,label\n192.168.1.66,scan\n");
    let overview = desk.succeed("ids --help");
    let listed = overview.lines().skip_while(|&line| line != "Commands:").skip(1);
    let commands = listed.map_while(|line| line.split_whitespace().next());
    let commands: Vec<&str> = commands.filter(|&name| name != "help").collect();
    assert!(commands.contains(&"train") && commands.contains(&"completions"), "{overview}");
    for command in [""].into_iter().chain(commands) {
        let page = desk.succeed(&format!("ids {command} --help"));
        let (_, examples) = page.split_once("Examples:").expect(command);
        assert!(examples.contains(&format!("ids {command}")), "{page}");
        for example in examples.lines().filter(|line| line.starts_with("    ")) {
            desk.succeed(example);
        }
    }
}

#[test]
fn bash_completes_commands_flags_and_model_names() {
    let desk = Desk::new();
    let complete = |words: &str| {
        desk.succeed(&format!(
            r#"eval "$(ids completions bash)"
            COMP_WORDS=({words})
            COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _ids ids "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
            echo -n "${{COMPREPLY[@]}}""#
        ))
    };
    assert_eq!(complete("ids det"), "detect");
    assert_eq!(complete("ids train --normal-"), "--normal-only");
    assert_eq!(complete("ids train --model kel"), "kelm kelm-lm");
    assert_eq!(complete("ids flows --format z"), "zeek");
}
