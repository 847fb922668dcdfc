"""Checks that the headers' includes point one way, and that each dependency stays in its own folder.

The order of the folders is that of the table in docs/architecture.md. It needs no build.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# What only one folder may name, outside comments.
CONFINED = {r"\bxsimd\b": "simd", r"\bnlohmann\b": "io", r"<mpi\.h>|\bMPI_[A-Z]": "mpi"}

# Umbrellas that are not named after their folder, and those that mixwell.hpp leaves out.
UMBRELLAS = {"formula": "target", "mixwell": "finite"}
OPTIONAL = ("io.hpp", "mpi.hpp")

Headers = dict[str, str]


def folder_of(header: str) -> str:
    first = header.split("/")[0].removesuffix(".hpp")
    return UMBRELLAS.get(first, first)


def includes_in(text: str) -> list[str]:
    return re.findall(r"^#include <mixwell/(.+?)>", text, re.MULTILINE)


def faults_of(header: str, text: str, order: list[str]) -> Iterator[str]:
    own = folder_of(header)
    if own not in order:
        yield f"{header}: {own}/ is not in the table of docs/architecture.md"
        return
    for other in includes_in(text):
        if folder_of(other) in order[order.index(own) + 1 :]:
            yield f"{header} includes {other}, which is further down"
    code = re.sub(r"//.*", "", text)
    for pattern, home in CONFINED.items():
        if own != home and (found := re.search(pattern, code)):
            yield f"{header} names {found[0]}, which only {home}/ may"


def faults(headers: Headers, order: list[str]) -> Iterator[str]:
    for header, text in headers.items():
        yield from faults_of(header, text, order)

    graph = {header: includes_in(text) for header, text in headers.items()}
    included = {other for others in graph.values() for other in others}
    for header in sorted(included - headers.keys()):
        yield f"{header} is included, but does not exist"
    for header in sorted(headers.keys() - included - {"mixwell.hpp", *OPTIONAL}):
        yield f"no header includes {header}"
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield f"these include each other: {', '.join(error.args[1])}"


def check_the_check() -> None:
    order = ["core", "simd", "finite", "io"]
    sound = {"mixwell.hpp": "#include <mixwell/simd/b.hpp>", "simd/b.hpp": "#include <mixwell/core/a.hpp>"}
    cases: list[tuple[str, list[str]]] = [
        ("// unlike xsimd", []),
        ("xsimd::batch", ["only simd/"]),
        ("#include <mixwell/simd/b.hpp>", ["further down", "each other"]),
        ("#include <mixwell/core/gone.hpp>", ["does not exist"]),
    ]
    for text, expected in cases:
        found = list(faults(sound | {"core/a.hpp": text}, order))
        assert all(part in fault for part, fault in zip(expected, found, strict=True)), found


def main() -> None:
    check_the_check()
    order = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.MULTILINE)
    folder = ROOT / "include" / "mixwell"
    headers = {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in folder.rglob("*.hpp")}
    sys.exit("\n".join(faults(headers, order)) or None)


if __name__ == "__main__":
    main()
