"""Reduces each side's output to something small that can be compared."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

Answer = tuple[int, str]


def of_lines(lines: Iterable[str]) -> Answer:
    listed = list(lines)
    return len(listed), hashlib.sha256("\n".join(listed).encode()).hexdigest()


def of_file(name: str) -> Answer:
    return of_lines(Path(name).read_text().splitlines())


def of_table(table: pa.Table) -> Answer:
    """Ignores the order of the rows, and the names and types of the columns."""
    columns = [column.cast(pa.string()) for column in table.columns]
    return of_lines(sorted(pc.binary_join_element_wise(*columns, "\t").to_pylist()))


def printed(name: str = "out") -> pa.Table:
    return pa.ipc.open_stream(name).read_all()


def of_printed() -> Answer:
    return of_table(printed())


def printed_rows() -> int:
    return int(printed().num_rows)


def capsule_rows(name: str) -> int:
    return int(pa.ipc.open_file(pa.memory_map(name)).read_all().num_rows)


def _dois(ids: pa.ChunkedArray) -> pa.ChunkedArray:
    known = printed("dois.arrows")
    return known["doi"].take(pc.index_in(ids.cast(pa.string()), known["id"]))


def of_hops() -> Answer:
    """Each entry with its depth. Predecessors may differ, since shortest paths are not unique."""
    rows = printed()
    rows = rows.filter(pc.greater(rows["depth"], 0))
    if rows["predecessor"].null_count:
        raise SystemExit("an entry that was reached has no predecessor")
    return of_table(pa.table([_dois(rows["id"]), rows["depth"]], ["doi", "depth"]))


def hits_among(ids: list[str] | None, words: list[str]) -> int:
    """`hits_with` for the entries with these ids, or for the printed ones."""
    found = printed()["id"] if ids is None else pa.chunked_array([ids])
    return hits_with(_dois(found).to_pylist(), words)


def hits_with(dois: list[str], words: list[str]) -> int:
    """How many of these papers have one of the words in their title.

    The two rankings differ, since we also index the other text properties.
    """
    papers = pq.read_table("papers/entries.parquet", columns=["doi", "title"])
    titles = papers.filter(pc.is_in(papers["doi"], pa.array(dois)))["title"].to_pylist()
    return sum(not set(words).isdisjoint(title.split()) for title in titles)
