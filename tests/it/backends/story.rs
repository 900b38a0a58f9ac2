use super::{postgres, s3, versions};
use crate::harness::{Sandbox, shared};

const SELECTOR: &str = "--key air:places:airport|TXL --depth 2 --direction out --link-type route";

fn collect(sandbox: &Sandbox, release: &str, store: &str, ledger: &str) {
    let places = format!("--into {store} --id-ledger {ledger} --id-base air");
    sandbox.run(&format!("collect air/{release}/tables.toml {places} --retain {release}")).ok();
}

fn freeze(sandbox: &Sandbox, store: &str, file: &str) -> Vec<u8> {
    sandbox.run(&format!("slice freeze --store {store} --version 0.86 {SELECTOR} -o {file}")).ok();
    sandbox.read(file)
}

#[test]
fn air_routes_on_postgres_and_s3_equal_air_routes_on_files() {
    let mut sandbox = Sandbox::signed();
    let Some(air) = shared("air-routes") else { return };
    let (Some(store), Some((ledger, _up))) = (s3(&mut sandbox), postgres()) else { return };
    sandbox.copy(air, "air");

    collect(&sandbox, "0.86", &store, &ledger);
    let capsule = freeze(&sandbox, &store, "txl.arrow");
    sandbox.run(&format!("ledger copy {ledger} copy.sqlite")).ok();
    collect(&sandbox, "0.87", &store, &ledger);
    sandbox.run(&format!("capsule validate txl.arrow --store {store}")).ok();

    // The second copy extends the first, and a rebuild over it has nothing to add.
    sandbox.run(&format!("ledger copy {ledger} copy.sqlite")).ok();
    let copy = sandbox.read("copy.sqlite");
    collect(&sandbox, "0.86", "local", "copy.sqlite");
    collect(&sandbox, "0.87", "local", "copy.sqlite");
    assert!(sandbox.read("copy.sqlite") == copy);
    assert_eq!(versions(&sandbox, "local"), versions(&sandbox, &store));
    assert!(freeze(&sandbox, "local", "local.arrow") == capsule);

    let rebuilt = s3(&mut sandbox).unwrap();
    collect(&sandbox, "0.86", &rebuilt, &ledger);
    sandbox.run(&format!("capsule validate txl.arrow --store {rebuilt}")).ok();
    assert!(freeze(&sandbox, &rebuilt, "rebuilt.arrow") == capsule);

    sandbox.run(&format!("pull 0.86 --from {store} --store pulled")).ok();
    sandbox.run("capsule validate txl.arrow --store pulled").ok();
    let search = sandbox.program("grep", "-r s3cret pulled home txl.arrow copy.sqlite").run();
    assert_eq!(search.code, Some(1), "the password was stored: {search}");
}
