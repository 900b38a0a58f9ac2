"""PostgreSQL and S3 on loopback, each beside the same work on a SQLite file and a folder.

The servers share our cores and there is no latency, so this shows what the backends cost in
processor time. `docs/reference/backends.md` counts the round trips.
"""

import hashlib
import itertools
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from urllib.parse import unquote, urlsplit

from .measure import Bench, Timing, agree, median, report

APPENDS = 50
SIGN = ["--seal-key", "key.seed"]
NUMBERS = itertools.count()


@dataclass
class Side:
    """The newest ledger and store of the remote or the local side."""

    bench: Bench
    is_remote: bool
    ledger: str = ""
    store: str = ""

    def new_ledger(self) -> None:
        name = f"ledger_{os.getpid()}_{next(NUMBERS)}"
        self.ledger = f"postgres://?schema={name}" if self.is_remote else f"{name}.sqlite"

    def new_store(self) -> str:
        name = f"store_{os.getpid()}_{next(NUMBERS)}"
        return f"s3://frostline/{name}" if self.is_remote else name

    @property
    def capsule(self) -> str:
        return "remote.arrow" if self.is_remote else "local.arrow"

    def printed(self, *arguments: object, stdin: str = os.devnull) -> Timing:
        """Times a command whose answer is its output."""
        timing = self.bench.frostline(*arguments, stdin=stdin)
        with open(self.bench.folder / "out", "rb") as file:
            timing.answer = hashlib.file_digest(file, "sha256").hexdigest()
        return timing

    def counted(self, *arguments: object) -> Timing:
        """Times a command whose answer is the number of objects that it reports."""
        timing = self.bench.frostline(*arguments)
        said = "".join((self.bench.folder / name).read_text() for name in ["out", "errors"])
        timing.answer = re.findall(r"([\d,]+) objects?", said)[0]
        return timing

    def collect(self, source: str, *more: str) -> Timing:
        timing = self.bench.collect(source, self.store, "--id-ledger", self.ledger, *more)
        timing.answer = self.printed("version", "list", "--store", self.store).answer
        return timing


Compare = Callable[[str, Callable[[Side], Timing]], None]


def run(bench: Bench) -> None:
    endpoint = os.environ.get("FROSTLINE_TEST_S3", "")
    if not (endpoint.startswith("http://127.0.0.1:") and "FROSTLINE_TEST_POSTGRES" in os.environ):
        raise SystemExit("this group needs PostgreSQL's `initdb`, `openssl` and SeaweedFS's `weed`")
    server = urlsplit(os.environ["FROSTLINE_TEST_POSTGRES"])
    bench.variables = {
        "PGHOST": str(server.hostname),
        "PGPORT": str(server.port),
        "PGUSER": str(server.username),
        "PGPASSWORD": unquote(str(server.password)),
        "PGDATABASE": server.path[1:],
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "frostline",
        "AWS_SECRET_ACCESS_KEY": "frostline-secret",
    }
    sides = [Side(bench, is_remote=True), Side(bench, is_remote=False)]

    def compare(work: str, do: Callable[[Side], Timing]) -> None:
        rounds = [[do(side) for side in sides] for _ in range(bench.runs)]
        for remote, local in rounds:
            agree(work, remote.answer, local.answer)
        remote, local = (median(list(timings)) for timings in zip(*rounds, strict=True))
        report(work, remote, f"local {local} {remote.seconds / local.seconds:7.2f} times as long")

    ledgers(bench, compare)
    asked = bench.call("inputs.papers", "papers", bench.seed, bench.rows)
    writing(bench, compare)
    reading(bench, compare, f"papers:items:{asked['root']}")
    upkeep(bench, compare, sides[1].store)


