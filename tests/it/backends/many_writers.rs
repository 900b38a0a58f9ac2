use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use super::{POSTGRES, new_ledger_url, postgres, s3, variable, write_jobs};
use crate::harness::Sandbox;

const WRITERS: usize = 8;
const ROUNDS: usize = 12;

#[test]
fn no_printed_id_is_lost_or_reused_across_kills_and_server_restarts() {
    let Some(url) = new_ledger_url() else { return };
    let folder = variable("FROSTLINE_TEST_POSTGRES_FOLDER").unwrap();
    let _alone = POSTGRES.write();
    let sandbox = Sandbox::signed();
    sandbox.run(&format!("ledger init {url} --series 1 --base f=t.f")).ok();

    let (begun, killed) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let assign = |writer: usize, round: usize| {
        // Each set overlaps those of the neighbouring writers, and each writer has its own order.
        let keys: Vec<_> = (0..301)
            .map(|n| format!("w:{round}-{}", writer * 100 + n * (writer * 7 + 1) % 301))
            .collect();
        let command = sandbox.command(&format!("ledger assign {url} --family f"));
        let mut child = command.stdin(keys.join("\n")).spawn();
        begun.fetch_add(1, Ordering::Relaxed);
        let is_doomed = (writer + round).is_multiple_of(3);
        if is_doomed {
            thread::sleep(Duration::from_millis((round * round * 7 + writer * 5) as u64));
            child.kill().unwrap();
        }
        let output = sandbox.wait(child);
        if output.code.is_none() && is_doomed {
            killed.fetch_add(1, Ordering::Relaxed);
        } else {
            assert_eq!(
                (output.code, output.stdout.lines().count()),
                (Some(0), keys.len()),
                "{output}"
            );
        }
        let ids = output.stdout.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
        keys.into_iter().zip(ids.map(String::from)).collect::<Vec<_>>()
    };
    let printed: Vec<_> = thread::scope(|scope| {
        let rounds = |writer| {
            move || (0..ROUNDS).flat_map(|round| assign(writer, round)).collect::<Vec<_>>()
        };
        let writers: Vec<_> = (0..WRITERS).map(|writer| scope.spawn(rounds(writer))).collect();
        // An immediate stop is a crash: the server recovers from its log.
        for (after, mode) in [(20, "immediate"), (45, "fast"), (70, "immediate")] {
            while begun.load(Ordering::Relaxed) < after && !writers.iter().all(|w| w.is_finished())
            {
                thread::sleep(Duration::from_millis(5));
            }
            let restart = format!("{folder}/pg_ctl restart --silent --log=log --mode={mode}");
            sandbox.program("sh", &restart).run().ok();
        }
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    assert!(killed.into_inner() > 0);

    sandbox.run(&format!("ledger verify {url}")).ok();
    let bindings = sandbox.run(&format!("ledger bindings {url} --format jsonl")).ok();
    let (keys, ids) = (bindings.column("key"), bindings.column("id"));
    let ledger: BTreeMap<_, _> = keys.iter().zip(&ids).collect();
    assert_eq!(ledger.len(), keys.len(), "a key is bound twice");
    assert_eq!(BTreeSet::from_iter(&ids).len(), ids.len(), "an id is bound twice");
    assert!(printed.len() >= WRITERS * ROUNDS * 200);
    for (key, id) in &printed {
        assert_eq!(ledger.get(key), Some(&id), "{key}");
    }
}

#[test]
fn collects_that_race_on_s3_lose_nothing() {
    let mut sandbox = Sandbox::signed();
    let (Some(store), Some((ledger, _up))) = (s3(&mut sandbox), postgres()) else { return };
    let racers: Vec<_> = (0..3)
        .map(|racer| {
            write_jobs(
                &sandbox,
                &format!("{racer}.jsonl"),
                (0..20).map(|job| format!("{racer}-{job}")),
            );
            let places = format!("--into {store} --id-ledger {ledger} --id-base t");
            sandbox.command(&format!("collect {racer}.jsonl {places}")).spawn()
        })
        .collect();
    racers.into_iter().for_each(|racer| drop(sandbox.wait(racer).ok()));

    let pairs = |command: String| {
        let rows = sandbox.run(&format!("{command} --format jsonl")).ok();
        rows.column("key").into_iter().zip(rows.column("id")).collect::<BTreeMap<_, _>>()
    };
    let entries = pairs(format!("entries --store {store}"));
    assert_eq!(entries.len(), 3 * 20 * 2);
    assert_eq!(entries, pairs(format!("ledger bindings {ledger}")));
}
