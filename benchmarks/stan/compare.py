"""Effective samples per CPU second of mixwell::sample and of CmdStan, side by side. Run it by ./dev stan."""

import argparse
import csv
import math
import random
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from cmdstan import HERE, CmdStan, Figures
from tables import BUILD, PROGRAMS, posterior_folder, print_heading, print_row


def wide_gaussian(_: random.Random) -> Iterator[dict[str, float]]:
    for i in range(1000):
        yield {"width": 10 ** (2 * i / 999 - 1)}


def volatility(noise: random.Random) -> Iterator[dict[str, float]]:
    h = 0.0
    for _ in range(1000):
        h = 0.95 * h + noise.gauss(0, 0.25)
        yield {"y": noise.gauss(0, math.exp((h - 1) / 2))}


def tall_logistic(noise: random.Random) -> Iterator[dict[str, float]]:
    for _ in range(100_000):
        row = {f"x{k}": noise.gauss(0, 1) for k in range(1, 6)}
        yield {"y": int(noise.random() < 1 / (1 + math.exp(0.5 - 0.4 * sum(row.values())))), **row}


SIMULATED = {make.__name__: make for make in (wide_gaussian, volatility, tall_logistic)}

# With 1000 parameters, 1000 draws of warm-up cannot estimate a dense metric; and with independent predictors
# there is nothing for it to learn.
DIAGONAL_ONLY = set(SIMULATED)


def data_file(model: str, work: Path) -> Path:
    if model not in SIMULATED:
        return posterior_folder(model) / "data.csv"
    rows = list(SIMULATED[model](random.Random(1)))
    path = work / f"{model}_data.csv"
    with path.open("w") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    return path


def mixwell_fit(model: str, data: Path) -> Figures:
    """The seed with the median speed."""
    seeds = 3 if model in SIMULATED else 9
    program = PROGRAMS / f"posterior_{model}"
    lines = subprocess.run([program, data, str(seeds)], check=True, capture_output=True, text=True).stdout
    runs = [[float(word) for word in line.split()] for line in lines.splitlines()]
    seconds, bulk, tail, gradients, _ = sorted(runs, key=lambda run: run[1] / run[0])[seeds // 2]
    return Figures(seconds, bulk, tail, gradients, f"{sum(run[4] > 0 for run in runs)} of {seeds}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=sorted(path.stem for path in HERE.glob("*.stan")))

    arguments = parser.parse_args()
    stan = CmdStan((BUILD / "stan").resolve())
    for model in arguments.models:
        stan.build(model)
    gains_in = ["Bulk", "Tail", "ESS per gradient", "Gradients per second"]
    print_heading(
        ["Model", "Stan's metric"], ["Stan, ESS/s", "mixwell, ESS/s", *gains_in, "Runs that warned"]
    )
    gains = []
    for model in arguments.models:
        data = data_file(model, stan.work)
        theirs = stan.best_fit(model, data, ["diag_e"] if model in DIAGONAL_ONLY else ["dense_e", "diag_e"])
        ours = mixwell_fit(model, data)
        time, ess, work = (
            theirs.seconds / ours.seconds,
            ours.bulk / theirs.bulk,
            ours.gradients / theirs.gradients,
        )
        ratios = (ess * time, ours.tail / theirs.tail * time, ess / work, work * time)
        speeds = (f"{figures.bulk / figures.seconds:,.0f}" for figures in (theirs, ours))
        print_row(model, theirs.label, *speeds, *(f"{r:.3g}x" for r in ratios), ours.label)
        if model not in SIMULATED:
            gains.append(ratios[:2])
    if gains:
        bulk, tail = (statistics.geometric_mean(column) for column in zip(*gains, strict=True))
        print(f"\nGeometric mean over the real posteriors: {bulk:.3g}x in bulk ESS, {tail:.3g}x in tail ESS.")


if __name__ == "__main__":
    main()
