"""The present C headers keep every released declaration, offset, constant and default.

That the library exports the functions, and honours them, is shown by each release's programs,
which ctest runs.
"""

import re
import shutil
import subprocess

import c_interface
import pytest
from releases import FIRST_RELEASE, FOLDER, PRESENT_HEADERS, RELEASES

FIRST_HEADERS = FOLDER / FIRST_RELEASE / "include"
PROGRAMS = sorted(FOLDER.glob("*/programs/*.c"))


@pytest.mark.parametrize("release", RELEASES)
def test_each_released_header_declares_what_it_did(release, tmp_path):
    include = FOLDER / release / "include"
    headers = sorted(str(path.relative_to(include)) for path in include.rglob("*.h"))
    assert "abut/abut.h" in headers
    for header in headers:
        broken = c_interface.breaks(include, PRESENT_HEADERS, header, tmp_path)
        assert not broken, f"{header}:\n{broken}"


@pytest.mark.parametrize("release", RELEASES)
def test_a_program_calls_each_released_function(release):
    called = set(re.findall(r"(\w+)\(", "".join(path.read_text() for path in PROGRAMS)))
    functions = c_interface.exported_functions(FOLDER / release / "include")
    assert functions
    assert [name for name in functions if name not in called] == []


def test_the_programs_compile_against_the_present_headers():
    options = ["-fsyntax-only", "-Wall", "-Wextra", "-Werror", f"-I{PRESENT_HEADERS}"]
    subprocess.run([*c_interface.COMPILER, *options, f"-I{FOLDER}", *PROGRAMS], check=True)


def breaks_after_edit(folder, header, old, new):
    edited = shutil.copytree(FIRST_HEADERS, folder / "include")
    path = edited / "abut" / header
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))
    return c_interface.breaks(FIRST_HEADERS, edited, f"abut/{header}", folder)


@pytest.mark.parametrize(
    ("header", "old", "new", "reported"),
    [
        ("tree.h", "abut_tree_remove(", "abut_tree_erase(", "abut_tree_remove"),
        ("tree.h", "int64_t capacity", "int32_t capacity", "abut_tree_query"),
        ("shapes.h", "function(const double *y", "function(const float *y", "abut_shape_function"),
        ("bounds.h", "pos, rot;", "rot, pos;", "abut_geoms_state.pos has moved"),
        ("context.h", "int64_t device;", "double device;", "device has another type"),
        ("core.h", "} abut_error;", "int line; } abut_error;", "abut_error cannot grow"),
        ("contact.h", "DEEP = 1 << 11", "DEEP = 1 << 14", "ABUT_STATUS_DEEP has another value"),
        ("shapes.h", "FACES 4096", "FACES 2048", "ABUT_MAX_FACES has another value"),
        ("scene.h", "max_points = 4", "max_points = 5", "options gives another max_points"),
        ("core.h", "1, 0, n_pairs)", "1, n_pairs, 0)", "abut_planes gives another env_stride"),
    ],
)
def test_a_planted_break_is_reported(tmp_path, header, old, new, reported):
    assert reported in breaks_after_edit(tmp_path, header, old, new)


def test_a_sized_struct_may_grow_at_its_end(tmp_path):
    end = "} abut_pairs_state;"
    assert breaks_after_edit(tmp_path, "contact.h", end, f"abut_field added; {end}") == ""
