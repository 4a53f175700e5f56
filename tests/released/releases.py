"""Where the releases are kept. Each has a folder, named by its version, that holds:

    include/        a copy of its C headers
    python.json     its Python interface
    calls.pickle    calls that it pickled, each with its arguments and its result
    programs/       C programs that call every function that it added

record.py writes the first three, which never change afterwards.
"""

from pathlib import Path

FOLDER = Path(__file__).parent
PRESENT_HEADERS = FOLDER.parents[1] / "include"
FIRST_RELEASE = "0.1.0"
RELEASES = sorted({FIRST_RELEASE, *(path.name for path in FOLDER.glob("[0-9]*"))})
