"""Runs the programs of benchmarks/sweep/, and ranks their gaps to the expert. Run it by ./dev bench sweep."""

import argparse
import statistics
import subprocess
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

KERNELS = (Path(__file__).parent / "sweep" / "kernels.txt").read_text().split()
KINDS = {"formula": "formula", "auto": "`auto`", "double": "`double`"}


class Cell(NamedTuple):
    kernel: str
    kind: str
    chains: int
    dimension: int
    model: str
    expert: float  # nanoseconds for one transition of one chain
    library: float

    @property
    def gain(self) -> float:
        return self.expert / self.library


def measure(programs: Path, registers: str, kernels: Sequence[str]) -> list[Cell]:
    cells = []
    for kernel in kernels:
        for line in subprocess.check_output([programs / f"sweep_{registers}_{kernel}"], text=True).split():
            kind, chains, dimension, model, expert, library = line.split(",")
            cells.append(
                Cell(kernel, kind, int(chains), int(dimension), model, float(expert), float(library))
            )
    return cells


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("\n|", " | ".join(columns), "|\n|---" + "|--:" * (len(columns) - 1) + "|")
    for row in rows:
        print("|", " | ".join(row), "|")


def print_gains(
    title: str,
    columns: dict[str, list[Cell]],
    combine: Callable[[list[float]], float] = statistics.geometric_mean,
) -> None:
    """A row for each kernel."""

    def entry(cells: list[Cell], kernel: str) -> str:
        gains = [cell.gain for cell in cells if cell.kernel == kernel]
        return f"{combine(gains):.2f}" if gains else ""

    rows = [[f"`{kernel}`", *(entry(cells, kernel) for cells in columns.values())] for kernel in KERNELS]
    print_table([title, *columns], (row for row in rows if any(row[1:])))


def print_cells(title: str, cells: Iterable[Cell]) -> None:
    print_table(
        [title, "Target", "Chains", "d", "Model", "Expert, ns", "Times its speed"],
        ([f"`{c.kernel}`", *map(str, c[1:5]), f"{c.expert:.0f}", f"{c.gain:.2f}"] for c in cells),
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path)
    parser.add_argument("kernels", nargs="*", help="list every cell of these kernels")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    cells = measure(arguments.programs, "native", arguments.kernels or KERNELS)
    if arguments.kernels:
        print_cells("Kernel", cells)
        return
    by_kind = {
        f"{name}, {chains}": [cell for cell in cells if (cell.kind, cell.chains) == (kind, chains)]
        for kind, name in KINDS.items()
        for chains in (1, 8, 64)
    }
    print_gains("Geometric mean, by target and chains", by_kind)
    print_gains("Worst case", by_kind, min)
    lanes = [cell for cell in cells if cell.kind in ("formula", "auto") and cell.chains == 8]
    print_gains(
        "8 chains in lanes, by dimension",
        {f"d = {d}": [cell for cell in lanes if cell.dimension == d] for d in (1, 10, 100, 1000)},
    )


if __name__ == "__main__":
    main()
