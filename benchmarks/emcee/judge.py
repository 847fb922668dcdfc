"""Judges runs of both samplers against the reference answers, by their means over walkers or chains."""

from dataclasses import dataclass

import numpy as np
from densities import Array
from tables import posterior_folder, read_columns


@dataclass
class Reference:
    model: str

    def __post_init__(self) -> None:
        answers = read_columns(posterior_folder(self.model) / "reference.csv")
        self.mean, self.sd = np.array(answers["mean"]), np.array(answers["sd"])

    def standardise(self, values: Array) -> Array:
        scores: Array = (values - self.mean) / self.sd
        return scores


def least_ess(runs: list[Array]) -> float:
    """The ESS of a run's mean, in the worst quantity. A run has a row of standardised means for each step.

    Dependence between walkers is part of the variance of their mean (Goodman and Weare 2010). Autocovariances
    are averaged over the runs, about their common mean, and summed while pairs stay positive (Geyer 1992).
    """
    centre = np.mean([run.mean(axis=0) for run in runs], axis=0)
    lags = min(len(run) for run in runs) // 2 * 2
    terms = np.zeros((lags, len(centre)))
    for run in runs:
        power = np.abs(np.fft.rfft(run - centre, 2 * len(run), axis=0)) ** 2
        terms += np.fft.irfft(power, axis=0)[:lags] / (len(run) ** 2 * len(runs))
    pairs = terms[0::2] + terms[1::2]
    variance = 2 * (pairs * np.cumprod(pairs > 0, axis=0)).sum(axis=0) - terms[0]
    return float(1 / variance.max())


def shortest_burn_in(means: Array, squares: Array, kept: int, ess: float) -> float:
    """The first step from which `kept` steps have every mean and sd right, or infinity if there is none.

    Right is within four standard errors of a mean at that ESS, with those of the reference's 10,000 draws.
    """
    tolerance = 4 * np.sqrt(1 / ess + 1e-4)

    def windows(series: Array) -> Array:
        # Summed from the end, so that a wild start does not swamp the rest in rounding.
        sums = np.cumsum(np.vstack([series, 0 * series[-1]])[::-1], axis=0)[::-1]
        averages: Array = (sums[:-kept] - sums[kept:]) / kept
        return averages

    mean = windows(means)
    sd = np.sqrt(np.abs(windows(squares) - mean**2))
    right = np.flatnonzero(((np.abs(mean) < tolerance) & (np.abs(sd - 1) < tolerance)).all(axis=1))
    return float(right[0]) if right.size else np.inf
