"""The native shape tables, found by a key that depends on their contents alone.

A compiled program holds the key, so it means the same in every process.
"""

import functools
import hashlib
import weakref
from typing import Any

from . import _compiler, _native
from ._frameworks import constant_when_compiled

_alive: "weakref.WeakValueDictionary[int, _native.Table]" = weakref.WeakValueDictionary()
_pinned: dict[int, _native.Table] = {}


@functools.lru_cache(maxsize=256)
def _build(kind: str, arguments: tuple[Any, ...]) -> tuple[int, _native.Table]:
    digest = hashlib.blake2b(repr((kind, arguments)).encode(), digest_size=8).digest()
    key = int.from_bytes(digest, "little") >> 1
    table = _alive.get(key)
    if table is None:
        native = ([_alive[part] for part in arguments],) if kind == "join" else arguments
        if kind == "UserShape":
            native = (_compiler.load(*arguments[:2]), *arguments)
        table = _alive.setdefault(key, getattr(_native, kind)(*native))
    return key, table


@constant_when_compiled
def build(kind: str, arguments: tuple[Any, ...]) -> tuple[int, int]:
    """Makes a table, or finds it made. Returns its key and its count of sizes."""
    key, table = _build(kind, arguments)
    return key, table.size_count


def find(key: int) -> _native.Table:
    return _alive[key]


def pin(key: int) -> _native.Table:
    """Keeps a table for good: compiled programs and CUDA graphs use it without telling Python."""
    if key not in _pinned:
        _pinned[key] = _alive[key]
        _pinned[key].pin(key)
    return _pinned[key]
