//! Labels, schemas and leak guards, on made-up rows in the layouts of published data sets.
#![cfg(test)]

mod common;

use common::{classes, features, inspect, read, reason, refusal, rows, rows_like};
use ids_core::Seed;
use ids_data::simulate::{Part, kdd};
use ids_data::{ClassLevel, Classes, Input, ReadOptions, Table};

/// Sixty rows, of which `row` is told the number and the class: 0, 1 or 2.
fn table(header: &str, row: impl Fn(usize, usize) -> String) -> String {
    (0..60).fold(format!("{header}\n"), |text, at| text + &row(at, at % 3) + "\n")
}

#[test]
fn a_netflow_export_needs_no_schema() {
    let header = "FLOW_START_MILLISECONDS,IPV4_SRC_ADDR,L4_SRC_PORT,IPV4_DST_ADDR,L4_DST_PORT,PROTOCOL,IN_BYTES,Label,Attack";
    let table = read(table(header, |at, class| {
        let (port, attack) = (at % 2, ["Benign", "DoS", "Theft"][class]);
        format!("{at},10.0.0.{class},{at},10.0.1.1,8{port},6,{},{},{attack}", at * at, class.min(1))
    }));
    assert_eq!(features(&table), "IN_BYTES | L4_DST_PORT PROTOCOL");
    assert_eq!(classes(&table), "normal 20, DoS 20, Theft 20");
    assert_eq!(reason(&table, "Label"), "another form of the label");
}

#[test]
fn an_argus_export_has_hexadecimal_ports_and_many_normal_labels() {
    let table = read(table("StartTime,Dur,Proto,SrcAddr,Sport,Dport,Label", |at, class| {
        let label = ["flow=From-Normal-A", "flow=To-Normal-B", "flow=From-Botnet"][class];
        format!(
            "2011/08/10 09:46:{at:02}.6,0.{at},tcp,10.0.0.1,0x0303,{},{label}",
            ["80", "0x0050"][at % 2]
        )
    }));
    assert_eq!(features(&table), "Dur | Dport Proto");
    let counts = Classes::counts(&table, ClassLevel::Family, Some("*-normal-*"));
    assert_eq!(counts, [("normal".into(), 40), ("flow=From-Botnet".into(), 20)]);
    assert_eq!(rows(&read("dport,label\n80,0\n0x0050,0\n80.0,0\n")), ["[] [0] normal"; 3]);
}

#[test]
fn leaks_are_known_by_their_values_and_can_be_put_back() {
    let text = table("a,b,c,d,e,f,g,h,i,j,size,label", |at, class| {
        let (name, label) = (["-", "mirai", "gafgyt"][class], ["normal", "bot", "bot"][class]);
        let leaks = format!(
            "{},fe80::{class},00:1b:44:11:3a:{at:02},7/{}/17 3:30,{}",
            at + 5,
            1 + class,
            1_700_000_000 + 9 * at
        );
        format!(
            "{leaks},C{at}x,{name},{},checked,10:{at:02}:00,{},{label}",
            class.min(1),
            9000 * class + at % 2
        )
    });
    let table = read(&text);
    assert_eq!(features(&table), "size | ");
    let twin = "another form of the label";
    let reasons = [
        "a row number",
        "an address",
        "an address",
        "a time",
        "a time",
        "a flow id",
        twin,
        twin,
        "it is the same in every row",
        "a time",
    ];
    assert_eq!(
        ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"].map(|name| reason(&table, name)),
        reasons
    );
    assert_eq!(rows(&table)[..2], ["[0.0] [] normal", "[9001.0] [] bot"]);

    let options = ReadOptions { keep: vec!["B".into(), "h".into()], ..ReadOptions::default() };
    assert_eq!(
        features(&inspect(&[Input::bytes("flows", &text)], &options).unwrap()),
        "h size | b"
    );
    // One row in which it differs from the label makes it a feature.
    let odd = "65,::1,-,-,-,Cx,-,1,checked,-,0,normal\n";
    assert_eq!(features(&read(text + odd)), "h size | ");
}

#[test]
fn an_address_that_is_kept_is_a_category() {
    let options = ReadOptions { keep: vec!["src_ip".into()], ..ReadOptions::default() };
    for address in ["10.0.0.1", "167772161"] {
        let inputs = [Input::bytes("flows", format!("src_ip,n,label\n{address},1,normal\n"))];
        assert_eq!(features(&inspect(&inputs, &options).unwrap()), "n | src_ip");
    }
}

#[test]
fn the_finer_label_is_the_class_even_if_the_head_is_all_normal() {
    let head = |row: &str| row.repeat(80_000);
    let cases = [
        format!("n,Label,Attack\n{}2,1,worm\n", head("1,0,Benign\n")),
        format!("n,label,type\n{}2,1,worm\n", head("1,0,normal\n")),
        format!("n,attack_cat,label\n{}2,worm,1\n", head("1000,,0\n")),
        format!("n,attack,category,subcategory\n{}2,1,malware,worm\n", head("1,0,Normal,Normal\n")),
    ];
    for text in cases {
        assert_eq!(classes(&read(&text)), "normal 80000, worm 1", "{}", &text[..30]);
    }
}

