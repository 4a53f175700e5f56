"""Makes the native shape tables, each under a key that depends on its contents alone.

A compiled program holds only the key, which therefore means the same in every process.
"""

import functools
import hashlib
from typing import Any

from .. import _native
from .._frameworks.torch_private import constant_when_compiled
from . import compiler

_CACHED_TABLES = 256
_CACHED_LARGE_TABLES = 2  # A program that keeps making new terrain must not pile it up here.


def _digest(contents: bytes) -> bytes:
    return hashlib.blake2b(contents, digest_size=8).digest()


def key_of(constructor: str, arguments: tuple[Any, ...]) -> int:
    # A mesh's bytes are hashed as they are, since their repr would be slow.
    parts = tuple(_digest(part) if isinstance(part, bytes) else part for part in arguments)
    digest = _digest(repr((constructor, parts)).encode())
    return int.from_bytes(digest, "little") >> 1  # It then fits an int64.


def _build(constructor: str, arguments: tuple[Any, ...]) -> tuple[int, _native.Table]:
    key = key_of(constructor, arguments)
    table = _native.find_table(key)
    if table is None:
        if constructor == "user":  # Its function's address differs from process to process.
            source, name = arguments[:2]
            arguments = (compiler.load(source, name), *arguments)
        table = _native.CONSTRUCTORS[constructor](key, arguments)
    return key, table


_build_small = functools.lru_cache(maxsize=_CACHED_TABLES)(_build)
_build_large = functools.lru_cache(maxsize=_CACHED_LARGE_TABLES)(_build)


@constant_when_compiled
def build(constructor: str, arguments: tuple[Any, ...], is_large: bool = False) -> tuple[int, int]:
    """Makes a table, or finds it made. Returns its key and its count of sizes.

    The cache keeps the table only for a while, so the caller should `find` it and hold on to it.
    """
    key, table = (_build_large if is_large else _build_small)(constructor, arguments)
    return key, table.size_count


def find(key: int) -> _native.Table:
    table = _native.find_table(key)
    if table is None:
        raise KeyError(key)
    return table
