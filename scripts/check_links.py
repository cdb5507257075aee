#!/usr/bin/env python3
"""Checks that the manual and the source name only files and headings that exist.

It checks each relative link in Markdown, each source path that Markdown has in backquotes, and
each page of the manual that any other file mentions. Run it from the repository's root.
"""

import re
import subprocess
import sys
from pathlib import Path

SOURCE_FOLDERS = "agent|benchmarks|client|cmake|core|daemon|docs|jobs|packaging|proto|scripts" \
    "|systemd|tests|worker"
# These hold other people's text, or a past release's.
SKIPPED = ("tests/fixtures/", "tests/release/9ecf97b/")


def prose(page):
    """The page's text, with each block of code replaced by empty lines."""
    return re.sub(r"^```.*?^```", lambda block: "\n" * block[0].count("\n"), page.read_text(),
                  flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def references(file):
    """The line number, the target and the target's heading of each reference in `file`."""
    is_page = file.suffix == ".md"
    text = prose(file) if is_page else file.read_text(errors="replace")
    for number, line in enumerate(text.splitlines(), 1):
        if not is_page:
            for path in re.findall(r"(?:\bdocs|share/doc/benchwatch)/([\w/-]+\.md)", line):
                yield number, Path("docs", path), ""
            continue
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", line):
            yield number, file.parent / path if path else file, anchor
        for path in re.findall(rf"`((?:{SOURCE_FOLDERS})/[a-z0-9_./-]*)`", line):
            yield number, Path(path), ""


def main():
    names = subprocess.check_output(
        ["git", "ls-files", "--cached", "--others", "--exclude-standard"], text=True).splitlines()
    faults = []
    for file in (Path(name) for name in names if not name.startswith(SKIPPED)):
        for number, target, anchor in references(file) if file.is_file() else []:
            if not target.exists():
                faults.append(f"{file}:{number}: there is no {target}")
            elif anchor and anchor not in anchors(target):
                faults.append(f"{file}:{number}: {target} has no heading #{anchor}")
    sys.exit("\n".join(faults) or None)


main()
