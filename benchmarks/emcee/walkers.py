"""Runs emcee, and charges it no more than a user with perfect hindsight would have spent."""

import math
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import emcee  # type: ignore
import numpy as np
from densities import Array, Posterior
from judge import Reference, least_ess, shortest_burn_in

MOVES = {
    "stretch": [(emcee.moves.StretchMove, 1.0)],
    "DE": [(emcee.moves.DEMove, 1.0)],
    "DE and snooker": [(emcee.moves.DEMove, 0.8), (emcee.moves.DESnookerMove, 0.2)],
}


@dataclass(frozen=True)
class Settings:
    move: str
    walkers: int
    unconstrained: bool

    def __str__(self) -> str:
        return f"{self.move}, {self.walkers} walkers, {'unconstrained' if self.unconstrained else 'declared'}"

    def neighbours(self, dimension: int) -> Iterator["Settings"]:
        yield from (replace(self, move=move) for move in MOVES if move != self.move)
        yield replace(self, unconstrained=not self.unconstrained)
        yield replace(self, walkers=2 * self.walkers)
        if self.walkers >= 4 * dimension:
            yield replace(self, walkers=self.walkers // 2)


@dataclass
class Run:
    """Standardised means and mean squares over the walkers, and the calls made, with a row for each step."""

    means: Array
    squares: Array
    calls: Array
    seconds: float


@dataclass
class Cost:
    """Of the median run, to the wanted ESS. A run that never gets the right answers costs infinity."""

    calls: float = math.inf
    burn_in_calls: float = math.inf
    seconds: float = math.inf
    failures: int = 0


def starts(posterior: Posterior, walkers: int, guess: list[float], random: np.random.Generator) -> Array:
    """As mixwell draws them, or else in a ball about the guess. They are on the unconstrained scale."""
    shape = (100 * walkers, len(posterior.low))
    if guess:
        free = posterior.unconstrain(np.array(guess)) + random.normal(0, 0.01, shape)
    else:
        free = random.uniform(-2, 2, shape)
    sound: Array = free[np.isfinite(posterior.on_free_scale(free))][:walkers]
    return sound


def run(
    posterior: Posterior, settings: Settings, guess: list[float], steps: int, seed: int, count: bool
) -> Run:
    """Like mixwell, emcee is not charged a call for a point outside the bounds."""
    free = starts(posterior, settings.walkers, guess, np.random.default_rng(seed))
    inside = [0]

    def counted(x: Array) -> Array:
        inside.append(int(posterior.inside(x).sum()))
        return posterior.on_declared_scale(x)

    declared = counted if count else posterior.on_declared_scale
    sampler = emcee.EnsembleSampler(
        *free.shape,
        posterior.on_free_scale if settings.unconstrained else declared,
        moves=[(move(), weight) for move, weight in MOVES[settings.move]],
        vectorize=True,
    )
    sampler.random_state = np.random.RandomState(seed).get_state()
    calls = np.full(steps, float(settings.walkers))
    begin = time.process_time()
    start = free if settings.unconstrained else posterior.constrain(free)
    for step, _ in enumerate(sampler.sample(start, iterations=steps)):
        if count and not settings.unconstrained:
            calls[step] = sum(inside)
            inside.clear()
    seconds = time.process_time() - begin
    chain = posterior.constrain(sampler.get_chain()) if settings.unconstrained else sampler.get_chain()
    scores = Reference(posterior.name).standardise(posterior.reported(chain))
    return Run(scores.mean(axis=1), np.square(scores).mean(axis=1), calls, seconds)


def cost(runs: list[Run], ess: float) -> Cost:
    """The shortest adequate burn-in, and then just the steps that give `ess` at the rate of equilibrium."""
    steps = len(runs[0].means)
    half = steps // 2
    arrived = [each for each in runs if shortest_burn_in(each.means, each.squares, half, 250) < math.inf]
    if not arrived:
        return Cost(failures=len(runs))
    kept = math.ceil(half * ess / least_ess([each.means[-half:] for each in arrived]))
    costs = []
    for each in runs:
        burn_in = shortest_burn_in(each.means, each.squares, kept, ess)
        if burn_in == math.inf:
            costs.append(Cost())
            continue
        end = int(burn_in) + kept
        costs.append(Cost(each.calls[:end].sum(), each.calls[: end - kept].sum(), each.seconds * end / steps))
    return Cost(
        statistics.median(each.calls for each in costs),
        statistics.median(each.burn_in_calls for each in costs),
        statistics.median(each.seconds for each in costs),
        sum(each.calls == math.inf for each in costs),
    )
