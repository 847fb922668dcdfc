"""The posteriors as emcee takes them: a row for each walker in, a log density for each out."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from math import inf

import numpy as np
from numpy.typing import NDArray
from tables import PROGRAMS, posterior_folder, read_columns

Array = NDArray[np.float64]
Function = Callable[[Array], Array]

REAL, POSITIVE, UNIT = (-inf, inf), (0.0, inf), (0.0, 1.0)
BOUNDS = {
    "kidiq": [REAL, REAL, POSITIVE],
    "garch": [REAL, POSITIVE, UNIT, UNIT],
    "lotka_volterra": [POSITIVE] * 8,
    "eight_schools": [REAL] * 9 + [POSITIVE],
}


@dataclass
class Posterior:
    """`log_density` is on the declared scale; `reported` gives the quantities of the reference answers."""

    name: str
    log_density: Function
    reported: Function = np.asarray

    def __post_init__(self) -> None:
        self.low, self.high = np.array(BOUNDS[self.name]).T
        self.positive = np.flatnonzero((self.low == 0) & (self.high == inf))
        self.unit = np.flatnonzero(self.high == 1)

    def constrain(self, free: Array) -> Array:
        x = free.copy()
        x[..., self.positive] = np.exp(free[..., self.positive])
        if self.unit.size:
            x[..., self.unit] = 1 / (1 + np.exp(-free[..., self.unit]))
        return x

    def unconstrain(self, x: Array) -> Array:
        free = x.copy()
        free[..., self.positive] = np.log(x[..., self.positive])
        free[..., self.unit] = np.log(x[..., self.unit] / (1 - x[..., self.unit]))
        return free

    def on_free_scale(self, free: Array) -> Array:
        x = self.constrain(free)
        lp: Array = self.log_density(x) + free[:, self.positive].sum(axis=1)
        if self.unit.size:
            lp += np.log(x[:, self.unit] * (1 - x[:, self.unit])).sum(axis=1)
        return np.fmax(lp, -inf)  # emcee stops at a NaN

    def inside(self, x: Array) -> NDArray[np.bool_]:
        within: NDArray[np.bool_] = ((x > self.low) & (x < self.high)).all(axis=1)
        return within

    def on_declared_scale(self, x: Array) -> Array:
        return np.where(self.inside(x), np.fmax(self.log_density(x), -inf), -inf)


def black_box(name: str) -> Posterior:
    """The C++ function that mixwell is given. Only its calls are counted, so its speed is of no account."""
    library = ctypes.CDLL(str(PROGRAMS / "emcee_black_box.so"))
    library.open_black_box.restype = ctypes.c_void_p
    library.call_black_box.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p]
    box = library.open_black_box(bytes(posterior_folder(name)))

    def log_density(x: Array) -> Array:
        points, results = np.ascontiguousarray(x), np.empty(len(x))
        library.call_black_box(box, points.ctypes.data, len(x), results.ctypes.data)
        return results

    return Posterior(name, log_density)


def columns(name: str, *wanted: str) -> list[Array]:
    data = read_columns(posterior_folder(name) / "data.csv")
    return [np.array(data[column]) for column in wanted]


def kidiq() -> Posterior:
    """The rows are reduced by QR beforehand, as mixwell's formulas reduce them."""
    score, iq = columns("kidiq", "kid_score", "mom_iq")
    reduced = np.linalg.qr(np.column_stack([np.ones_like(iq), iq, score]))[1].T

    def log_density(x: Array) -> Array:
        squares = np.square(x[:, :2] @ reduced[:2] - reduced[2]).sum(axis=1)
        variance = np.square(x[:, 2])
        lp: Array = -np.log1p(variance / 6.25) - (len(iq) * np.log(variance) + squares / variance) / 2
        return lp

    return Posterior("kidiq", log_density)


def garch() -> Posterior:
    (y,) = columns("garch", "y")

    def log_density(x: Array) -> Array:
        mu, alpha0, alpha1, beta1 = x.T.copy()
        squares = np.square(y[:, None] - mu)
        variance = np.empty_like(squares)
        variance[0] = 0.25
        variance[1:] = alpha0 + alpha1 * squares[:-1]
        # The recursion as a scan by doubling: 8 operations on arrays in place of 200.
        lag, decay = 1, beta1
        while lag < len(y):
            variance[lag:] += decay * variance[:-lag]
            lag, decay = 2 * lag, decay * decay
        return np.where(alpha1 + beta1 < 1, -(np.log(variance) + squares / variance).sum(axis=0) / 2, -inf)

    return Posterior("garch", log_density)


def eight_schools() -> Posterior:
    y, sigma = columns("eight_schools", "y", "sigma")

    def log_density(x: Array) -> Array:
        eta, mu, tau = x[:, :8], x[:, 8:9], x[:, 9:]
        squares = (np.square((y - mu - tau * eta) / sigma) + np.square(eta)).sum(axis=1)
        lp: Array = -squares / 2 - np.square(x[:, 8]) / 50 - np.log1p(np.square(x[:, 9]) / 25)
        return lp

    def reported(x: Array) -> Array:
        return np.concatenate([x[..., 8:9] + x[..., 9:] * x[..., :8], x[..., 8:]], axis=-1)

    return Posterior("eight_schools", log_density, reported)


IN_NUMPY = {make.__name__: make for make in (kidiq, garch, eight_schools)}
