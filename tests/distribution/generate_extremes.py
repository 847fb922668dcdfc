"""Writes extremes.csv: log densities, their gradients and distribution functions from mpmath.

Run it with a Python that has mpmath. Each value is computed from the textbook formula, at a precision
that covers every cancellation, and is then rounded to a double.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mpmath import mp  # type: ignore

Real = Any
Tails = tuple[Real, Real]  # P(X <= x), P(X > x)

INF = math.inf


def evaluate_fraction(get_numerator: Callable[[int], Real]) -> Real:
    """Returns 1 / (1 + d1 / (1 + d2 / ...)) to 60 digits, by Lentz's method."""
    upper, lower, value = mp.inf, mp.one, mp.one
    converged_count = 0
    for index in itertools.count(1):
        numerator = get_numerator(index)
        lower = 1 / (1 + numerator * lower)
        upper = 1 + numerator / upper
        value *= upper * lower
        converged_count = converged_count + 1 if abs(upper * lower - 1) < 1e-60 else 0
        if converged_count == 2:
            break
    return value


@functools.cache
def compute_lgamma(x: Real) -> Real:
    """To 120 decimal places, since mpmath is slow at the precision that some other steps need."""
    with mp.workdps(125 + max(0, int(mp.log10(x)))):
        return mp.loggamma(x)


def compute_log_beta(a: Real, b: Real) -> Real:
    return compute_lgamma(a) + compute_lgamma(b) - compute_lgamma(a + b)


def multiply_log(factor: Real, x: Real) -> Real:
    return factor * mp.log(x) if factor else mp.zero


def compute_exp(x: Real) -> Real:
    """mpmath needs memory in proportion to x, so results far beyond the range of double are saturated."""
    return mp.exp(x) if abs(x) < mp.mpf("1e1000") else (mp.inf if x > 0 else mp.zero)


