"""Ten and fifty times the size, and the size of a large provenance store."""

from dataclasses import replace
from functools import partial

from .graph import add_jobs
from .measure import Bench, Timing, agree, report, verdict


def run(bench: Bench) -> None:
    tenfold(bench)
    provenance(bench)


def tenfold(bench: Bench) -> None:
    def island(name: str, doi: str) -> Timing:
        selector = ["--key", f"{name}:items:{doi}", "--depth", 2, "--kind", "entry"]
        return bench.frostline(
            "slice", "show", "--store", f"{name}.store", *selector, "--format", "arrow"
        )

    slices, rows, collects = [], [], []
    for name, count in [("small", bench.rows), ("large", 10 * bench.rows)]:
        asked = bench.call("inputs.papers", name, bench.seed, count)
        bench.remove()
        collects.append(bench.collect(f"{name}/tables.toml", f"{name}.store"))
        report(f"collect {count:,} entries", collects[-1])
        slices.append(partial(island, name, asked["island"]))
        slices[-1]()
        rows.append(bench.call("answers.printed_rows"))
    ratio = collects[1].seconds / collects[0].seconds
    met = ratio <= 11 and collects[1].megabytes <= 3000
    print(f"    {ratio:.1f} times as long {verdict(met, '11, in 3 GB')}")
    agree("the small slice", *rows)
    # These take milliseconds, so a few runs say little.
    small, large = replace(bench, runs=10 * bench.runs).in_turn(*slices)
    ratio = large.seconds / small.seconds
    report(f"a slice of {rows[0]} entries", small)
    report("the same in the larger graph", large, f"{ratio:.2f} times")
    add_jobs(bench, "large.store", collects[1], f"large:items:{asked['root']}", 0.03)
    bench.remove("small*", "large*")


def fiftyfold(bench: Bench) -> None:
    count = 50 * bench.rows
    bench.call("inputs.papers_in_parts", "papers", bench.seed, count)
    bench.remove()
    timing = bench.collect("papers/tables.toml", "store")
    met = verdict(timing.megabytes <= 14_000, "14 GB")
    report(f"collect {count:,} entries, {5 * count:,} links", timing, met)
    query = "MATCH (:Paper)-[:CITES]->(:Paper) RETURN count(*)"
    timing = bench.frostline("query", query, "--store", "store", "--format", "csv")
    agree("the links", (bench.folder / "out").read_text().split()[-1], str(5 * count))
    report("count its links", timing)


def provenance(bench: Bench) -> None:
    entries, links, closure = (int(bench.rows * share) for share in (14, 34, 2.9))
    bench.call("inputs.provenance", bench.seed, entries, links, closure)
    bench.remove()
    timing = bench.collect("provenance/tables.toml", "store", "--retain", "v")
    report(f"collect {entries:,} entries, {links:,} links", timing)
    selector = ["--store", "store", "--version", "v", "--key", "provenance:items:0"]
    timing = bench.frostline("slice", "freeze", *selector, "-o", "capsule.arrow")
    rows = bench.call("answers.capsule_rows", "capsule.arrow")
    report(f"freeze a closure of {closure:,} entries", timing, f"{rows:,} rows")
    report("validate it", bench.frostline("capsule", "validate", "capsule.arrow", *selector[:2]))
    report(
        "export it",
        bench.frostline("capsule", "export", "capsule.arrow", *selector[:2], "-o", "export"),
    )
