"""Chooses the groups of work and runs them."""

import argparse
import shutil
from pathlib import Path

from . import binding, graph, ledger, project, queries, remote, scale, shapes, sources, web
from .measure import Bench

GROUPS = {
    "ledger": ledger.run,
    "graph": graph.run,
    "queries": queries.run,
    "shapes": shapes.run,
    "project": project.run,
    "sources": sources.run,
    "python": binding.run,
    "scale": scale.run,
    "largest": scale.fiftyfold,
    "remote": remote.run,
    "web": web.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask bench")
    parser.add_argument("groups", nargs="*", help=f"of {', '.join(GROUPS)}; default: the first two")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rows", type=int, default=1_000_000, help="keys, and graph entries")
    parser.add_argument("--runs", type=int, default=3, help="runs of each side; the median counts")
    parser.add_argument("--release", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--scratch", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(sorted(unknown))}")

    for name in arguments.groups or ["ledger", "graph"]:
        folder = arguments.scratch / name
        folder.mkdir(parents=True)
        bench = Bench(arguments.release, folder, arguments.seed, arguments.rows, arguments.runs)
        bench.frostline("key", "new", "key.seed")
        print(f"\n{name}")
        GROUPS[name](bench)
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
