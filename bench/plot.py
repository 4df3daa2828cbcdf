"""Time against rows, as an SVG."""

import math
from collections.abc import Iterator, Mapping, Sequence

Curves = Mapping[str, Mapping[int, float]]  # seconds by rows, under each curve's name

COLOURS = ("#d55e00", "#0072b2", "#009e73")
WIDTH, HEIGHT, LEFT, TOP, PANEL = 340, 240, 70, 50, 440


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#222") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def ticks(most: float) -> list[float]:
    """Round numbers from 0 to at least `most`."""
    power = 10.0 ** math.floor(math.log10(most / 6))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 6 >= most)
    return [step * i for i in range(math.ceil(most / step) + 1)]


def panel(curves: Curves, most_rows: int) -> Iterator[str]:
    shown = [{n: s * 1000 for n, s in each.items() if n <= most_rows} for each in curves.values()]
    across, up = ticks(most_rows), ticks(max(max(curve.values()) for curve in shown))

    def place(rows: float, milliseconds: float) -> tuple[float, float]:
        return rows / across[-1] * WIDTH, HEIGHT - milliseconds / up[-1] * HEIGHT

    for tick in up:
        y = place(0, tick)[1]
        yield f'<path d="M0 {y:.1f}h{WIDTH}" stroke="#ddd"/>'
        yield text(-8, y + 4, f"{tick:g} ms", "end")
    for tick in across:
        yield text(place(tick, 0)[0], HEIGHT + 18, f"{tick:,.0f}")
    yield text(WIDTH / 2, HEIGHT + 38, "rows")
    for colour, curve in zip(COLOURS, shown, strict=True):
        points = [place(*point) for point in curve.items()]
        line = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        yield f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>'
        yield from (f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}"/>' for x, y in points)


def plot(curves: Curves, limits: Sequence[int]) -> str:
    """A panel for each limit of rows."""
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{PANEL * len(limits) + 10}" '
        f'height="{TOP + HEIGHT + 50}" font-family="sans-serif" font-size="12">',
        "<title>Mean response time against rows</title>",
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for i, (name, colour) in enumerate(zip(curves, COLOURS, strict=True)):
        lines.append(text(LEFT + 120 * i, 24, f"● {name}", "start", colour))
    for i, limit in enumerate(limits):
        lines += [f'<g transform="translate({LEFT + PANEL * i} {TOP})">', *panel(curves, limit)]
        lines.append("</g>")
    return "\n".join([*lines, "</svg>\n"])
