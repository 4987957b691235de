"""The code blocks of the README and the manual, and running them as a reader would."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
README, TUTORIAL = ROOT / "README.md", ROOT / "docs" / "tutorial.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$|(?<=\n\n)((?: {4}[^\n]*\n)+)", re.M | re.S)
FILE_NAME = re.compile(r"# (\S+\.toml)(, added)?\n")


def blocks(text):
    """(language, code) in order. An indented block has no language."""
    return [(language, code or textwrap.dedent(indented)) for language, code, indented in BLOCK.findall(text)]


def section(page, heading):
    """From a second-level heading to the next."""
    return page.read_text(encoding="utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]


def follow(text, folder):
    """Run the shell and Python blocks in `folder`, and return what they printed.

    A TOML block is saved under the name in its first line, or added to that file.
    """
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    runners, printed = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}, ""
    for language, code in blocks(text):
        if language == "toml" and (named := FILE_NAME.match(code)):
            with (folder / named[1]).open("a" if named[2] else "w", encoding="utf-8") as file:
                file.write(code)
        elif language in runners:
            done = subprocess.run(
                [*runners[language], code], cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{code}\n{done.stderr}"
            printed += done.stdout
    return printed