def ledgers(bench: Bench, compare: Compare) -> None:
    bench.call("inputs.keys", bench.seed, bench.rows)

    def init(side: Side) -> None:
        side.new_ledger()
        bench.remove()
        flags = ["--new-ledger", "--base", "records=bench.records", *SIGN]
        bench.frostline("ledger", "init", side.ledger, *flags)

    def assign(side: Side, keys: str) -> Timing:
        flags = ["--family", "records", *SIGN]
        return side.printed("ledger", "assign", side.ledger, *flags, stdin=keys)

    def new_keys(side: Side) -> Timing:
        init(side)
        return assign(side, "keys.txt")

    def appends(side: Side) -> Timing:
        init(side)
        each = []
        for number in range(APPENDS):
            (bench.folder / "key.txt").write_text(f"w:j{number}\n")
            each.append(assign(side, "key.txt"))
        return Timing(sum(one.seconds for one in each), answer=[one.answer for one in each])

    compare(f"assign {bench.rows:,} new keys", new_keys)
    compare(f"open, verify, answer {bench.rows:,} keys", lambda side: assign(side, "shuffled.txt"))
    compare(f"assign one key, in {APPENDS} processes in turn", appends)


def writing(bench: Bench, compare: Compare) -> None:
    def collect(side: Side) -> Timing:
        side.new_ledger()
        side.store = side.new_store()
        bench.remove()
        return side.collect("papers/tables.toml", "--retain", "v")

    compare(f"collect {bench.rows:,} entries, {5 * bench.rows:,} links", collect)


def reading(bench: Bench, compare: Compare, key: str) -> None:
    def version(side: Side) -> list[str]:
        return ["--store", side.store, "--version", "v"]

    def hops(side: Side, depth: int) -> Timing:
        selector = ["--key", key, "--depth", depth, "--kind", "entry"]
        return side.printed("slice", "show", *selector, *version(side), "--format", "arrow")

    def query(side: Side, text: str) -> Timing:
        return side.printed("query", text, *version(side), "--format", "arrow")

    def freeze(side: Side) -> Timing:
        selector = ["--key", key, "--depth", 3]
        timing = bench.frostline("slice", "freeze", *selector, *version(side), "-o", side.capsule)
        # The files differ, since they name different ledgers.
        timing.answer = side.printed("capsule", "show", side.capsule, "--format", "arrow").answer
        return timing

    def validate(side: Side) -> Timing:
        return bench.frostline("capsule", "validate", side.capsule, "--store", side.store)

    def cold(side: Side, do: Callable[[Side], Timing]) -> Timing:
        if side.is_remote:
            bench.remove(".cache")
        return do(side)

    equal = "MATCH (p:Paper) WHERE p.venue = 'venue 7' RETURN p.doi, p.year"
    join = "MATCH (a:Paper)-[:CITES]->(b) WHERE a.year = 1999 AND b.year = 2001 RETURN a.doi, b.doi"
    works: dict[str, Callable[[Side], Timing]] = {
        "entries within 2 hops": partial(hops, depth=2),
        "entries within 5 hops": partial(hops, depth=5),
        "equality filter": partial(query, text=equal),
        "one-hop join": partial(query, text=join),
        "freeze 3 hops": freeze,
        "validate that": validate,
    }
    for work, do in works.items():
        compare(f"{work}, cold cache", partial(cold, do=do))
        compare(f"{work}, warm cache", do)


def upkeep(bench: Bench, compare: Compare, source: str) -> None:
    jobs = {True: itertools.count(), False: itertools.count()}
    pushed = {}

    def add_job(side: Side) -> Timing:
        number = next(jobs[side.is_remote])
        bench.call("inputs.jobs", "job.jsonl", bench.seed, number, 1)
        timing = side.collect("job.jsonl", "--retain", f"job{number}")
        bench.frostline("version", "release", f"job{number}", "--store", side.store)
        return timing

    def gc(side: Side) -> Timing:
        add_job(side)
        return side.counted("gc", "--store", side.store)

    def push(side: Side) -> Timing:
        pushed[side.is_remote] = side.new_store()
        return side.counted("push", "v", "--store", source, "--to", pushed[side.is_remote])

    def pull(side: Side) -> Timing:
        bench.remove("pulled")
        return side.counted("pull", "v", "--store", "pulled", "--from", pushed[side.is_remote])

    compare("check", lambda side: side.counted("check", "--store", side.store))
    compare("add one job", add_job)
    compare("gc after one more", gc)
    compare("push the Version", push)
    compare("pull it", pull)
