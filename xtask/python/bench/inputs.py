"""Inputs made from a seed, written to the current folder."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

# The first papers link only to each other, so their slice is the same in a graph of any size.
ISLAND = 241
VOCABULARY = 30_000
# An Arrow column holds at most 2 GiB of text.
PART_ROWS = 5_000_000


def join(*parts: object) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def digits(numbers: np.ndarray, width: int = 1) -> pa.Array:
    return pc.utf8_lpad(pa.array(numbers).cast(pa.string()), width, "0")


def doi(numbers: np.ndarray) -> pa.Array:
    return join("10.5555/", digits(numbers, 8))


def words(random: np.random.Generator, count: int, length: int, seed: int) -> pa.Array:
    """Texts of `length` words, whose frequencies fall off as in prose."""
    letters = np.random.default_rng(seed).integers(97, 123, (VOCABULARY, 9), dtype=np.uint8)
    vocabulary = pa.array([bytes(row[: 4 + n % 6]).decode() for n, row in enumerate(letters)])
    ranks = (VOCABULARY ** random.random(count * length)).astype(np.int32) - 1
    offsets = np.arange(0, count * length + 1, length, dtype=np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(offsets, vocabulary.take(ranks)), " ")


def keys(seed: int, count: int) -> None:
    """Keys of about 90 bytes, as httk makes them: once in order of arrival, once shuffled."""
    random = np.random.default_rng(seed)

    def uuid() -> str:
        text = random.bytes(16).hex()
        return "-".join([text[:8], text[8:12], text[12:16], text[16:20], text[20:]])

    workspace, roles = uuid(), ["relaxed_structure", "total_energy_ev", "band_structure"]
    lines = [f"{workspace}:{uuid()}:{roles[number % 3]}\n" for number in range(count)]
    Path("few.txt").write_text("".join(lines[:8000]))
    Path("keys.txt").write_text("".join(lines))
    Path("shuffled.txt").write_text("".join(lines[at] for at in random.permutation(count)))


def write_parts(path: str, parts: Iterable[pa.Table]) -> None:
    parts = iter(parts)
    first = next(parts)
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for part in parts:
            writer.write_table(part)


def write_graph(
    name: str, label: str, entries: Iterable[pa.Table], links: Iterable[pa.Table], link_type: str
) -> None:
    Path(name).mkdir()
    write_parts(f"{name}/entries.parquet", entries)
    write_parts(f"{name}/links.parquet", links)
    key = pq.read_schema(f"{name}/entries.parquet").names[0]
    Path(f"{name}/tables.toml").write_text(
        f'workspace = "{name}"\n'
        f'[[entries]]\nfile = "entries.parquet"\nfamily = "items"\nlabel = "{label}"\n'
        f'key = ["{key}"]\n'
        f'[[links]]\nfile = "links.parquet"\n{link_type}\n'
        'from = { family = "items", column = "src" }\nto = { family = "items", column = "dst" }\n'
    )


def distinct_links(
    random: np.random.Generator, low: int, high: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Links among `low..high`, shuffled. Sources are uniform; in-degrees follow a power law."""
    size, drawn = high - low, count + count // 50
    sources = random.integers(0, size, drawn)
    targets = (size * random.random(drawn) ** 3).astype(np.int64)
    pairs = np.sort((sources * size + targets)[sources != targets])
    # `np.unique` needs several times the memory.
    pairs = random.permutation(pairs[np.append(True, pairs[1:] != pairs[:-1])])[:count]
    return low + pairs // size, low + pairs % size


def paper_rows(random: np.random.Generator, numbers: np.ndarray, titles: pa.Array) -> pa.Table:
    count = len(numbers)
    return pa.table(
        {
            "doi": doi(numbers),
            "title": titles,
            "year": random.integers(1950, 2027, count),
            "score": random.random(count),
            "venue": join("venue ", digits(random.integers(0, 2000, count))),
        }
    )


