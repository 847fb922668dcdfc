"""What the comparisons with other samplers share: where things are, and tables to read and to print."""

import csv
import os
from pathlib import Path

BUILD = Path(__file__).parents[2] / "build"
PROGRAMS = BUILD / "release" / "bin"


def posterior_folder(model: str) -> Path:
    return Path(os.environ["MIXWELL_DATA"]) / "posteriors" / model


def read_columns(path: Path) -> dict[str, list[float]]:
    """All but the column of names, if there is one."""
    with path.open() as file:
        header, *rows = csv.reader(line for line in file if not line.startswith("#"))
    return {name: [float(row[i]) for row in rows] for i, name in enumerate(header) if name != "name"}


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_heading(words: list[str], numbers: list[str]) -> None:
    print_row(*words, *numbers)
    print("|" + "---|" * len(words) + "--:|" * len(numbers))
