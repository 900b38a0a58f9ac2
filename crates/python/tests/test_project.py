"""The whole job, and each of the command's other tasks."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from conftest import ROOT, command, cuts, samples

import frostline


def ids(rows):
    return [row["id"] for row in rows]


def test_a_rebuilt_store_has_the_same_ids_and_validates_the_capsule(lab):
    before = lab.entries().to_pylist()
    capsule = lab.slice(keys="lab:samples:s1", depth=2, version="v1").freeze("figure.arrow")
    shutil.rmtree("store")
    with pytest.raises(frostline.NotFoundError):
        lab.validate(capsule)

    shuffled = samples()
    shuffled.data = shuffled.data.iloc[[2, 0, 1]]
    report = lab.collect([cuts(), shuffled], retain="v1")
    assert (report.digest, report.new_ids) == (capsule.version, 0)
    assert lab.entries().to_pylist() == before
    assert lab.validate("figure.arrow") == {
        "fingerprint": capsule.fingerprint,
        "version": capsule.version,
        "unchecked": None,
    }


def test_python_and_the_command_freeze_the_same_bytes(lab):
    query = "MATCH (s:Sample) WHERE s.mass > $m RETURN s"
    lab.slice(query=query, parameters={"m": 5}, depth=1, version="v1").freeze("ours.arrow")
    selector = ["--query", query, "--param", "m=5", "--depth", 1, "--version", "v1"]
    assert command("slice", "freeze", *selector, "-o", "theirs.arrow").returncode == 0
    assert Path("ours.arrow").read_bytes() == Path("theirs.arrow").read_bytes()


def test_listed_sources_are_collected_and_rebuilt(own_key):
    shutil.copytree(ROOT / "docs" / "example", "campaign")
    project = frostline.init("campaign", "campaign/jobs.jsonl")
    report = project.collect(retain="paper", message="As submitted")
    assert [row["message"] for row in project.log()] == ["As submitted"]
    assert project.collect([]).digest == report.digest

    shutil.rmtree("campaign/store")
    assert project.status()["not_rebuilt"] == ["paper"]
    assert [(it["name"], it["digest"]) for it in project.rebuild()] == [("paper", report.digest)]
    assert project.check()["ledger"] == project.ledger.location


def test_a_project_is_found_from_below_and_survives_a_change_of_folder(lab, monkeypatch):
    Path("notebooks").mkdir()
    monkeypatch.chdir("notebooks")
    found = frostline.open()
    monkeypatch.chdir("/")
    assert found.folder.samefile(lab.folder)
    assert len(found.entries().to_pylist()) == 3


def test_versions_are_compared_restored_released_and_copied(lab):
    first = lab.versions().to_pylist()[0]["digest"]
    report = lab.collect([samples((1.5, 4.5, 9.0)), cuts()], retain="v2")
    assert report.counts["revised"] == 1
    assert report.to_dict()["revised"][0]["key"] == "lab:samples:s2"
    (change,) = lab.diff("v1", "v2")
    assert (change["change"], change["differs"]) == ("revised", "mass")
    (fate,) = lab.resolve(f"{change['id']}@{change['old_digest']}")
    assert fate["status"] == "revised"

    assert lab.push("v2", "../mirror")["objects"] > 0
    assert lab.restore("v1") == first
    assert lab.entry("lab:samples:s2")["properties"] == {"code": "s2", "mass": 4.0}
    assert lab.release("v2") == report.digest
    assert lab.gc()["generations"] > 0
    lab.pull("v2", "../mirror", new_name="back")
    assert lab.entry(change["id"], version="back")["properties"]["mass"] == 4.5


def test_a_query_sees_what_another_writer_has_done(lab):
    total = "MATCH (s) RETURN sum(s.mass) AS total"
    assert lab.query(total).to_pylist() == [{"total": 14.5}]
    frostline.open().collect([samples((1.0, 1.0, 1.0)), cuts()])
    assert lab.query(total).to_pylist() == [{"total": 3.0}]
    assert lab.query(total, version="v1").to_pylist() == [{"total": 14.5}]


def test_a_dry_run_writes_nothing(project):
    with pytest.warns(frostline.FrostlineWarning, match="would create a NEW ID LEDGER"):
        report = project.collect(samples(), dry_run=True)
    assert (report.dry_run, report.counts["new"]) == (True, 3)
    assert not Path("store.ids.sqlite").exists()


def test_search_describe_and_explain(lab):
    assert ids(lab.search("s2")) == lab.ledger.lookup("lab:samples:s2")
    assert ids(lab.slice(search="s2").rows()) == ids(lab.search("s2"))
    assert ("label", "Sample", "mass", 3) in [
        (it["kind"], it["name"], it["property"], it["count"]) for it in lab.describe()
    ]
    assert "CUT_FROM" in lab.explain("MATCH (s)-[:CUT_FROM]->(t) RETURN s, t")


def test_capsules_are_read_revised_rerun_and_projected(lab):
    one, two, three = lab.ledger.lookup([f"lab:samples:s{n}" for n in (1, 2, 3)])
    live = lab.slice(ids=one, depth=1, version="v1")
    capsule = live.freeze("a.arrow")
    assert capsule.rows().to_pylist() == live.rows().to_pylist()
    assert capsule.counts()["active"] == {"entry": 2, "link": 1}
    assert ids(capsule.rows("boundary", kind="entry")) == [three]
    assert ids(capsule.why(two)) == [one, two]

    wider = lab.revise(capsule, include=three).freeze("b.arrow")
    assert three in ids(capsule.diff(wider))
    with pytest.raises(frostline.InvalidError, match="replace=True"):
        live.freeze("b.arrow")

    lab.collect([samples((2.0, 4.0, 9.0)), cuts()])
    assert [(it["id"], it["differs"]) for it in lab.rerun(capsule)] == [(one, "mass")]
    lab.project_capsule(capsule, retain="small", into="../public")
    assert ids(frostline.open("../public").entries(version="small")) == [one, two]
    assert capsule.fingerprint in capsule.view().read_text()
    assert "Family, Given" in capsule.cite("bibtex", authors="Family, Given", year=2027)


def test_pages_have_values_only_if_the_project_writes_them(project):
    project.collect(samples((1234.5,)), retain="v1")
    capsule = project.slice(keys="lab:samples:s1", version="v1").freeze("a.arrow")
    assert "1234.5" not in capsule.view().read_text()
    assert "1234.5" in project.view(capsule).read_text()
    assert project.site("public", version="v1")["entries"] == 1
    assert any("1234.5" in page.read_text() for page in Path("public/id").rglob("*.html"))


def test_a_slice_converts_to_networkx(lab):
    graph = lab.slice(keys="lab:samples:s3", depth=1).to_networkx()
    ((start, end, link),) = graph.edges(data=True)
    assert link == {"saw": "disc", "_type": "CUT_FROM", "_active": True}
    assert graph.nodes[start] == {"code": "s3", "mass": 9.0, "_labels": ["Sample"], "_active": True}
    assert graph.nodes[end]["code"] == "s2"


def test_a_deposit_verifies_until_it_is_changed(lab, own_key):
    capsule = lab.slice(keys="lab:samples:s1", depth=2, version="v1").freeze("figure.arrow")
    done = lab.export(capsule, "deposit.zip", title="Cuts", license="CC0-1.0", format="csv")
    assert done == {"entries": 3, "links": 2, "evidence": 0, "signer": own_key}
    found = frostline.verify("deposit.zip", trusted_keys=own_key, fingerprint=capsule.fingerprint)
    assert found == json.loads(command("verify", "deposit.zip", "--json").stdout)

    with zipfile.ZipFile("deposit.zip") as archive:
        archive.extractall("copy")
    (table,) = [path for path in Path("copy").rglob("*.csv") if "9.0" in path.read_text()]
    table.write_bytes(table.read_bytes().replace(b"9.0", b"9.5"))
    with pytest.raises(frostline.DamagedError, match=table.name):
        frostline.verify(next(Path("copy").rglob("README.md")).parent)


def test_the_ledger_is_edited_by_hand(lab):
    ledger = lab.ledger
    one, two = ledger.lookup(["lab:samples:s1", "lab:samples:s2"])
    assert ledger.rename({"lab:samples:s1": "lab:samples:t1"}, reason="relabelled") == 1
    assert ledger.lookup(["lab:samples:s1", "lab:samples:t1"]) == [None, one]
    assert ledger.rename_workspace("lab", "chem") == 3

    ledger.withdraw(two, reason="contaminated", replaced_by=one)
    assert [it["status"] for it in lab.resolve(two)] == ["withdrawn"]
    ledger.reinstate(two, reason="it was clean")
    assert "contaminated" in [it["reason"] for it in ledger.history(two)]

    ledger.add_families({"notes": "lab.notes"})
    assert ledger.assign(["a", "b", "a"], "notes") == [f"lab.notes-1-{n}" for n in (1, 2, 1)]
    with pytest.raises(frostline.InvalidError, match="no_content=True"):
        ledger.alias("c", "lab.notes-1-1")
    ledger.alias("c", "lab.notes-1-1", no_content=True)
    assert ledger.split("c") == "lab.notes-1-3"
    ledger.join("b", "lab.notes-1-3", no_content=True)
    assert {it["key"]: it["alias"] for it in ledger.bindings()}["b"] is True
    assert any("frostline.lock" in name for name in ledger.verify())


def test_a_withdrawn_member_is_warned_of_and_not_frozen(lab):
    capsule = lab.slice(keys="lab:samples:s1", version="v1").freeze("a.arrow")
    lab.ledger.withdraw("lab.samples-1-1", reason="contaminated")
    with pytest.warns(frostline.FrostlineWarning, match="contaminated"):
        lab.validate(capsule)
    again = lab.slice(keys="lab:samples:s1", version="v1")
    with pytest.raises(frostline.InvalidError, match="allow_withdrawn=True"):
        again.freeze("b.arrow")
    assert again.freeze("b.arrow", allow_withdrawn=True).fingerprint == capsule.fingerprint


def test_copies_of_a_ledger_are_merged(lab):
    assert lab.ledger.copy_to("../theirs.sqlite") == len(lab.ledger.log().to_pylist())
    (theirs,) = frostline.open_ledger("../theirs.sqlite").assign("w:theirs", "samples")
    assert lab.ledger.assign("w:ours", "samples") == [theirs]
    with pytest.raises(frostline.InvalidError, match="renumber=True"):
        lab.ledger.merge("../theirs.sqlite")
    assert lab.ledger.merge("../theirs.sqlite", renumber=True) == {theirs: "lab.samples-1-5"}


def test_what_the_first_release_wrote_validates(shared):
    shutil.copytree(shared / "format-1", "old")
    capsule = frostline.Capsule("old/first.arrow")
    assert frostline.open("old/store").validate(capsule)["version"] == capsule.version


def test_a_first_cell_can_run_twice_and_leaves_nothing_to_collect(own_key):
    for _ in range(2):
        assert frostline.new_key(exist_ok=True) == own_key
        project = frostline.init("again", id_base="again")
        project.collect(samples(), retain="v1")
    assert project.status()["sources"] == {}
    with pytest.raises(frostline.InvalidError):
        frostline.new_key()