#[test]
fn labels_that_disagree_are_named_and_not_guessed() {
    let text = "n,label,category\n1,normal,web\n2,scan,web\n3,normal,mail\n";
    assert!(refusal(text).contains(
        r#"any of "label", "category" could be the label column; name one with --label"#
    ));
    let options = ReadOptions { keep: vec!["category".into()], ..ReadOptions::default() };
    assert_eq!(
        features(&inspect(&[Input::bytes("flows", text)], &options).unwrap()),
        "n | category"
    );
}

#[test]
fn kdd_keeps_a_user_s_own_features_and_never_the_difficulty() {
    let text = kdd(Part::Train, 100, Seed(1));
    let plain = read(&text);
    let Some(schema) = &plain.recipe().schema else { panic!("no schema") };
    let extended = |extra: fn(usize) -> String| -> String {
        text.lines().enumerate().map(|(at, row)| format!("{row},{}\n", extra(at))).collect()
    };
    let numbers = (0..43).map(|at| format!(",{at}")).collect::<String>();
    let indexed =
        extended(|_| "21".into()).lines().map(|row| format!("7,{row}\n")).collect::<String>();
    assert_eq!(rows(&read(format!("{numbers}\n{indexed}"))), rows(&plain));

    for name in ["difficulty", "level", "hardness"] {
        let body = extended(|at| format!("{},{}", 21 - at % 4, at % 7));
        let table = read(format!("{},class,{name},entropy\n{body}", schema.features.join(",")));
        assert_eq!(reason(&table, name), "worked out from the label");
        assert_eq!(
            table.recipe().numbers,
            [&plain.recipe().numbers[..], &["entropy".into()]].concat()
        );
    }
    let unlabelled: String =
        text.lines().map(|row| row.rsplit_once(',').unwrap().0.to_owned() + "\n").collect();
    assert_eq!((read(&unlabelled).len(), features(&read(&unlabelled))), (100, features(&plain)));
}

#[test]
fn a_model_of_the_full_unsw_files_reads_the_testing_set() {
    let ones = |count| vec!["1"; count].join(",");
    let row = |label| {
        format!("10.0.0.1,0x000b,10.0.0.2,53,udp,CON,{},dns,{},{label}\n", ones(7), ones(33))
    };
    let full = read([",0", " Backdoors ,1", "Backdoor,1"].map(row).concat());
    assert_eq!(classes(&full), "normal 1, Backdoor 2");
    assert_eq!([reason(&full, "sport"), reason(&full, "stime")], ["a source port", "a time"]);

    let names = full.recipe().numbers.join(",").replace("smean", "smeansz");
    let test = format!(
        "id,proto,service,state,{names},attack_cat,label\n1,udp,dns,CON,{},Normal,0\n",
        ones(38)
    );
    let test = Table::read_like(&[Input::bytes("test", test)], full.recipe()).unwrap();
    assert_eq!(rows_like(&full, &test), [format!("{:?} [0, 0, 0, -1] normal", [1.0; 38])]);
}

#[test]
fn a_user_s_schema_travels_with_the_recipe() {
    let folder = tempfile::tempdir().unwrap();
    let options =
        ReadOptions { schemas: vec![folder.path().join("site.toml")], ..ReadOptions::default() };
    let schema = "name = 'site'\nfeatures = ['size', 'vlan']\ncategorical = ['vlan']\nlabels = ['verdict']\n\
        normal = 'ok'\nheaderless = ['ticket', 'size', 'vlan']\ntrailing = ['verdict']\n[ignore]\nticket = 'filed later'\n";
    std::fs::write(&options.schemas[0], schema).unwrap();
    let read = |text| Table::read(&[Input::bytes("site", text)], &options);
    let table = read("0,5,10,ok\n77,6,20,worm\n").unwrap();
    assert_eq!(
        (rows(&table), reason(&table, "ticket")),
        (vec!["[5.0] [0] normal".into(), "[6.0] [1] worm".into()], "filed later")
    );
    assert!(read("n,label\n1,0\n").unwrap_err().to_string().contains("do not fit the schema"));

    std::fs::write(&options.schemas[0], schema.replace("normal", "norml")).unwrap();
    assert!(
        read("n,label\n1,0\n")
            .unwrap_err()
            .to_string()
            .contains("site.toml: unknown field `norml`")
    );
    let test = Table::read_like(&[Input::bytes("later", "1,9,20,ok\n")], table.recipe()).unwrap();
    assert_eq!(rows_like(&table, &test), ["[9.0] [1] normal"]);
}

#[test]
fn a_table_keeps_its_times_only_if_every_row_has_one() {
    let csv =
        "ts,bytes,label\n1700000002,1,normal\n2023-11-14 22:13:20,2,scan\n1700000001,3,normal\n";
    let table = read(csv).spilled().unwrap();
    assert_eq!(table.times().unwrap().unwrap(), [1_700_000_002.0, 1.7e9, 1_700_000_001.0]);
    let last = table.filter(|row| row == 2).unwrap();
    assert_eq!(last.times().unwrap().unwrap(), [1_700_000_001.0]);
    assert_eq!(read(format!("{csv},4,normal\n")).times().unwrap(), None);
}
