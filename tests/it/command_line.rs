//! What all commands have in common.

use crate::campaign::{FREEZE, collected};
use crate::harness::Sandbox;

#[test]
fn arguments_that_do_not_parse_exit_with_2() {
    insta::assert_snapshot!(Sandbox::new().run("completions cmd"), @"
    --- stderr
    error: invalid value 'cmd' for '<SHELL>'
      [possible values: bash, elvish, fish, powershell, zsh]

    For more information, try '--help'.
    --- exit 2
    ");
}

#[test]
fn completions_are_a_script_that_bash_accepts() {
    let sandbox = Sandbox::new();
    sandbox.write("script", sandbox.run("completions bash").ok().stdout);
    let loaded =
        sandbox.program("bash", "-c 'source ./script && complete -p frostline'").run().ok();
    assert!(loaded.stdout.contains("-F _frostline"), "{loaded}");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = collected("");
    sandbox.run(&format!("{FREEZE} -o paper.arrow")).ok();
    sandbox.run("collect later.jsonl --into store").ok();
    let listings = [
        "entries --store store",
        "resolve oxides:compare --store store",
        "query 'MATCH (n) RETURN n' --store store",
        "slice show --store store --key oxides:compare",
        "capsule show paper.arrow",
        "capsule rerun paper.arrow --store store",
        "version list --store store",
        "version diff paper --store store",
        "ledger bindings store.ids.sqlite",
        "ledger log store.ids.sqlite",
    ];
    let formats = ["table", "jsonl", "csv", "arrow"];
    let listings = listings.map(|it| formats.map(|format| format!("{it} --format {format}")));
    let others = [
        "completions bash",
        "ledger dump store.ids.sqlite",
        "ledger lookup store.ids.sqlite oxides:compare",
        "collect later.jsonl --into store --json",
        "capsule view paper.arrow -o /dev/stdout",
    ];
    for command in listings.as_flattened().iter().map(String::as_str).chain(others) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox.command(command).stdout(writer).run();
        let is_quiet = output.stderr.lines().all(|line| line.contains(" signed "));
        assert!(output.code == Some(0) && is_quiet, "{command}\n{output}");
    }
}

#[test]
fn a_misplaced_url_is_repeated_without_its_password() {
    for url in ["postgres://ada:hun/ter2@db/lab", "postgres://db/lab?password=hun&ter2"] {
        let output = Sandbox::new().command("completions bash").arg(url).run();
        assert!(output.stderr.contains("db/lab") && !output.stderr.contains("ter2"), "{output}");
    }
}
