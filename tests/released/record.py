"""Records the installed abut package, and the C headers that go with it, as a release.

usage: python tests/released/record.py [INCLUDE_FOLDER]
"""

import json
import pickle
import shutil
import sys
from pathlib import Path

import python_interface
import sample_calls
from releases import FOLDER, PRESENT_HEADERS

import abut

PICKLE_PROTOCOL = 4


def record(headers: Path) -> None:
    release = FOLDER / abut.__version__
    if (release / "include").exists():
        sys.exit(f"Release {abut.__version__} is recorded already; raise the version first")
    interface = python_interface.describe()
    if missing := python_interface.classes_without_sample():
        sys.exit(f"Add an instance of each of these to sample_calls.py: {', '.join(missing)}")
    calls = {
        name: (function, arguments, options, function(*arguments, **options))
        for name, (function, arguments, options) in sample_calls.calls().items()
    }
    shutil.copytree(headers, release / "include")
    (release / "include" / ".clang-format").write_text("DisableFormat: true\n")
    (release / "python.json").write_text(json.dumps(interface, indent=0, sort_keys=True) + "\n")
    (release / "calls.pickle").write_bytes(pickle.dumps(calls, PICKLE_PROTOCOL))


if __name__ == "__main__":
    record(Path(sys.argv[1]) if len(sys.argv) > 1 else PRESENT_HEADERS)
