"""Turns a release's headers into a C program that checks the present headers against them.

The compiler does the comparing. For each released declaration the program has:

    a function or typedef   the same declaration again, which must not conflict
    a struct                a copy under another name, with the same offsets and member types
    an enumerator or limit  an assertion of its value
    an inline function      a copy under another name, which must return the same members

A declaration of any other form raises, so that nothing goes unchecked.
"""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

COMPILER = [os.environ.get("CC", "cc"), "-std=c11", "-D_GNU_SOURCE"]
MACROS_THAT_MAY_CHANGE = ("ABUT_VERSION", "ABUT_API", "ABUT_ZEROED")

STRUCT = re.compile(r"typedef struct (\w+) \{(.*)\} \1;")
OPAQUE_STRUCT = re.compile(r"typedef struct (\w+) \1;")
ENUM = re.compile(r"(?:typedef )?enum (\w*) ?\{(.*)\} ?\1;")
FUNCTION_TYPE = re.compile(r"typedef [\w *]+?(\w+)\(.*\);")
FUNCTION = re.compile(r"extern __attribute__\(\(visibility\(\"default\"\)\)\) [\w *]+?(\w+)\(.*\);")
INLINE_FUNCTION = re.compile(r"static inline (\w+) (\w+)\((.*?)\) \{.*\}")

PREAMBLE = """
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#define MEMBER(type, member) (((type *)0)->member)
#define SAME_MEMBER(type, member)                                                      \\
    _Static_assert(offsetof(type, member) == offsetof(released_##type, member),        \\
                   #type "." #member " has moved");                                    \\
    _Static_assert(__builtin_types_compatible_p(__typeof__(&MEMBER(type, member)),     \\
                       __typeof__(&MEMBER(released_##type, member))),                  \\
                   #type "." #member " has another type");
#define SAME_VALUE(function, member)                                                   \\
    if (memcmp(&present.member, &released.member, sizeof present.member) != 0) {       \\
        puts(#function " gives another " #member);                                     \\
    }
"""


def preprocess(include: Path, header: str) -> tuple[list[str], str]:
    """The #define lines and the code of a header, and of the others in its folder that it uses."""
    command = [*COMPILER, "-E", "-dD", f"-I{include}", str(include / header)]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    defines, code, is_ours = [], [], False
    for line in text.splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            is_ours = Path(marker[1]).is_relative_to(include)
        elif is_ours:
            (defines if line.startswith("#define") else code).append(line)
    return defines, " ".join(" ".join(code).split())


def split_declarations(code: str) -> Iterator[str]:
    """Each ends at a semicolon outside braces, or at the brace that closes an inline function."""
    start = depth = 0
    for mark in re.finditer("[{};]", code):
        depth += {"{": 1, "}": -1, ";": 0}[mark[0]]
        declaration = code[start : mark.end()].strip()
        if depth == 0 and (mark[0] == ";" or declaration.startswith("static inline")):
            yield declaration
            start = mark.end()


def exported_functions(include: Path) -> list[str]:
    _, code = preprocess(include, "abut/abut.h")
    return [found[1] for found in map(FUNCTION.fullmatch, split_declarations(code)) if found]


def check_macro(define: str) -> str:
    name, rest = re.fullmatch(r"#define (\w+)(.*)", define).groups()
    if not rest.strip():  # An include guard is no part of the interface.
        return ""
    check = f"#ifndef {name}\n#error {name} is gone\n#endif\n"
    takes_arguments = rest.startswith("(")
    if takes_arguments or name in MACROS_THAT_MAY_CHANGE:
        return check
    return f'{check}_Static_assert({name} == ({rest}), "{name} has another value");'


def check_struct(name: str, body: str, members: list[str]) -> Iterator[str]:
    yield f"typedef struct {name} {name};"
    yield f"typedef struct {{{body}}} released_{name};"
    yield from (f"SAME_MEMBER({name}, {member})" for member in members)
    if members[0] != "struct_size":  # The library cannot tell how much of it an old caller has.
        yield f'_Static_assert(sizeof({name}) == sizeof(released_{name}), "{name} cannot grow");'


def check_enum(name: str, body: str) -> Iterator[str]:
    if name:
        yield f'_Static_assert(sizeof({name}) == sizeof(int), "{name} has another size");'
    for enumerator in filter(str.strip, body.split(",")):
        constant, value = (part.strip() for part in enumerator.split("="))
        yield f'_Static_assert({constant} == ({value}), "{constant} has another value");'


def compare_calls(result: str, name: str, parameters: str, members: list[str]) -> Iterator[str]:
    """Statements that call an inline function and its copy, with arguments that all differ."""
    listed = [] if parameters == "void" else parameters.split(",")
    arguments = ", ".join(
        f"&memory[{place}]" if "*" in parameter else str(place + 2)
        for place, parameter in enumerate(listed)
    )
    yield f"{{ {result} present = {name}({arguments}), released = released_{name}({arguments});"
    yield from (f"SAME_VALUE({name}, {member})" for member in members)
    yield "}"


def checking_program(include: Path, header: str) -> str:
    """It fails to compile, or prints a line, for each break of the header that is in `include`."""
    defines, code = preprocess(include, header)
    checks = [f"#include <{header}>", PREAMBLE, *map(check_macro, defines)]
    statements: list[str] = []
    members: dict[str, list[str]] = {}
    for declaration in split_declarations(code):
        if found := STRUCT.fullmatch(declaration):
            name, body = found.groups()
            members[name] = re.findall(r"(\w+)(?:\[\w+\])*[,;]", body)
            checks += check_struct(name, body, members[name])
        elif found := ENUM.fullmatch(declaration):
            checks += check_enum(*found.groups())
        elif found := INLINE_FUNCTION.fullmatch(declaration):
            result, name, parameters = found.groups()
            checks.append(declaration.replace(name, f"released_{name}", 1))
            checks.append(f"static inline {result} {name}({parameters});")
            statements += compare_calls(result, name, parameters, members[result])
        elif found := (
            FUNCTION.fullmatch(declaration)
            or FUNCTION_TYPE.fullmatch(declaration)
            or OPAQUE_STRUCT.fullmatch(declaration)
        ):
            # The name is used first, since declaring it again would hide that it is gone.
            checks += [f"typedef __typeof__({found[1]}) present_{found[1]};", declaration]
        else:
            raise ValueError(f"{header} has a declaration of an unknown form: {declaration}")
    return "\n".join([*checks, "int main(void) {", "char memory[64];", *statements, "}\n"])


def breaks(released: Path, present: Path, header: str, scratch: Path) -> str:
    """What the headers in `present` break of one header in `released`. It is empty if nothing."""
    source, program = scratch / "check.c", scratch / "check"
    source.write_text(checking_program(released, header))
    command = [*COMPILER, f"-I{present}", str(source), "-o", str(program)]
    compiled = subprocess.run(command, capture_output=True, text=True)
    if compiled.returncode != 0:
        return compiled.stderr or "The check did not compile."
    return subprocess.run([program], check=True, capture_output=True, text=True).stdout
