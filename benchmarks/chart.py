"""The README's chart, drawn from the tables of the benchmarks page."""

import math
from collections.abc import Callable, Iterator

# There is no background, and each colour has a contrast of over 4 with both white and GitHub's near-black.
INK, COLOURS = "#737b85", ("#2f7bd9", "#c4621a")
WIDTH, HEIGHT, TOP, BOTTOM = 860, 400, 76, 392

Bars = dict[str, list[float]]


def first_table(page: str, label: str) -> list[dict[str, str]]:
    """The rows under a marker. The key of the first column is the empty string."""
    lines = page.partition(f"<!-- {label} -->")[2].strip().partition("\n\n")[0].splitlines()
    rows = (line.replace("`", "") for line in lines if line.startswith("|"))
    cells = [[cell.strip() for cell in row.split("|")[1:-1]] for row in rows]
    return [dict(zip(["", *cells[0][1:]], row, strict=True)) for row in cells[2:]]


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.1f}" {style}>{words}</text>'


def panel(
    left: int, titles: tuple[str, str], legend: tuple[str, str], bars: Bars, scale: Callable[[float], float]
) -> Iterator[str]:
    """A pair of bars for each row, and a line where the rival stands. A value of 0 has no bar."""
    axis, room = left + 112, 260
    yield text(left, 18, titles[0], 'font-size="15" font-weight="bold"')
    yield text(left, 37, titles[1])
    for i, (name, colour) in enumerate(zip(legend, COLOURS, strict=True)):
        yield f'<rect x="{axis + 110 * i}" y="52" width="10" height="10" fill="{colour}"/>'
        yield text(axis + 110 * i + 15, 61, name)
    if not bars:
        return
    unit = room / scale(max(value for values in bars.values() for value in values))
    pitch = (BOTTOM - TOP) / len(bars)
    for row, (name, values) in enumerate(bars.items()):
        top = TOP + row * pitch
        yield text(axis - 8, top + 15, name, 'text-anchor="end"')
        for i, (value, colour) in enumerate(zip(values, COLOURS, strict=True)):
            if value > 0:
                y, length = top + 12 * i, max(0, unit * scale(value))
                yield f'<rect x="{axis}" y="{y:.1f}" width="{length:.1f}" height="10" fill="{colour}"/>'
                label = f"{value:.1f}" if value < 10 else f"{value:.0f}"
                yield text(axis + max(length, unit * scale(1)) + 5, y + 9, f"{label}&#215;", 'font-size="11"')
    rival = axis + unit * scale(1)
    yield f'<path d="M{rival:.1f} {TOP - 5}V{BOTTOM}" stroke="{INK}" stroke-dasharray="3 2"/>'


def draw(page: str) -> str:
    simulated = ("volatility", "wide_gaussian", "tall_logistic")
    stan = {
        row[""]: [float(row[column].rstrip("x")) for column in ("Bulk", "Tail")]
        for row in first_table(page, "./dev stan")
        if row[""] not in simulated
    }
    kernels = {
        row[""]: [float(row[column] or 0) for column in ("formula, 8", "auto, 8")]
        for row in first_table(page, "./dev bench sweep")
        if row["auto, 8"]
    }
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" fill="{INK}"'
        ' font-family="system-ui, Helvetica, Arial, sans-serif" font-size="12">',
        "<title>The speed of mixwell on one core, against Stan and against hand-written loops</title>",
        *panel(
            4,
            ("Effective draws per second", "times Stan's, on one core (log scale)"),
            ("bulk", "tail"),
            dict(sorted(stan.items(), key=lambda item: -item[1][0])),
            math.log,
        ),
        *panel(
            440,
            ("Steps per second, with 8 chains", "times an expert's scalar loop, on one core"),
            ("formula", "auto lambda"),
            kernels,
            float,
        ),
        "</svg>",
    ]
    return "\n".join(parts) + "\n"
