"""Runs docs/warp.md by the section, since each needs other packages."""

import re

from common import ROOT, run_python


def run_examples(heading):
    sections = (ROOT / "docs/warp.md").read_text().split("\n## ")
    (section,) = [each for each in sections if each.startswith(heading)]
    blocks = re.findall(r"```python\n(.*?)```", section, re.DOTALL)
    assert blocks
    run_python("-c", "\n".join(blocks))
