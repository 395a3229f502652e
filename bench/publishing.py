"""Turns the baseline into the README's chart and the table in docs/performance.md."""

import re
from pathlib import Path

from rows import Row, shown

DOCS = Path(__file__).parents[1] / "docs"
PEERS = ("pygfx", "Panda3D", "esper")
_TABLE = re.compile(r"^\| Work \| Cinder \|.*\n(\|.*\n)+", re.MULTILINE)
_INK, _QUIET, _EMBER = "#24292f", "#9aa4af", "#e2641f"


def _figure(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def table(rows: list[Row]) -> str:
    lines = ["| Work | Cinder | Against | | Ratio | Target |", "|---|--:|---|--:|--:|---|"]
    for row in rows:
        apart = f" ({row.driver:.2g})" if row.driver else ""
        figures = f"{_figure(row.ours, row.unit)}{apart} | {row.against} | {_figure(row.theirs, row.unit)}"
        target = shown(row.most) + ("" if row.met else ", **missed**")
        lines.append(f"| {row.work} | {figures} | {shown(row.ratio)} | {target} |")
    return "\n".join(lines) + "\n"


def chart(rows: list[Row], path: Path) -> None:
    """Every comparison with a peer, as how many times more the peer costs."""
    from matplotlib.figure import Figure

    rows = sorted((row for row in rows if row.against.startswith(PEERS)), key=lambda row: -row.ratio)
    figure = Figure((9, 0.9 + 0.42 * len(rows)), layout="constrained")
    axes, times = figure.subplots(), [1 / row.ratio for row in rows]
    axes.barh(
        range(len(rows)), [each - 1 for each in times], 0.6, 1, color=[_EMBER if t >= 1 else _QUIET for t in times]
    )
    for place, (row, each) in enumerate(zip(rows, times, strict=True)):
        figures = f"{_figure(row.ours, row.unit)} against {_figure(row.theirs, row.unit)}"
        axes.text(max(each, 1) * 1.08, place, f"{each:.3g}\N{MULTIPLICATION SIGN}  {figures}", va="center", color=_INK)
    axes.set_yticks(range(len(rows)), [f"{row.work}\n{row.against}" for row in rows], size=9, color=_INK)
    axes.set(xscale="log", xlim=(min(0.9, 0.9 * min(times)), 120 * max(times)), xticks=[])
    axes.minorticks_off()
    axes.axvline(1, color=_INK, linewidth=0.8)
    axes.tick_params(left=False)
    axes.spines[:].set_visible(False)
    axes.set_title("The other library's cost over Cinder's (logarithmic)", loc="left", color=_INK)
    figure.savefig(path, dpi=100)


def publish(rows: list[Row]) -> None:
    chart(rows, DOCS / "speed.png")
    page = DOCS / "performance.md"
    page.write_text(_TABLE.sub(lambda _: table(rows), page.read_text("utf-8"), count=1), "utf-8")
