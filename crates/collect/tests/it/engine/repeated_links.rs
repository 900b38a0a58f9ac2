//! Keys that share an id, and each have the same link.

use std::fs;

use frostline_collect::{CollectError, Report, Source};

use super::world::{World, job};

/// Collects manifests that each have the row `1`. Each is its workspace and the lines of its links.
fn tables(world: &World, manifests: &[(&str, &str)]) -> Result<Report, CollectError> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("rows.csv"), "name\n1\n").unwrap();
    let open = |&(name, links): &(&str, &str)| {
        let manifest = format!(
            "workspace = '{name}'
            entries = [{{ file = 'rows.csv', family = 'rows', label = 'Row', key = ['name'] }}]
            [[links]]
            file = '{name}.csv'
            type = 'CITES'
            from = {{ source_key_column = 'from' }}
            to = {{ source_key_column = 'to' }}"
        );
        let path = folder.path().join(format!("{name}.toml"));
        fs::write(path.with_extension("csv"), format!("from,to,weight\n{links}")).unwrap();
        fs::write(&path, manifest).unwrap();
        Source::open(&path).unwrap()
    };
    world.try_collect(manifests.iter().map(open).collect())
}

fn citations(world: &World) -> Vec<String> {
    world.links().into_iter().filter(|link| link.contains("CITES")).collect()
}

fn citation(world: &World, from: &str, to: &str) -> String {
    format!("{} CITES {}", world.id(from), world.id(to))
}

const T: (&str, &str) = ("t", "t:rows:1,w:a,1");
const U: (&str, &str) = ("u", "u:rows:1,w:a,1");

/// The rows of `t` and `u` are one thing, and there is a job for them to cite.
fn joined_rows() -> World {
    let world = World::new();
    world.collect(&[job("a", &[], "")]);
    tables(&world, &[("t", ""), ("u", "")]).unwrap();
    assert!(world.join("u:rows:1", &world.id("t:rows:1")));
    world
}

#[test]
fn a_link_that_two_manifests_give_stays_until_both_drop_it() {
    for (first, second) in [(T, U), (U, T)] {
        for (leaving, staying) in [("t", "u"), ("u", "t")] {
            let world = joined_rows();
            tables(&world, &[first]).unwrap();
            let digest = tables(&world, &[second]).unwrap().digest;
            let once = [citation(&world, "t:rows:1", "w:a")];
            assert_eq!(citations(&world), once);

            let rebuilt = world.with_new_store();
            tables(&rebuilt, &[first, second]).unwrap();
            assert_eq!(rebuilt.collect(&[job("a", &[], "")]).digest, digest);

            let head = world.store.head_if_any().unwrap();
            tables(&world, &[first]).unwrap();
            assert_eq!(world.store.head_if_any().unwrap(), head);

            tables(&world, &[(leaving, "")]).unwrap();
            assert_eq!(citations(&world), once);
            tables(&world, &[(staying, "")]).unwrap();
            assert_eq!(citations(&world), [""; 0]);
        }
    }
}

/// No row of either manifest is shared here, so nothing else has the other's links looked up.
#[test]
fn links_to_twin_outputs_are_one_until_a_manifest_or_a_twin_goes() {
    let twins = || {
        let world = World::new();
        world.collect(&[job("a", &[("x", 1)], ""), job("b", &[("x", 1)], ""), job("c", &[], "")]);
        tables(&world, &[("t", "w:c,w:a:x,1")]).unwrap();
        tables(&world, &[("u", "w:c,w:b:x,1")]).unwrap();
        assert_eq!(citations(&world), [citation(&world, "w:c", "w:a:x")]);
        world
    };
    for (leaving, target) in [("t", "w:b:x"), ("u", "w:a:x")] {
        let world = twins();
        tables(&world, &[(leaving, "")]).unwrap();
        assert_eq!(citations(&world), [citation(&world, "w:c", target)]);

        let mut world = twins();
        world.options.drop_workspaces.extend([leaving.to_owned()]);
        world.try_collect(Vec::new()).unwrap();
        assert_eq!(citations(&world), [citation(&world, "w:c", target)]);
    }
    let world = twins();
    assert!(world.split("w:b:x"));
    world.collect(&[job("b", &[("x", 2)], "")]);
    assert_eq!(citations(&world), ["w:a:x", "w:b:x"].map(|to| citation(&world, "w:c", to)));
}

#[test]
fn one_link_with_two_weights_is_refused_with_its_keys() {
    let heavier = ("u", "u:rows:1,w:a,2");
    let both = ("t", "t:rows:1,w:a,1\nu:rows:1,w:a,2");
    for (before, refused) in [(&[T][..], &[heavier][..]), (&[], &[T, heavier]), (&[], &[both])] {
        let world = joined_rows();
        tables(&world, before).unwrap();
        let head = world.store.head_if_any().unwrap();
        assert_eq!(
            tables(&world, refused).unwrap_err().to_string(),
            "the \"CITES\" links from \"t:rows:1\" to \"w:a\" and from \"u:rows:1\" to \"w:a\" have \
             different properties, but are one link, since their ends have the same ids"
        );
        assert_eq!(world.store.head_if_any().unwrap(), head);
    }
}
