"""Errors, warnings, Ctrl-C, progress, threads, processes and notebooks."""

import inspect
import multiprocessing
import os
import pickle
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas
import pytest
from conftest import as_samples, command, python, samples

import frostline
from frostline import _hints

ENDLESS = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN max(a + b)"


def test_errors_have_classes_and_hints_in_pythons_spelling(lab):
    with pytest.raises(frostline.NotFoundError) as missing:
        lab.query("RETURN 1", version="v9")
    assert (isinstance(missing.value, LookupError), missing.value.hint) == (
        True,
        "The store retains: v1.",
    )
    with pytest.raises(frostline.InvalidError, match=r"\nhint: .*prune=True") as invalid:
        lab.collect(as_samples(pandas.DataFrame({"code": ["x"]}), family="others"))
    copy = pickle.loads(pickle.dumps(invalid.value))
    assert (type(copy), str(copy)) == (frostline.InvalidError, str(invalid.value))
    with pytest.raises(frostline.LimitError, match=r"max_rows=\.\.\."):
        lab.slice(keys="lab:samples:s1", depth=2, max_rows=1).counts()
    with pytest.raises(frostline.LimitError):
        lab.query(ENDLESS, timeout=0.01)
    with pytest.raises(frostline.InvalidError, match="dpeth"):
        lab.slice(keys="lab:samples:s1", dpeth=2)

    Path("store.ids.sqlite").unlink()
    with pytest.raises(frostline.DamagedError):
        lab.collect(samples())


@pytest.mark.parametrize(
    ("hint", "respelled"),
    [
        ("Choose one, as in --id-base lab.", "Choose one, as in id_base='lab'."),
        ("Collect with --as-of CAPSULE --retain NAME.", "Collect with as_of=CAPSULE retain=NAME."),
        ("Run `frostline ledger split x --diverged`.", None),
        ("Run this:\n  frostline ledger rename L a b --merge", None),
        ("Add --unheard-of.", None),
    ],
)
def test_only_options_are_respelled(hint, respelled):
    assert _hints.in_python(hint) == (respelled or hint)


def test_each_respelled_option_is_a_keyword():
    classes = (frostline.Project, frostline.Ledger, frostline.Slice)
    calls = [it for kind in classes for _, it in inspect.getmembers(kind, inspect.isfunction)]
    calls += [frostline.open, frostline.verify]
    keywords = {name for call in calls for name in inspect.signature(call).parameters}
    named = {name for it in _hints.SPELLINGS.values() for name in re.findall(r"(\w+)=", it)}
    assert {name for name in named - keywords if not name.startswith("max_")} == set()


def test_a_password_stays_out_of_messages(project):
    with pytest.raises(frostline.FrostlineError) as refused:
        project.collect("postgres://user:hunter2@127.0.0.1/lab")
    assert "hunter2" not in str(refused.value)


def test_warnings_point_at_the_caller_and_nothing_is_printed(capfd):
    project = frostline.open("store")
    with pytest.warns(frostline.FrostlineWarning, match=r"(?s)UNSTABLE.*new_key\(\)") as warned:
        project.collect(samples())
    assert warned[0].filename == __file__
    with pytest.warns(frostline.FrostlineWarning) as warned:
        project.query("MATCH (s:Smaple) RETURN s")
    assert ["Smaple" in str(it.message) for it in warned] == [True, False]
    assert tuple(capfd.readouterr()) == ("", "")


def test_progress_names_each_stage(project):
    seen = []
    project.collect(samples(), progress=lambda stage, _: seen.append(stage))
    stages = ["reading", "planning", "writing"]
    assert [stage for stage in dict.fromkeys(seen) if stage in stages] == stages


@pytest.fixture
def ctrl_c():
    """A shell starts its background jobs with Ctrl-C ignored, and Python then leaves it so."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def test_ctrl_c_ends_a_query_while_other_threads_run(lab, ctrl_c):
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        lab.query(ENDLESS)
    assert lab.query("RETURN 1 AS one").to_pylist() == [{"one": 1}]


def test_ctrl_c_in_a_collect_changes_nothing(lab, ctrl_c):
    before = Path("store.ids.sqlite").read_bytes(), lab.status()["digest"]
    os.mkfifo("jobs")

    def interrupt(stage, _):
        # The collect waits for the pipe, so it cannot have finished by now.
        threading.Timer(0.5, Path("jobs").write_text, ['{"workspace": "w", "job": "j"}']).start()
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        lab.collect("jobs", progress=interrupt)
    assert (Path("store.ids.sqlite").read_bytes(), lab.status()["digest"]) == before
    assert not Path("store.ids.sqlite.lock").exists()


def add_job(project, number):
    while True:
        try:
            project.collect([{"workspace": "w", "job": number}])
        except frostline.RetryError:
            continue
        many = project.query("UNWIND range(1, 100000) AS n RETURN n")
        return project.entry(f"w:{number}")["id"], many.to_arrow().num_rows


def check_jobs_added(results):
    assert sorted(results) == [(f"lab.runs-1-{number}", 100000) for number in (1, 2, 3, 4)]


def test_threads_share_a_project(lab):
    with ThreadPoolExecutor(4) as pool:
        check_jobs_added(pool.map(add_job, [lab] * 4, range(4)))


INHERITED = {}


def add_job_to_inherited(number):
    return add_job(INHERITED["project"], number)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("passed", ["by pickle", "by fork"])
def test_workers_use_a_project_after_a_fork(lab, passed, monkeypatch):
    lab.query("UNWIND range(1, 100000) AS n RETURN n").to_pylist()
    monkeypatch.setitem(INHERITED, "project", lab)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        if passed == "by fork":
            results = pool.map_async(add_job_to_inherited, range(4))
        else:
            results = pool.starmap_async(add_job, [(lab, number) for number in range(4)])
        check_jobs_added(results.get(timeout=120))


def test_notebooks_show_users_text_as_text(project):
    text = "<script>alert(1)</script>"
    table = as_samples(pandas.DataFrame({"code": ["s1"], "note": [text]}))
    table.settings["label"] = text
    report = project.collect(table, retain="v1")
    live = project.slice(keys="lab:samples:s1", version="v1")
    rows = project.query("MATCH (s) RETURN s.note")
    for shown in (live, live.freeze("a.arrow"), rows):
        assert "&lt;script&gt;" in shown._repr_html_() and "<script" not in shown._repr_html_()
    assert report.digest in report._repr_html_()
    assert repr(live) == f"<Slice of {report.digest[:12]}: 1 active, 0 required, 0 boundary>"
    assert pickle.loads(pickle.dumps(report)).to_dict() == report.to_dict()


def test_every_public_name_has_a_docstring():
    public = [getattr(frostline, name) for name in frostline.__all__]
    kinds = [it for it in public if inspect.isclass(it) and not issubclass(it, BaseException)]
    members = [it for kind in kinds for name, it in inspect.getmembers(kind) if name[0] != "_"]
    assert [it for it in public + members if not it.__doc__] == []


def test_the_command_keeps_its_exit_statuses():
    assert command("--version").stdout == f"frostline {frostline.__version__}\n"
    assert [command(*it).returncode for it in (["status"], ["--unheard-of"])] == [1, 2]


def test_importing_loads_nothing_slow():
    ran = python("import sys, frostline; print({'inspect', 'json', 'logging'} & set(sys.modules))")
    assert ran.stdout == "set()\n"
