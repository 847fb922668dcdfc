"""Installs, builds and runs CmdStan, tuned as well as its manual allows."""

import csv
import json
import re
import resource
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tables import read_columns

HERE = Path(__file__).parent
CHAINS = 4
FLAGS = (
    "CXXFLAGS+=-march=native\nO=3\nSTANCFLAGS+=--O1\nSTAN_NO_RANGE_CHECKS=true\nPRECOMPILED_HEADERS=true\n"
)


@dataclass
class Figures:
    """One fit: its CPU time and gradients, warm-up included, and its least ESS."""

    seconds: float
    bulk: float
    tail: float
    gradients: float
    label: str


def write_json(data: Path, to: Path) -> None:
    """Each column becomes an array, except that x1, x2, ... become the matrix x."""
    columns = read_columns(data)
    stan: dict[str, object] = {"N": len(next(iter(columns.values())))}
    for name, values in columns.items():
        stan[name] = [int(value) if value.is_integer() else value for value in values]
    predictors = [name for name in columns if re.fullmatch(r"x\d+", name)]
    if predictors:
        stan["x"] = list(zip(*(stan.pop(name) for name in predictors), strict=True))  # type: ignore[call-overload]
    to.write_text(json.dumps(stan))


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class CmdStan:
    """A private copy under `prefix`, since its build flags have to be changed."""

    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        self.home = prefix / "bin" / "cmdstan"
        self.work = prefix / "models"
        if not self.home.exists():
            subprocess.run(
                ["micromamba", "create", "-yq", "-p", prefix, "-c", "conda-forge", "cmdstan"], check=True
            )
        self.work.mkdir(exist_ok=True)
        local = self.home / "make" / "local"
        if FLAGS not in local.read_text():
            local.write_text(local.read_text() + FLAGS)
            # It was built for another instruction set, under which Eigen aligns differently.
            (self.home / "src" / "cmdstan" / "main.o").unlink()

    def build(self, model: str) -> None:
        source = (HERE / f"{model}.stan").read_text()
        copy = self.work / f"{model}.stan"
        if not copy.exists() or copy.read_text() != source:
            copy.write_text(source)
        make = ["make", "-s", "-C", str(self.home), str(self.work / model)]
        subprocess.run(
            ["micromamba", "run", "-p", str(self.prefix), *make], check=True, stdout=subprocess.DEVNULL
        )

    def best_fit(self, model: str, data: Path, metrics: list[str]) -> Figures:
        """A metric is given up once it could not win even with twice as many effective draws as draws."""
        write_json(data, self.work / f"{model}.json")
        best = self.fit(model, metrics[0], None)
        for metric in metrics[1:]:
            try:
                other = self.fit(model, metric, best.seconds * 2000 * CHAINS / best.bulk)
            except subprocess.TimeoutExpired:
                continue
            best = max(best, other, key=lambda figures: figures.bulk / figures.seconds)
        best.gradients = self.count_gradients(model, best.label)
        return best

    def fit(self, model: str, metric: str, time_limit: float | None) -> Figures:
        seconds = 0.0
        files = [self.work / f"{model}_{chain}.csv" for chain in range(CHAINS)]
        for chain, file in enumerate(files):
            # The slack is for reading the data.
            timeout = None if time_limit is None else time_limit - seconds + 2
            before = child_seconds()
            subprocess.run(
                self.command(model, metric, chain, file), check=True, capture_output=True, timeout=timeout
            )
            # Stan's own figure leaves out its start and the reading of the data.
            (reported,) = re.findall(r"([\d.]+) seconds \(Total\)", file.read_text())
            seconds += min(float(reported), child_seconds() - before)
        return Figures(seconds, *self.least_ess(files), 0, metric)

    def count_gradients(self, model: str, metric: str) -> float:
        """From one chain run again, since saving its warm-up would slow the timed run."""
        file = self.work / "counted.csv"
        subprocess.run(self.command(model, metric, 0, file, "save_warmup=1"), check=True, capture_output=True)
        return CHAINS * sum(read_columns(file)["n_leapfrog__"])

    def command(self, model: str, metric: str, chain: int, file: Path, *more: str) -> list[str]:
        method = ["sample", *more, "algorithm=hmc", f"metric={metric}"]
        inputs = [f"id={chain + 1}", "random", "seed=1", "data", f"file={self.work / model}.json"]
        return [str(self.work / model), *method, *inputs, "output", f"file={file}", "refresh=0"]

    def least_ess(self, files: list[Path]) -> tuple[float, float]:
        """Over the quantities that mixwell reports too."""
        summary = self.work / "summary.csv"
        summary.unlink(missing_ok=True)
        subprocess.run(
            [self.home / "bin" / "stansummary", "-c", summary, *files], check=True, capture_output=True
        )
        with summary.open() as file:
            rows = list(csv.DictReader(line for line in file if not line.startswith("#")))
        rows = [row for row in rows if not re.search(r"__$|^(eta|z)\[", row["name"])]
        return min(float(row["ESS_bulk"]) for row in rows), min(float(row["ESS_tail"]) for row in rows)
