"""A store together with its ledger."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from . import _native, _sources
from ._arguments import (
    PathLike,
    Paths,
    PerProcess,
    Progress,
    SigningKey,
    Texts,
    anchored,
    listed,
    opening,
)
from ._capsule import Capsule, opened
from ._deposit import metadata
from ._errors import InvalidError
from ._ledger import Ledger
from ._report import Report
from ._rows import Rows
from ._slice import Slice

if TYPE_CHECKING:
    import datetime


def open(
    location: PathLike | None = None,
    *,
    ledger: PathLike | bool = True,
    keys: PathLike | Iterable[SigningKey] = (),
    trusted_keys: Texts = (),
) -> Project:
    """Open a project's folder, a store's folder or a URL. Nothing is created before a collect.

    With no `location`, it is the project around the working directory.

    `ledger` names a file or a `postgres://` URL in place of the store's own ledger; `False` uses
    none, so that ids are not permanent. `keys` are the seed files to sign with, by default your own
    key. One of `trusted_keys`, if there are any, must have signed each of the ledger's segments.
    """
    options = opening(keys, trusted_keys, ledger)
    if location is None:
        location = _native.Project(None, options).folder or os.curdir
    return Project(anchored(location), options)


def init(
    folder: PathLike = ".",
    sources: Paths = (),
    *,
    id_base: str | None = None,
    id_series: str | None = None,
    workspace: str | None = None,
    ontologies: Paths = (),
    keep_files: bool = False,
    store: PathLike | None = None,
    ledger: PathLike | None = None,
    keys: PathLike | Iterable[SigningKey] = (),
) -> Project:
    """Make `folder` a project, and open it. A store and a ledger that are there are adopted.

    It writes `frostline.toml`, `frostline.lock` and git's settings. `sources` are the files that a
    bare `collect()` reads, and `id_base` is what ids begin with. Paths are relative to the working
    directory. A project that has these settings already is opened as it is.
    """
    given = {
        "sources": listed(sources),
        "workspace": workspace,
        "ontologies": listed(ontologies),
        "id_base": id_base,
        "id_series": id_series,
        "keep_files": keep_files,
        "store": None if store is None else anchored(store),
    }
    _native.Project.init(anchored(folder), given, opening(ledger=ledger or True))
    return open(folder, keys=keys)


class Project:
    """A store together with its ledger, from `open` or `init`.

    Each call sees what other writers have done. Threads may share a project, and it may be passed
    to other processes. Ctrl-C ends a call with nothing half done.

    `version` names a retained Version; without it, a call reads the newest content. `limits` are
    those of a slice, such as `max_rows=1000`, or `timeout=5` for the seconds that a query may run.
    `progress` is called with the stage and the bytes read and written so far, at each new stage
    and many times a second.
    """

    def __init__(self, location: str, options: dict[str, object]) -> None:
        self._location, self._options = location, options
        self._native = PerProcess(_native.Project, location, options)

    @property
    def folder(self) -> Path | None:
        """The folder with `frostline.toml`, unless this is a store outside any project."""
        return self._native.get().folder

    @property
    def store(self) -> str:
        """The store's path, or its URL without the password."""
        return self._native.get().store

    @property
    def ledger(self) -> Ledger:
        """The ledger, to read or edit."""
        return Ledger(PerProcess(_ledger_of, self._native))

    def __repr__(self) -> str:
        return f"<Project {self.folder or self.store}>"

    def collect(
        self,
        sources: _sources.Source | Iterable[_sources.Source] | None = None,
        *,
        retain: str | None = None,
        message: str | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
        workspace: str | None = None,
        id_base: str | None = None,
        id_series: str | None = None,
        strict: bool = False,
        force: bool = False,
        prune: bool = False,
        drop_workspaces: Texts = (),
        keep_files: bool = False,
        plain_json: bool = False,
        allow_job_collector: bool = False,
        ontologies: Paths = (),
        drop_ontologies: Texts = (),
        rekey: bool = False,
        renamed_key_columns: bool = False,
        allow_similar_keys: bool = False,
        allow_moved_content: bool = False,
        no_sharing: bool = False,
        new_ledger: bool = False,
        as_of: Capsule | PathLike | None = None,
    ) -> Report:
        """Read sources, give each thing its permanent id, and store it. Bad input changes nothing.

        A source is a path, a `Table`, `Links`, `Jobs`, or an iterable of dicts that are jobs. With
        none, the store is made equal to the sources in `frostline.toml`.

        `retain` keeps the result as a Version of that name, and `message` is what the log says of
        it. The other options are those of `frostline collect --help`.
        """
        given = {
            "retain": retain,
            "message": message,
            "dry_run": dry_run,
            "id_base": id_base,
            "id_series": id_series,
            "strict": strict,
            "force": force,
            "prune": prune,
            "drop_workspaces": listed(drop_workspaces),
            "keep_files": keep_files,
            "plain_json": plain_json,
            "allow_job_collector": allow_job_collector,
            "ontologies": listed(ontologies),
            "drop_ontologies": listed(drop_ontologies),
            "rekey": rekey,
            "renamed_key_columns": renamed_key_columns,
            "allow_similar_keys": allow_similar_keys,
            "allow_moved_content": allow_moved_content,
            "no_sharing": no_sharing,
            "as_of": None if as_of is None else opened(as_of),
        }
        project = self._native.get()
        if new_ledger:
            project = _native.Project(self._location, self._options | {"new_ledger": True})
        described = [] if sources is None else _sources.describe(sources, workspace)
        return Report(_native.collect(project, described, given, progress))

    def rebuild(
        self,
        versions: Texts = (),
        *,
        allow_job_collector: bool = False,
        progress: Progress | None = None,
    ) -> list[dict[str, Any]]:
        """Bring back these Versions of `frostline.lock`, or all, and check each one's digest.

        It needs no key. Content that came from memory must be collected again instead.
        """
        return self._native.get().rebuild(listed(versions), allow_job_collector, progress)

    def status(self) -> dict[str, Any]:
        """Return what needs attention, such as changed sources or an uncommitted ledger."""
        return self._native.get().status()

    # Reading

    def query(
        self,
        text: str,
        parameters: Mapping[str, object] | None = None,
        *,
        version: str | None = None,
        timeout: float | None = None,
        max_query_memory: int | None = None,
    ) -> Rows:
        """Run a read-only openCypher query. `parameters` are the values of its `$names`.

        `id(x)` is the permanent id. `timeout` is in seconds, and `max_query_memory` in bytes.
        """
        given = _query(text, parameters, version, timeout, max_query_memory)
        return Rows(_native.query(self._native.get(), given))

    def explain(
        self,
        text: str,
        parameters: Mapping[str, object] | None = None,
        *,
        version: str | None = None,
    ) -> str:
        """Return the plan of a query, without running it."""
        return _native.explain(self._native.get(), _query(text, parameters, version, None, None))

    def search(
        self,
        text: str,
        *,
        labels: Texts = (),
        properties: Texts = (),
        hits: int = 100,
        version: str | None = None,
    ) -> Rows:
        """List the `id` and `score` of the entries that best match these words, best first."""
        project = self._native.get()
        return Rows(
            _native.search(project, text, listed(labels), listed(properties), hits, version)
        )

    def entry(
        self, name: str, *, version: str | None = None, limit: int | None = None
    ) -> dict[str, Any]:
        """Return an entry with its keys, links and revisions, by id, `ID@DIGEST` or source key.

        With `limit`, at most that many keys are read, and as many links each way.
        """
        return self._native.get().entry(name, version, limit)

    def entries(self, *, version: str | None = None) -> Rows:
        """List each source key with its id, its digest, and whether the id is permanent."""
        return Rows(self._native.get().entries(version))

    def describe(self, *, version: str | None = None) -> Rows:
        """List the families, labels and link types, with their properties' types and counts."""
        return Rows(self._native.get().describe(version))

    def resolve(self, ids: Texts, *, version: str | None = None) -> Rows:
        """List what became of each id. `ID@DIGEST` also tells whether its content has changed."""
        return Rows(self._native.get().resolve(listed(ids), version))

    # Slices and capsules

    def slice(
        self,
        *,
        ids: Texts = (),
        keys: Texts = (),
        filters: Texts = (),
        query: str | None = None,
        parameters: Mapping[str, object] | None = None,
        search: str | None = None,
        labels: Texts = (),
        search_properties: Texts = (),
        hits: int | None = None,
        depth: int | None = None,
        direction: Literal["out", "in", "both"] | None = None,
        link_types: Texts = (),
        inner_links: bool = False,
        include: Texts = (),
        exclude: Texts = (),
        version: str | None = None,
        **limits: float,
    ) -> Slice:
        """Select part of the graph. What the members depend on comes with them.

        It starts from `ids`, source `keys`, `filters` such as `"Sample.site=Oslo"`, all that a
        `query` returns, and the `hits` of a `search`. From there it follows `depth` links.
        `inner_links` adds every link between two members; `include` and `exclude` take ids.
        """
        selector = {
            "ids": listed(ids),
            "keys": listed(keys),
            "filters": listed(filters),
            "query": query,
            "parameters": parameters or {},
            "search": search,
            "labels": listed(labels),
            "search_properties": listed(search_properties),
            "hits": hits,
            "depth": depth,
            "direction": direction,
            "link_types": listed(link_types),
            "inner_links": inner_links,
            "include": listed(include),
            "exclude": listed(exclude),
        }
        return Slice(_native.Slice(self._native.get(), selector, version, limits))

    def validate(self, capsule: Capsule | PathLike, **limits: int) -> dict[str, Any]:
        """Check every row of a capsule against its Version, and raise if anything differs.

        It returns `fingerprint`, `version` and `unchecked`, which is `None` or what was taken as
        given: `"query results"` or `"membership"`. `rerun` evaluates those again.
        """
        native = opened(capsule)
        unchecked = native.validate(self._native.get(), limits)
        context = native.context()
        return {name: context[name] for name in ("fingerprint", "version")} | {
            "unchecked": unchecked
        }

    def revise(
        self,
        capsule: Capsule | PathLike,
        *,
        include: Texts = (),
        exclude: Texts = (),
        version: str | None = None,
        drop_missing: bool = False,
        **limits: int,
    ) -> Slice:
        """Return a capsule's selection with ids added or taken out, or on another Version."""
        given = {
            "include": listed(include),
            "exclude": listed(exclude),
            "version": version,
            "drop_missing": drop_missing,
        }
        return Slice(opened(capsule).revise(self._native.get(), given, limits))

    def rerun(
        self, capsule: Capsule | PathLike, *, version: str | None = None, **limits: int
    ) -> Rows:
        """Evaluate a capsule's selector again, and list what would come, go and change."""
        return Rows(opened(capsule).rerun(self._native.get(), version, limits))

    def project_capsule(
        self,
        capsule: Capsule | PathLike,
        *,
        retain: str,
        into: Project | PathLike | None = None,
        **limits: int,
    ) -> str:
        """Retain a capsule's members alone as a Version, here or `into`, and return its digest."""
        target = _opened(self if into is None else into)
        return opened(capsule).project(self._native.get(), target, retain, limits)

    def export(
        self,
        capsule: Capsule | PathLike,
        path: PathLike,
        *,
        format: Literal["parquet", "csv"] = "parquet",
        date: datetime.date | str | None = None,
        ids_url: str | None = None,
        key: SigningKey | None = None,
        unsigned: bool = False,
        allow_unstable: bool = False,
        allow_unrelated_jobs: bool = False,
        limits: Mapping[str, int] | None = None,
        **about: object,
    ) -> dict[str, Any]:
        """Validate a capsule, and write its members' content as a deposit: a folder, or a `.zip`.

        `about` is `title`, `description`, `license`, `authors` and the rest of `[about]` in
        `frostline.toml`, which gives the defaults. It is signed with `key`, or the first key that
        the project was opened with, or your own. It returns the counts and the `signer`.
        """
        import datetime

        if key is None and not unsigned:
            key = next(iter(listed(self._options["keys"])), None)
        given = {
            "path": anchored(path),
            "format": format,
            "about": metadata(about),
            "date": str(date or datetime.datetime.now(datetime.timezone.utc))[:10],
            "ids_url": ids_url,
            "key": key,
            "unsigned": unsigned,
            "allow_unstable": allow_unstable,
            "allow_unrelated_jobs": allow_unrelated_jobs,
        }
        return _native.export(self._native.get(), opened(capsule), given, limits or {})

    def view(
        self, capsule: Capsule | PathLike, path: PathLike | None = None, *, title: str | None = None
    ) -> Path:
        """Write one HTML page of a capsule with its members' values, and return the page's path."""
        return Capsule(capsule)._view(self._native.get(), path, title)

    def site(
        self,
        path: PathLike,
        *,
        version: str | None = None,
        capsule: Capsule | PathLike | None = None,
        url: str | None = None,
        with_store: bool = False,
        allow_unstable: bool = False,
    ) -> dict[str, int]:
        """Write a static site with a page for each id of a Version, or of a capsule's members.

        `url` is where it will be on the web. `with_store` includes the Version as a store.
        """
        if (version is None) == (capsule is None) or (with_store and version is None):
            raise InvalidError("a site is of either `version`, perhaps `with_store`, or `capsule`")
        given = {
            "path": anchored(path),
            "version": version or "",
            "capsule": None if capsule is None else opened(capsule),
            "url": url,
            "with_store": with_store,
            "allow_unstable": allow_unstable,
        }
        return _native.site(self._native.get(), given)

    # Versions

    def versions(self) -> Rows:
        """List the name and the digest of each Version that the store retains."""
        return Rows(self._native.get().versions())

    def log(self) -> Rows:
        """List the Versions with their times, messages and sizes, newest first."""
        return Rows(self._native.get().log())

    def diff(self, old: str, new: str | None = None) -> Rows:
        """List what differs between two Versions, or between one and the newest content."""
        return Rows(self._native.get().diff(old, new))

    def retain(self, name: str, *, message: str | None = None) -> str:
        """Keep the newest content as the Version `name`, and return its digest."""
        return self._native.get().retain(name, message)

    def release(self, name: str) -> str:
        """Let `gc` free a Version, and return its digest. The name never means other content."""
        return self._native.get().release(name)

    def restore(self, name: str, *, forget_lost_ids: bool = False) -> str:
        """Make a Version's content the newest again, as after a wrong collect.

        `forget_lost_ids` goes on though the ledger has lost ids that the store has shown. They will
        be given to other things, so nobody may have cited them.
        """
        return self._native.get().restore(name, forget_lost_ids)

    def push(
        self,
        name: str,
        to: Project | PathLike,
        *,
        new_name: str | None = None,
        progress: Progress | None = None,
    ) -> dict[str, int]:
        """Copy a Version to another store, which is sent only what it lacks."""
        return self._native.get().copy_version(name, _opened(to), new_name or name, progress)

    def pull(
        self,
        name: str,
        from_: Project | PathLike,
        *,
        new_name: str | None = None,
        progress: Progress | None = None,
    ) -> dict[str, int]:
        """Copy a Version from another store."""
        return _opened(from_).copy_version(name, self._native.get(), new_name or name, progress)

    def check(self, *, progress: Progress | None = None) -> dict[str, Any]:
        """Check every byte against its digest, the ontologies and the ledger, or raise."""
        return self._native.get().check(progress)

    def gc(self, *, dry_run: bool = False) -> dict[str, int]:
        """Free what neither the newest content nor a retained Version needs, and count it."""
        return self._native.get().gc(dry_run)


def _opened(project: Project | PathLike) -> _native.Project:
    return (project if isinstance(project, Project) else open(project))._native.get()


def _ledger_of(project: PerProcess[_native.Project]) -> _native.Ledger:
    return _native.Ledger.of_project(project.get())


def _query(
    text: str,
    parameters: Mapping[str, object] | None,
    version: str | None,
    timeout: float | None,
    max_query_memory: int | None,
) -> dict[str, object]:
    return {
        "text": text,
        "parameters": {} if parameters is None else parameters,
        "version": version,
        "timeout": timeout,
        "max_query_memory": max_query_memory,
    }
