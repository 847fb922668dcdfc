"""mixwell against emcee, in calls of a black box and in ESS per second. Run it by ./dev emcee."""

import argparse
import json
import math
import statistics
import subprocess
from dataclasses import dataclass, field

import numpy as np
import walkers
from densities import BOUNDS, IN_NUMPY, black_box
from judge import Reference, least_ess
from tables import PROGRAMS, posterior_folder, print_heading, print_row
from walkers import Cost, Settings

ESS = {"calls": 1000, "speed": 5000}
SEEDS = {"calls": 9, "speed": 3}
MIXWELL_SEEDS = 41
SAMPLERS = ["ensemble", "sample"]


@dataclass
class Contest:
    """`settings` are the best that --tune found. A run of emcee makes `budget` proposals."""

    table: str
    model: str
    settings: Settings
    budget: int
    guess: list[float] = field(default_factory=list)

    def emcee(self, settings: Settings, seeds: range) -> Cost:
        counting = self.table == "calls"
        posterior = black_box(self.model) if counting else IN_NUMPY[self.model]()
        steps = self.budget // settings.walkers
        runs = [walkers.run(posterior, settings, self.guess, steps, seed, counting) for seed in seeds]
        return walkers.cost(runs, ESS[self.table])


# The posteriors' means to two digits, as an optimiser might have left them.
GUESSES = {
    "kidiq": [26, 0.61, 18],
    "garch": [5.1, 1.5, 0.57, 0.29],
    "lotka_volterra": [0.55, 0.028, 0.8, 0.024, 34, 5.9, 0.25, 0.25],
}

CONTESTS = [
    Contest("calls", "kidiq", Settings("DE", 12, False), 30_000),
    Contest("calls", "kidiq", Settings("DE", 24, False), 50_000, GUESSES["kidiq"]),
    Contest("calls", "garch", Settings("DE", 16, False), 50_000),
    Contest("calls", "garch", Settings("DE", 32, False), 70_000, GUESSES["garch"]),
    Contest("calls", "lotka_volterra", Settings("DE", 32, True), 100_000),
    Contest("calls", "lotka_volterra", Settings("DE", 32, True), 90_000, GUESSES["lotka_volterra"]),
    # Of so many walkers from random starts, some stay stuck. So here only emcee has the guess.
    Contest("speed", "kidiq", Settings("stretch", 512, False), 500_000, GUESSES["kidiq"]),
    Contest("speed", "garch", Settings("stretch", 512, False), 600_000, GUESSES["garch"]),
    Contest("speed", "eight_schools", Settings("stretch", 512, True), 1_200_000),
]


@dataclass
class Ours:
    costs: list[float]
    ess: float
    warned: int


def mixwell(program: str, model: str, *arguments: object) -> Ours:
    command = [PROGRAMS / program, posterior_folder(model), MIXWELL_SEEDS, *arguments]
    lines = subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE).stdout
    runs = [json.loads(line) for line in lines.splitlines()]
    reference = Reference(model)
    ess = least_ess([reference.standardise(np.array(run["means"]).T) for run in runs])
    return Ours([run["cost"] for run in runs], ess, sum(run["warnings"] > 0 for run in runs))


def whole(number: float) -> str:
    return f"{number:,.0f}" if math.isfinite(number) else "never"


def race_calls(contests: list[Contest]) -> None:
    print_heading(
        ["Model", "Start", "emcee's best"],
        [
            "emcee, calls",
            "of them burn-in",
            "Failed",
            "`sample`, calls",
            "9 in 10 under",
            "ESS",
            "Warned",
            "Ratio",
        ],
    )
    for contest in contests:
        theirs = contest.emcee(contest.settings, range(SEEDS["calls"]))
        ours = mixwell("emcee_calls", contest.model, *contest.guess)
        median = statistics.median(ours.costs)
        # A run that stops short of the ESS by this estimator is charged for the rest.
        ratio = theirs.calls / median * min(1, ours.ess / ESS["calls"])
        print_row(
            contest.model,
            "a guess" if contest.guess else "random",
            str(contest.settings),
            whole(theirs.calls),
            whole(theirs.burn_in_calls),
            f"{theirs.failures} of {SEEDS['calls']}",
            whole(median),
            whole(statistics.quantiles(ours.costs, n=10)[-1]),
            whole(ours.ess),
            f"{ours.warned} of {MIXWELL_SEEDS}",
            f"{ratio:.2g}x" if math.isfinite(ratio) else "",
        )


def race_speed(contests: list[Contest]) -> None:
    ours = [heading for sampler in SAMPLERS for heading in (f"`{sampler}`, ESS/s", "Ratio")]
    print_heading(["Model", "emcee's best"], ["emcee, ESS/s", *ours])
    for contest in contests:
        theirs = ESS["speed"] / contest.emcee(contest.settings, range(SEEDS["speed"])).seconds
        cells = []
        for sampler in SAMPLERS:
            runs = mixwell(f"emcee_speed_{contest.model}", contest.model, ESS["speed"], sampler)
            speed = runs.ess / statistics.median(runs.costs)
            cells += [whole(speed), f"{whole(speed / theirs)}x" if theirs else ""]
        print_row(contest.model, str(contest.settings), whole(theirs), *cells)


def tune(contest: Contest) -> None:
    """Tries each change of one setting, on seeds that the race does not use."""
    print(f"\n{contest.table}, {contest.model}, from {contest.guess or 'random starts'}")
    for settings in [contest.settings, *contest.settings.neighbours(len(BOUNDS[contest.model]))]:
        print(f"  {settings}: {contest.emcee(settings, range(100, 103))}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", choices=ESS, help="print only this one")
    parser.add_argument("--model", choices=BOUNDS, help="run only this one")
    parser.add_argument("--tune", action="store_true", help="try other settings of emcee instead")
    arguments = parser.parse_args()
    np.seterr(all="ignore")
    for table, race in (("calls", race_calls), ("speed", race_speed)):
        wanted = [
            each
            for each in CONTESTS
            if each.table == table
            and arguments.table in (None, table)
            and arguments.model in (None, each.model)
        ]
        if arguments.tune:
            for contest in wanted:
                tune(contest)
        elif wanted:
            race(wanted)
            print()


if __name__ == "__main__":
    main()