def papers(name: str, seed: int, count: int) -> dict[str, str]:
    """A citation graph with five links a paper. Returns values for the queries to ask about."""
    random = np.random.default_rng(seed)
    titles = words(random, count, 7, seed)
    # Neither row order nor key order follows the links.
    numbers = random.permutation(count)
    entries = paper_rows(random, numbers, titles)
    sources, targets = distinct_links(random, ISLAND, count, 5 * count - ISLAND + 1)
    island = np.arange(1, ISLAND)
    sources, targets = np.append(sources, (island - 1) // 15), np.append(targets, island)
    links = pa.table({"src": doi(numbers[sources]), "dst": doi(numbers[targets])})
    shuffled = entries.take(random.permutation(count))
    write_graph(name, "Paper", [shuffled], [links], 'type = "CITES"')

    middling = pc.value_counts(pc.split_pattern(titles[:20_000], " ").flatten()).to_pylist()
    middling.sort(key=lambda word: (-word["counts"], word["values"]))
    return {
        "island": entries["doi"][0].as_py(),
        "root": entries["doi"][count // 2].as_py(),
        "word": middling[200]["values"],
        "other_word": middling[300]["values"],
    }


def papers_in_parts(name: str, seed: int, count: int) -> None:
    """A graph like that of `papers`, but too large for one table in memory."""
    random = np.random.default_rng(seed)

    def parts(column: np.ndarray) -> list[np.ndarray]:
        return np.array_split(column, len(column) // PART_ROWS + 1)

    sources, targets = distinct_links(random, 0, count, 5 * count)
    numbers = random.permutation(count)
    entries = (
        paper_rows(random, part, words(random, len(part), 7, seed))
        for part in parts(random.permutation(count))
    )
    links = (
        pa.table({"src": doi(numbers[source]), "dst": doi(numbers[target])})
        for source, target in zip(parts(sources), parts(targets), strict=True)
    )
    write_graph(name, "Paper", entries, links, 'type = "CITES"')


def provenance(seed: int, entries: int, links: int, closure: int) -> None:
    """A graph in which entry 0 requires, transitively, the first `closure` entries."""
    random = np.random.default_rng(seed)
    numbers, required = random.permutation(entries), np.arange(1, closure)
    sources, targets = distinct_links(random, 0, entries, links - len(required))
    kinds = np.append(np.zeros(len(sources), np.int32), np.ones(len(required), np.int32))
    table = {
        "src": np.append(sources, required // 3),
        "dst": np.append(targets, required),
        "type": pa.array(["RELATES_TO", "DERIVED_FROM"]).take(kinds),
    }
    rows = {"pk": numbers, "title": words(random, entries, 3, seed), "e": random.random(entries)}
    link_type = 'type_column = "type"'
    write_graph("provenance", "Artifact", [pa.table(rows)], [pa.table(table)], link_type)


def chain_and_hub(count: int) -> None:
    rest, entries = np.arange(1, count), pa.table({"n": np.arange(count)})
    chain, hub = pa.table({"src": rest - 1, "dst": rest}), pa.table({"src": rest, "dst": rest * 0})
    write_graph("chain", "Step", [entries], [chain], 'type = "NEXT"')
    write_graph("hub", "Spoke", [entries], [hub], 'type = "AT"')


def text_tables(seed: int, count: int) -> None:
    """CSV files with 400 columns, with 8 kB of text a row, and with public ids."""
    random = np.random.default_rng(seed)
    few = count // 50
    wide = {f"c{column}": random.integers(0, 10**6, few) for column in range(400)}
    tables = {
        "wide": ({"n": np.arange(few), **wide}, ""),
        "long": ({"n": np.arange(few), "text": words(random, few, 1000, seed)}, ""),
        "public": ({"n": doi(random.permutation(count))}, 'id_column = "n"\n'),
    }
    for name, (columns, more) in tables.items():
        pyarrow.csv.write_csv(pa.table(columns), f"{name}.csv")
        Path(f"{name}.toml").write_text(
            f'workspace = "{name}"\n[[entries]]\nfile = "{name}.csv"\nfamily = "items"\n'
            f'label = "Row"\nkey = ["n"]\n{more}'
        )


def jobs(name: str, seed: int, first: int, count: int) -> None:
    """Jobs with two outputs each, which use an output of an earlier job."""
    random = np.random.default_rng([seed, first])
    with open(name, "w") as file:
        for number, energy in enumerate(random.random(count).tolist(), first):
            outputs = {
                "energy": {"family": "records", "labels": ["Energy"], "properties": {"ev": energy}},
                "structure": {"family": "structures", "properties": {"cell": [energy, number]}},
            }
            inputs = {"start": {"job": f"j{number // 2}", "role": "structure"}} if number else {}
            job = {"workspace": "w", "job": f"j{number}", "properties": {"workflow": "relax"}}
            file.write(json.dumps({**job, "inputs": inputs, "outputs": outputs}) + "\n")
