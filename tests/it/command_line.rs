//! What all commands have in common.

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
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Sandbox::new().command("completions bash").stdout(writer).run().ok();
    assert_eq!(output.stderr, "");
}

#[test]
fn a_misplaced_url_is_repeated_without_its_password() {
    for url in ["postgres://ada:hun/ter2@db/lab", "postgres://db/lab?password=hun&ter2"] {
        let output = Sandbox::new().command("completions bash").arg(url).run();
        assert!(output.stderr.contains("db/lab") && !output.stderr.contains("ter2"), "{output}");
    }
}