def compute_gamma_tails(x: Real, a: Real) -> Tails:
    """By the continued fractions 8.9.1 and 8.9.2 of the NIST DLMF."""
    if x == 0:
        return mp.zero, mp.one
    factor = compute_exp(a * mp.log(x) - x - compute_lgamma(a))
    if x < a + 1:
        area = evaluate_fraction(lambda n: x * (-a - n // 2 if n % 2 else n // 2) / ((a + n - 1) * (a + n)))
        return factor * area / a, 1 - factor * area / a
    area = evaluate_fraction(lambda n: ((n + 1) // 2 - a * (n % 2)) / x)
    return 1 - factor * area / x, factor * area / x


def compute_beta_tails(x: Real, y: Real, a: Real, b: Real) -> Tails:
    """By the continued fraction 8.17.22 of the NIST DLMF, with y = 1 - x."""
    if x * (b + 1) > y * (a + 1):
        return compute_beta_tails(y, x, b, a)[::-1]
    if x == 0:
        return mp.zero, mp.one

    def get_numerator(n: int) -> Real:
        m = n // 2
        return x * (-(a + m) * (a + b + m) if n % 2 else m * (b - m)) / ((a + n - 1) * (a + n))

    factor = compute_exp(a * mp.log(x) + b * mp.log(y) - compute_log_beta(a, b))
    area = factor * evaluate_fraction(get_numerator) / a
    return area, 1 - area


@dataclass(frozen=True)
class Family:
    compute_log_density: Callable[..., Real]
    compute_tails: Callable[..., Tails] | None = None
    lowest: float = -INF
    highest: float = INF
    count_arguments: tuple[int, ...] = ()  # indices of the arguments that have no derivative


def make_symmetric(compute_log_density: Callable[..., Real], compute_tail: Callable[..., Real]) -> Family:
    """The last two parameters are a location and a scale. The functions take |z| and the other parameters."""

    def compute_tails(x: Real, *p: Real) -> Tails:
        tail = compute_tail(abs(x - p[-2]) / p[-1], *p[:-2])
        return (tail, 1 - tail) if x < p[-2] else (1 - tail, tail)

    return Family(
        lambda x, *p: compute_log_density(abs(x - p[-2]) / p[-1], *p[:-2]) - mp.log(p[-1]), compute_tails
    )


def reparameterize(family: Family, convert: Callable[..., Sequence[Real]]) -> Family:
    def compute_tails(x: Real, *p: Real) -> Tails:
        return compute_family_tails(family, x, convert(*p))

    return Family(
        lambda x, *p: family.compute_log_density(x, *convert(*p)),
        compute_tails,
        family.lowest,
        family.highest,
        family.count_arguments,
    )


def compute_weibull_tails(x: Real, shape: Real, scale: Real) -> Tails:
    hazard = (x / scale) ** shape
    survival = compute_exp(-hazard)
    return (-mp.expm1(-hazard) if hazard < 1 else 1 - survival), survival


def compute_normal_tail(z: Real) -> Real:
    return compute_gamma_tails(z**2 / 2, mp.mpf(0.5))[1] / 2


NORMAL = make_symmetric(lambda z: -(z**2 + mp.log(2 * mp.pi)) / 2, compute_normal_tail)
STUDENT_T = make_symmetric(
    lambda z, n: -(n + 1) / 2 * mp.log1p(z**2 / n) - mp.log(n) / 2 - compute_log_beta(n / 2, 0.5),
    lambda z, n: compute_beta_tails(n / (n + z**2), z**2 / (n + z**2), n / 2, mp.mpf(0.5))[0] / 2,
)
GAMMA = Family(
    lambda x, a, b: a * mp.log(b) + multiply_log(a - 1, x) - b * x - compute_lgamma(a),
    lambda x, a, b: compute_gamma_tails(b * x, a),
    lowest=0,
)
POISSON = Family(
    lambda x, rate: multiply_log(x, rate) - rate - compute_lgamma(x + 1),
    lambda x, rate: compute_gamma_tails(rate, x + 1)[::-1],
    lowest=0,
    count_arguments=(0,),
)
# These two take the probabilities of both outcomes.
BINOMIAL = Family(
    lambda x, n, p, q: (
        multiply_log(x, p) + multiply_log(n - x, q) - mp.log(n + 1) - compute_log_beta(x + 1, n - x + 1)
    ),
    lambda x, n, p, q: compute_beta_tails(q, p, n - x, x + 1) if x < n else (mp.one, mp.zero),
    lowest=0,
    count_arguments=(0, 1),
)
NEG_BINOMIAL = Family(
    lambda x, r, p, q: r * mp.log(p) + multiply_log(x, q) - mp.log(x + r) - compute_log_beta(x + 1, r),
    lambda x, r, p, q: compute_beta_tails(p, q, r, x + 1),
    lowest=0,
    count_arguments=(0,),
)
NEG_BINOMIAL_2 = reparameterize(NEG_BINOMIAL, lambda mean, r: (r, r / (r + mean), mean / (r + mean)))

FAMILIES = {
    "normal": NORMAL,
    "lognormal": Family(
        lambda x, m, s: NORMAL.compute_log_density(mp.log(x), m, s) - mp.log(x),
        lambda x, m, s: compute_family_tails(NORMAL, mp.log(x), (m, s)),
        lowest=0,
    ),
    "student_t": STUDENT_T,
    "cauchy": make_symmetric(lambda z: -mp.log(mp.pi * (1 + z**2)), lambda z: mp.atan2(1, z) / mp.pi),
    "laplace": make_symmetric(lambda z: -z - mp.log(2), lambda z: mp.exp(-z) / 2),
    "logistic": make_symmetric(lambda z: -z - 2 * mp.log1p(mp.exp(-z)), lambda z: 1 / (1 + mp.exp(z))),
    "exponential": reparameterize(GAMMA, lambda rate: (mp.one, rate)),
    "weibull": Family(
        lambda x, k, s: mp.log(k / s) + multiply_log(k - 1, x / s) - (x / s) ** k,
        compute_weibull_tails,
        lowest=0,
    ),
    "gamma": GAMMA,
    "inv_gamma": Family(
        lambda x, a, b: GAMMA.compute_log_density(1 / x, a, b) - 2 * mp.log(x),
        lambda x, a, b: compute_gamma_tails(b / x, a)[::-1],
        lowest=0,
    ),
    "beta": Family(
        lambda x, a, b: multiply_log(a - 1, x) + multiply_log(b - 1, 1 - x) - compute_log_beta(a, b),
        lambda x, a, b: compute_beta_tails(x, 1 - x, a, b),
        lowest=0,
        highest=1,
    ),
    "uniform": Family(
        lambda _x, a, b: -mp.log(b - a),
        lambda x, a, b: (min(1, max(0, (x - a) / (b - a))), min(1, max(0, (b - x) / (b - a)))),
    ),
    "von_mises": Family(lambda x, m, k: k * mp.cos(x - m) - mp.log(2 * mp.pi * mp.besseli(0, k))),
    "bernoulli": Family(lambda x, p: mp.log(p if x else 1 - p), count_arguments=(0,)),
    "bernoulli_logit": Family(lambda x, t: -mp.log1p(mp.exp(-t if x else t)), count_arguments=(0,)),
    "binomial": reparameterize(BINOMIAL, lambda n, p: (n, p, 1 - p)),
    "binomial_logit": reparameterize(BINOMIAL, lambda n, t: (n, 1 / (1 + mp.exp(-t)), 1 / (1 + mp.exp(t)))),
    "poisson": POISSON,
    "poisson_log": reparameterize(POISSON, lambda t: (mp.exp(t),)),
    "neg_binomial": reparameterize(NEG_BINOMIAL, lambda r, b: (r, b / (1 + b), 1 / (1 + b))),
    "neg_binomial_2": NEG_BINOMIAL_2,
    "neg_binomial_2_log": reparameterize(NEG_BINOMIAL_2, lambda t, r: (mp.exp(t), r)),
}


def compute_family_tails(family: Family, x: Real, parameters: Sequence[Real]) -> Tails:
    assert family.compute_tails
    if x < family.lowest or (x == family.lowest and (x == -INF or not family.count_arguments)):
        return mp.zero, mp.one
    return (mp.one, mp.zero) if x >= family.highest else family.compute_tails(x, *parameters)


def compute_mass(family: Family, parameters: Sequence[Real], low: Real, high: Real) -> Real:
    first = compute_family_tails(family, low - 1 if family.count_arguments else low, parameters)
    last = compute_family_tails(family, high, parameters)
    return last[0] - first[0] if first[0] < 0.5 else first[1] - last[1]


@dataclass(frozen=True)
class Case:
    name: str
    parameters: Sequence[float]
    points: Sequence[float]
    low: float = -INF
    high: float = INF


def format_rows(case: Case) -> Iterator[str]:
    family = FAMILIES[case.name]
    numbers = [*case.parameters, *case.points, case.low, case.high, 1]
    magnitudes = [math.log10(abs(x)) for x in numbers if x and math.isfinite(x)]
    if "_log" in case.name:
        magnitudes += [p / math.log(10) for p in case.parameters if 100 < abs(p) < 1000]
    # On the real line, values are squared, and a step can be as small as the smallest of them.
    lost_digit_count = (max(magnitudes) - min(magnitudes)) * (2 if family.lowest == -INF else 1)
    mp.dps = 120 + 100 * math.ceil(lost_digit_count / 100)

    @functools.cache
    def compute_log_mass(*arguments: Real) -> Real:
        if (case.low, case.high) == (-INF, INF):
            return mp.zero
        return mp.log(compute_mass(family, arguments[:-2], *arguments[-2:]))

    def evaluate(arguments: Sequence[Real]) -> Real:
        return family.compute_log_density(*arguments[:-2]) - compute_log_mass(*arguments[1:])

    def differentiate(arguments: list[Real], index: int, value: Real) -> Real:
        """A one-sided difference, so that a parameter on the boundary of its domain has a derivative."""
        at = arguments[index]
        is_bound = index >= len(arguments) - 2
        if index in family.count_arguments or (index == 0 and at in (family.lowest, family.highest)):
            return mp.nan
        if is_bound and (family.count_arguments or not family.lowest < at < family.highest):
            return mp.zero
        step = (-at if at else mp.mpf(10) ** min(magnitudes)) * mp.mpf("1e-28")
        return (evaluate([*arguments[:index], at + step, *arguments[index + 1 :]]) - value) / step

    def format_number(number: Real, digit_count: int) -> str:
        """Subnormal numbers, which std::stod refuses, become 0."""
        rounded = float(number)
        return "0" if abs(rounded) < 1e-307 else f"{rounded:.{digit_count}g}".replace("e+", "e")

    padding = ["0"] * (3 - len(case.parameters))
    for x in case.points:
        assert case.low <= x <= case.high, case
        given = [float(number) for number in (x, *case.parameters, case.low, case.high)]
        arguments = [mp.mpf(number) for number in given]
        value = evaluate(arguments)
        is_finite = math.isfinite(value)
        partials = [differentiate(arguments, i, value) if is_finite else mp.nan for i in range(len(given))]
        cdf = mp.nan
        if family.compute_tails:
            mass = compute_mass(family, arguments[1:-2], arguments[-2], arguments[0])
            cdf = mass / mp.exp(compute_log_mass(*arguments[1:]))
        inputs = [min(repr(number), format_number(number, 17), key=len) for number in given]
        slopes = [format_number(partial, 8) for partial in partials]
        yield ",".join(
            [
                case.name,
                *inputs[:-2],
                *padding,
                *inputs[-2:],
                format_number(value, 13),
                f"{round(float(cdf), 8):.8g}",
                *slopes[:-2],
                *padding,
                *slopes[-2:],
            ]
        )


def generate_location_cases() -> Iterator[Case]:
    shapes: list[tuple[str, tuple[float, ...]]] = [
        (n, ()) for n in ("normal", "cauchy", "laplace", "logistic")
    ]
    for name, shape in shapes + [("student_t", (freedom,)) for freedom in (1e-16, 0.01, 4, 1e18)]:
        yield Case(name, (*shape, 0, 1e-300), (2e-300, -1e-200, 1e300))
        yield Case(name, (*shape, 1e300, 1e300), (-2e300,))
        yield Case(name, (*shape, 0, 1), (1e160,))
        yield Case(name, (*shape, 0, 1), (4,), 3, INF)
        yield Case(name, (*shape, 0, 1e17), (0.25,), 0, 1)
        yield Case(name, (*shape, 0, 1e300), (3e-301,), -1e-300, 1e-300)
        yield Case(name, (*shape, 1, 2), (5 + 1e-13,), 5, 5 + 3e-13)
        yield Case(name, (*shape, 1, 2), (1 + 1e-9,), 1 - 1e-9, 1 + 3e-9)
        yield Case(name, (*shape, -1e10, 1), (1e-10,), 0, INF)
        yield Case(name, (*shape, 1e-200, 1e-200), (-4.1e-199,), -1e-100, -4e-199)
        yield Case(name, (*shape, 0, 1e200), (1e200,), -2e200, 1e300)
        yield Case(name, (*shape, 1e100, 1), (-1e-100,), -INF, 0)
    yield Case("cauchy", (0, 1e-300), (3e299,), 1e299, 1e300)
    yield Case("student_t", (0.001, 0, 1e-300), (1e200,), 1e160, INF)
    for parameters, points in [
        ((0, 1e3), (1e-300, 1e300)),
        ((-600, 1e-3), (2.65e-261,)),
        ((1e5, 1e300), (1,)),
    ]:
        yield Case("lognormal", parameters, points)
    yield Case("lognormal", (0, 1e17), (1.5,), 1, 2)
    yield Case("lognormal", (-1e8, 1e3), (1.01,), 1, INF)
    yield Case("lognormal", (690, 1), (1e300,), 1e299, 1.0000000001e300)
    yield Case("lognormal", (0, 1), (0.9999e-300,), 0, 1e-300)
    yield Case("lognormal", (2, 1), (math.e**2,), math.e**2 - 1e-12, math.e**2 + 2e-12)
    yield Case("uniform", (-1e300, 1e300), (5e299,))
    yield Case("uniform", (0, 1e-300), (3e-301,))
    yield Case("uniform", (-1e300, 1e300), (3e-301,), 0, 1e-300)
    yield Case("uniform", (0, 1), (0.75,), 0.5, 1e300)
    for concentration in (0, 1e-300, 1e18, 1e300):
        yield Case("von_mises", (0, concentration), (1e-150, 2e-9, 3))


def generate_positive_cases() -> Iterator[Case]:
    for rate in (1e-300, 1e300):
        yield Case("exponential", (rate,), (0, 2 / rate, 1))
        yield Case("exponential", (rate,), (1.5 / rate,), 1 / rate, 3 / rate)
    yield Case("exponential", (1e-300,), (3e-301,), 0, 1e-300)
    yield Case("exponential", (1e10,), (1 + 1e-10,), 1, INF)
    for name, shape in itertools.product(("gamma", "inv_gamma", "weibull"), (1e-16, 0.001, 2.5, 2e7, 1e18)):
        # Relative to the mean, or to the scale of weibull, `center * factor` is two standard deviations out.
        offset = 1 / max(shape, 1e-15) if name == "weibull" else 2 / math.sqrt(shape)
        factor = 1 + min(max(offset, 1e-15), 1)
        for scale in (1e-280, 1.0, 1e280):
            size = max(shape, 1)
            center = {"gamma": size / scale, "inv_gamma": scale / size, "weibull": scale}[name]
            if name == "weibull" and shape == 1e18:
                yield Case(name, (shape, scale), (center / 2, center * 2))
                continue
            yield Case(name, (shape, scale), (center * factor, 1e-300, 1e300))
            yield Case(name, (shape, scale), (center * factor,), center / factor, center * factor**2)
        yield Case(name, (shape, 4), (3 + 1e-12,), 3, 3 + 4e-12)
        if name != "weibull" or shape < 10:
            yield Case(name, (shape, 1), (1e-20 * (1 - 1e-10),), 0, 1e-20)
            yield Case(name, (shape, 1), (1e20 * (1 + 1e-10),), 1e20, INF)
    yield Case("weibull", (0.001, 1e200), (1e-200,))
    for shape, scale in itertools.product((0.01, 1, 1.2), (1e-307, 1.7e308)):
        yield Case("weibull", (shape, scale), (1e-5, 500))
    yield Case("weibull", (1e12, 1), (1 - 1e-12,), 0.5, 1)
    yield Case("gamma", (1e18, 1e300), (1.000000002e-282, 0))
    yield Case("gamma", (1e-16, 1e-300), (1e100,), 1e-300, INF)
    for a, b in itertools.product((1e-16, 0.5, 3e7, 1e18), (1e-16, 2, 1e18)):
        x = min(max(a, 1) / (max(a, 1) + max(b, 1)) * (1 - min(2 / math.sqrt(a), 0.5)), 1 - 1e-9)
        yield Case("beta", (a, b), (x, 1e-300, 1 - 2**-53))
        yield Case("beta", (a, b), (x,), x * (1 - 1e-9), x * (1 + 5e-10))
        yield Case("beta", (a, b), (0.25 - 1e-8,), 1e-300, 0.25)
    yield Case("beta", (1e18, 1e18), (0, 1))
    yield Case("beta", (3, 1e-16), (0.9,), 0.5, 1)


def generate_count_cases() -> Iterator[Case]:
    for chance in (0, 1e-300, 1):
        yield Case("bernoulli", (chance,), (0, 1))
    for log_odds in (-1e300, 40):
        yield Case("bernoulli_logit", (log_odds,), (0, 1))
    for rate in (0, 1e-300, 1e300):
        yield Case("poisson", (rate,), (0, 2, 1e18, 3e300))
    for high in (0, 5):
        yield Case("poisson", (0,), (0,), 0, high)
        yield Case("binomial", (10, 0), (0,), 0, high)
        yield Case("binomial", (10, 1), (10,), 10 - high, INF)
        yield Case("neg_binomial_2", (0, 2), (0,), 0, high)
    yield Case("poisson", (1e-300,), (1, 2), 1, INF)
    yield Case("poisson", (1e17,), (4, 5), 0, 5)
    yield Case("poisson", (1e300,), (1,), 1, INF)
    yield Case("poisson", (3,), (1e12, 1e12 + 1), 1e12, INF)
    yield Case("poisson", (1e8,), (100, 2e7), 0, 2e7)
    for log_rate in (-800, -1e17):
        yield Case("poisson_log", (log_rate,), (1, 2), 1, INF)
        yield Case("binomial_logit", (10, log_rate), (1, 2), 1, INF)
        yield Case("binomial_logit", (10, -log_rate), (8, 9), 0, 9)
        yield Case("neg_binomial_2_log", (log_rate, 2), (1, 2), 1, INF)
    yield Case("poisson_log", (800,), (4, 5), 0, 5)
    yield Case("neg_binomial_2_log", (800, 0.001), (5, 1e200))
    yield Case("neg_binomial_2_log", (800, 2), (5,), 1, INF)
    yield Case("binomial", (1e18, 1e-18), (0, 3, 1e18))
    yield Case("binomial", (1e300, 1e-300), (2,), 1, INF)
    yield Case("binomial", (1e18, 0.5), (4, 5), 0, 5)
    yield Case("binomial", (1e12, 1 - 1e-12), (1e12 - 2,), 0, 1e12 - 1)
    for mean in (3e7, 1e18):
        settings: list[tuple[str, tuple[float, ...], float]] = [
            ("poisson", (mean,), 1),
            ("poisson_log", (math.log(mean),), 1),
            ("binomial", (4 * mean, 0.25), 1),
            ("binomial_logit", (4 * mean, -math.log(3)), 1),
            ("neg_binomial", (mean / 2, 0.5), 2),
            ("neg_binomial_2", (mean, 1e18), 2),
            ("neg_binomial_2_log", (math.log(mean), mean), 2),
        ]
        for name, parameters, spread in settings:
            step = round(spread * math.sqrt(mean))
            yield Case(name, parameters, (mean + 2 * step, 1, 3 * mean))
            yield Case(name, parameters, (mean + 2 * step,), mean - 2 * step, mean + 3 * step)
            yield Case(name, parameters, (mean + 4 * step,), mean + 4 * step, mean + 4 * step + 1024)
    for shape in (1e-12, 1e-14, 1e-16):
        yield Case("neg_binomial", (shape, 0.25), (1,), 1, INF)
    for mean, shape in itertools.product((1e-280, 3, 1e15, 1e280), (1e-16, 1.5, 1e17)):
        yield Case("neg_binomial_2", (mean, shape), (0, 2, 2e15))
        yield Case("neg_binomial_2", (mean, shape), (1,), 1, INF)
        yield Case("neg_binomial_2", (mean, shape), (1e10 + 1,), 1e10, 1e10 + 1e5)
    for shape, rate in itertools.product((1e-16, 1e18), (1e-280, 1e280)):
        yield Case("neg_binomial", (shape, rate), (0, 2, 1e200))


def write_table(path: Path, cases: Sequence[Case]) -> None:
    names = ["x", "a", "b", "c", "low", "high"]
    header = ",".join(["family", *names, "log_density", "cdf", *(f"by_{name}" for name in names)])
    path.write_text("\n".join([header, *(row for case in cases for row in format_rows(case))]) + "\n")


if __name__ == "__main__":
    write_table(
        Path(__file__).with_name("extremes.csv"),
        [*generate_location_cases(), *generate_positive_cases(), *generate_count_cases()],
    )
