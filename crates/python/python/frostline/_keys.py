"""The keys that sign ledgers and deposits."""

from __future__ import annotations

from . import _native
from ._arguments import PathLike, anchored


def new_key(path: PathLike | None = None, *, exist_ok: bool = False) -> str:
    """Make a signing key, and return its fingerprint. No file is ever overwritten.

    With no `path` it is your own key, which signs whenever you name no other. Keep it out of git.
    With `exist_ok`, a key that is there already is no error, and its fingerprint is returned.
    """
    return _native.new_key(None if path is None else anchored(path), exist_ok)


def key_fingerprint(path: PathLike | None = None) -> str:
    """Return the fingerprint of the key at `path`, or of your own, as `trusted_keys` takes it."""
    return _native.key_fingerprint(None if path is None else anchored(path))
