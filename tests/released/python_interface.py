"""Describes the package's public interface as lines of text, and compares two descriptions.

Only public names are looked at, so the modules behind them can move freely.
"""

import contextlib
import enum
import inspect
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import sample_calls

import abut

Interface = dict[str, str]
Parameter = inspect.Parameter

SPECIAL_METHODS = ("__eq__", "__getitem__", "__hash__", "__iter__", "__len__")
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def signature_text(function: Callable[..., Any]) -> str:
    """The parameters' names, kinds and defaults, without their annotations."""
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))


def own_classes(kind: type) -> list[type]:
    """The class and its bases, less Python's own, whose members vary with Python's version."""
    return [base for base in kind.__mro__ if base.__module__.split(".")[0] == "abut"]


def describe_class(name: str, kind: type) -> Iterator[tuple[str, str]]:
    yield f"{name} is pickled as", f"{kind.__module__}.{kind.__qualname__}"
    for base in kind.__mro__[1:]:
        if base in (tuple, enum.IntFlag) or getattr(abut, base.__name__, None) is base:
            yield f"{name} is a {base.__name__}", "true"
    if issubclass(kind, enum.Enum):
        for member_name, member in kind.__members__.items():
            yield f"{name}.{member_name}", repr(member.value)
        return
    yield name, f"class{signature_text(kind)}"
    if issubclass(kind, tuple):  # Callers unpack it, so it cannot even grow.
        yield f"{name} unpacks as", ", ".join(kind._fields)
    for member_name in {each for base in own_classes(kind) for each in vars(base)}:
        member = getattr(kind, member_name, None)
        if member_name in SPECIAL_METHODS and member is not None:
            yield f"{name}.{member_name}", "defined"
        elif not member_name.startswith("_") and inspect.isroutine(member):
            needs_instance = inspect.isfunction(inspect.getattr_static(kind, member_name))
            sort = "method" if needs_instance else "classmethod"
            yield f"{name}.{member_name}", f"{sort}{signature_text(member)}"


def describe_value(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{list(value.shape)}"
    return "None" if value is None else type(value).__name__


def describe_instance(label: str, instance: Any) -> Iterator[tuple[str, str]]:
    """What the attributes and properties give. A user cannot tell the one from the other."""
    kind = type(instance)
    if isinstance(instance, enum.Enum):
        return
    names = set(dir(instance))
    for base in own_classes(kind):
        names |= set(inspect.get_annotations(base))
    if isinstance(instance, abut.Shape):  # Its parameters are attributes that dir() may not list.
        names |= {*inspect.signature(kind).parameters, "index", "sizes", "table"}
    for name in names:
        if not name.startswith("_"):
            with contextlib.suppress(AttributeError):
                value = getattr(instance, name)
                if not inspect.isroutine(value):
                    yield f"{label}.{name}", describe_value(value)


def describe() -> Interface:
    interface = {"__version__": describe_value(abut.__version__)}
    for name in abut.__all__:
        value = getattr(abut, name)
        if inspect.isclass(value):
            interface.update(describe_class(name, value))
        elif callable(value):
            interface[name] = f"function{signature_text(value)}"
        else:
            interface[name] = repr(value)
    for label, instance in sample_calls.instances().items():
        interface.update(describe_instance(label, instance))
    return interface


def classes_without_sample() -> list[str]:
    samples = sample_calls.instances().values()
    classes = filter(inspect.isclass, (getattr(abut, name) for name in abut.__all__))
    return [
        kind.__name__ for kind in classes if not any(isinstance(each, kind) for each in samples)
    ]


def read_parameters(text: str) -> list[Parameter]:
    """The inverse of signature_text."""
    function = eval(f"lambda {text[1:-1]}: None", {"inf": math.inf})
    return list(inspect.signature(function).parameters.values())


def keeps_parameters(released: list[Parameter], present: list[Parameter]) -> bool:
    """Whether all that was added is optional, and shifts no released parameter."""
    names = {each.name for each in released}
    kept = [each for each in present if each.name in names]
    added = [each for each in present if each.name not in names]
    positional = [each.name for each in released if each.kind <= Parameter.VAR_POSITIONAL]
    return (
        [(each.kind, str(each)) for each in kept] == [(each.kind, str(each)) for each in released]
        and [each.name for each in present[: len(positional)]] == positional
        and all(each.default is not each.empty or each.kind in VARIADIC for each in added)
    )


def keeps(released: str, present: str) -> bool:
    if released == present:
        return True
    for sort in ("function", "class", "method", "classmethod"):
        if released.startswith(f"{sort}(") and present.startswith(f"{sort}("):
            return keeps_parameters(
                read_parameters(released.removeprefix(sort)),
                read_parameters(present.removeprefix(sort)),
            )
    return False


def breaks(released: Interface, present: Interface) -> list[str]:
    """A line for each released name that is gone or has changed."""
    return [
        f"{name}: was {was}, and is {present.get(name, 'gone')}"
        for name, was in released.items()
        if name not in present or not keeps(was, present[name])
    ]
