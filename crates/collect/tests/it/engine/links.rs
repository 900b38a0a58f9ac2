use super::world::{World, job};

const FROM_A: &str = r#""start":{"job":"a","role":"e"}"#;

#[track_caller]
fn check(world: &World, expected: &[&str]) {
    assert_eq!(world.links().iter().collect::<Vec<_>>(), expected);
}

#[test]
fn a_job_is_linked_to_its_inputs_their_runs_and_its_outputs() {
    let world = World::new();
    let derived = r#"{"workspace":"w","job":"b",
        "inputs":{"start":{"job":"a","role":"e"},"after":{"job":"a"}},
        "outputs":{"half":{"family":"records","product_of":["start","log"]},"log":{"family":"files"}}}"#;
    world.collect(&[job("a", &[("e", 1)], ""), derived.replace('\n', "")]);
    check(
        &world,
        &[
            "w.files-1-1 GENERATED_BY w.runs-1-2 log",
            "w.records-1-1 GENERATED_BY w.runs-1-1 e",
            "w.records-1-2 DERIVED_FROM w.files-1-1 w:b:half<log",
            "w.records-1-2 DERIVED_FROM w.records-1-1 w:b:half<start",
            "w.records-1-2 GENERATED_BY w.runs-1-2 half",
            "w.runs-1-2 INFORMED_BY w.runs-1-1 after",
            "w.runs-1-2 INFORMED_BY w.runs-1-1 start",
            "w.runs-1-2 USED w.records-1-1 start",
        ],
    );
}

#[test]
fn an_input_waits_for_its_producer_and_waits_again_when_that_vanishes() {
    let world = World::new();
    let waiting = world.collect(&[job("b", &[], FROM_A)]);
    assert_eq!(waiting.pending_inputs[0].target, "w:a:e");
    check(&world, &[]);

    let arrived = world.collect(&[job("a", &[("e", 1)], "")]);
    assert_eq!((arrived.pending_inputs.len(), arrived.links_added), (0, 3));

    let vanished = world.collect(&[job("a", &[], "")]);
    assert_eq!((vanished.pending_inputs, vanished.links_removed), (waiting.pending_inputs, 3));
    check(&world, &[]);
}

#[test]
fn a_consumer_follows_its_own_producer_when_twins_part() {
    let world = World::new();
    world.collect(&[
        job("first", &[("e", 1)], ""),
        job("a", &[("e", 1)], ""),
        job("b", &[], FROM_A),
    ]);
    assert!(world.links().contains("w.runs-1-3 USED w.records-1-1 start"));
    world.collect(&[job("a", &[("e", 2)], "")]);
    world.split("w:a:e");
    world.collect(&[""]);
    check(
        &world,
        &[
            "w.records-1-1 GENERATED_BY w.runs-1-1 e",
            "w.records-1-2 GENERATED_BY w.runs-1-2 e",
            "w.runs-1-3 INFORMED_BY w.runs-1-2 start",
            "w.runs-1-3 USED w.records-1-2 start",
        ],
    );
}

#[test]
fn an_input_by_id_names_no_run() {
    let world = World::new();
    world.collect(&[job("b", &[], r#""x":{"id":"w.records-1-1"},"y":{"id":"10.1/z"}"#)]);
    let public = r#"{"workspace":"w","job":"p","outputs":{"z":{"family":"papers","id":"10.1/z"}}}"#;
    world.collect(&[&job("a", &[("e", 1)], ""), public]);
    check(
        &world,
        &[
            "10.1/z GENERATED_BY w.runs-1-3 z",
            "w.records-1-1 GENERATED_BY w.runs-1-2 e",
            "w.runs-1-1 USED 10.1/z y",
            "w.runs-1-1 USED w.records-1-1 x",
        ],
    );
}
