"""Checks the Markdown pages against the code: `check_pages.py [listings] [links] [reference]`.

listings   each C++ block is a run of lines, indentation aside, of a program that the tests build and run
links      each link within the project leads to a file, and to a heading if it names one
reference  docs/reference.md has an entry for each public name, and for nothing else
"""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from public_names import public_names

ROOT = Path(__file__).resolve().parents[2]
NOT_RUN = [ROOT / "tests" / folder for folder in ("compile_fail", "fuzz", "studies")]
OTHER_LANGUAGES = {"cmake", "ini", "json", "python", "r", "sh", "stan", "text", "yaml"}


@dataclass
class Block:
    start: int
    language: str
    lines: list[str] = field(default_factory=list)


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.blocks: list[Block] = []
        self.prose: dict[int, str] = {}
        self.unclosed = False
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if fence := re.match(r"\s*(?:```|~~~)(.*)", line):
                self.unclosed = not self.unclosed
                if self.unclosed:
                    self.blocks.append(Block(number, fence[1].strip()))
            elif self.unclosed:
                self.blocks[-1].lines.append(line.strip())
            else:
                self.prose[number] = line

    def at(self, number: int) -> str:
        return f"{self.path.relative_to(ROOT)}:{number}"

    def anchors(self) -> set[str]:
        """As GitHub makes them from headings."""
        titles = (line.lstrip("#").strip() for line in self.prose.values() if re.match(r"#+ ", line))
        counts = Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)
        return {f"{slug}-{i}" if i else slug for slug, count in counts.items() for i in range(count)}


def pages() -> list[Page]:
    return [Page(path) for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])]


def joined(lines: list[str]) -> str:
    return "".join(f"\n{line.strip()}" for line in lines) + "\n"


def tested_sources() -> list[str]:
    paths = [path for folder in ("examples", "tests") for path in (ROOT / folder).rglob("*.[ch]pp")]
    paths = [path for path in paths if not any(folder in path.parents for folder in NOT_RUN)]
    return [joined(path.read_text(encoding="utf-8").splitlines()) for path in paths]


def block_fault(block: Block, sources: list[str]) -> str | None:
    if block.language in OTHER_LANGUAGES:
        return None
    if block.language != "cpp":
        return f"must be labelled cpp, or one of {', '.join(sorted(OTHER_LANGUAGES))}"
    for count, line in enumerate(block.lines, 1):
        start = joined(block.lines[:count])
        sources = [source for source in sources if start in source]
        if not sources:
            return f"leaves every tested program at line {block.start + count}: {line}"
    return None


def check_listings() -> Iterator[str]:
    sources = tested_sources()
    for page in pages():
        for index, block in enumerate(page.blocks, 1):
            if fault := block_fault(block, sources):
                yield f"{page.at(block.start)}: block {index} {fault}"
        if page.unclosed:
            yield f"{page.at(page.blocks[-1].start)}: this block has no end"
        for number, line in page.prose.items():
            if line.startswith(("    ", "\t")) and not page.prose.get(number - 1, "").strip():
                yield f"{page.at(number)}: fence and label this indented block"


def link_fault(page: Page, address: str) -> str | None:
    name, _, anchor = address.partition("#")
    path = page.path.parent / name if name else page.path
    if not path.exists():
        return "no such file"
    if anchor and path.suffix == ".md" and anchor not in Page(path).anchors():
        return "no such heading"
    return None


def check_links() -> Iterator[str]:
    linked = {ROOT / "README.md"}
    for page in pages():
        for number, line in page.prose.items():
            for address in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`]*`", "", line)):
                if fault := link_fault(page, address):
                    yield f"{page.at(number)}: {fault}: {address}"
                elif page.path == ROOT / "README.md":
                    linked.add(ROOT / address.partition("#")[0])
    for page in pages():
        if page.path not in linked:
            yield f"{page.at(1)}: the README's index leaves this page out"


def check_reference() -> Iterator[str]:
    """An entry is a piece of code that starts with the name, in a heading or in a table's first column."""
    page = Page(ROOT / "docs/reference.md")
    names = public_names(ROOT / "include")
    entered = set()
    for number, line in page.prose.items():
        cell = line if line.startswith("#") else line.split("|")[1] if line.startswith("|") else ""
        for code in re.findall(r"`([^`]*)`", cell):
            name = re.split(r"[^\w:]", code)[0]
            entered.add(name)
            if name not in names:
                yield f"{page.at(number)}: `{code}` is no public name"
    for name, header in names.items():
        if name not in entered:
            yield f"docs/reference.md has no entry for `{name}` of <{header}>: add one, or move it to detail"


CHECKS: dict[str, Callable[[], Iterator[str]]] = {
    "listings": check_listings,
    "links": check_links,
    "reference": check_reference,
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(CHECKS):
        sys.exit(__doc__)
    sys.exit("\n".join(fault for name in sys.argv[1:] or CHECKS for fault in CHECKS[name]()) or 0)
