"""Charts of the results, as small PNG files."""

from pathlib import Path
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter
from PIL import Image

from bench.report import Row
from bench.sweep import PANELS

_RATIO = "times the fastest peer"


def _save(figure: Figure, path: Path) -> None:
    """A palette makes the file a third of the size."""
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
    image = Image.frombytes("RGBA", size, pixels).convert("RGB")
    image.quantize(128, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def _label_ratios(axis: Any) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(FormatStrFormatter("%g"))
    axis.set_minor_formatter(NullFormatter())
    axis.grid(color="0.9")


def summary(rows: list[Row], folder: Path, caption: str) -> None:
    figure = Figure(figsize=(11, 4.6), dpi=100, layout="constrained")
    figure.suptitle(caption, fontsize=10)
    operators = dict.fromkeys(row["operator"] for row in rows)
    for place, operator in enumerate(operators, 1):
        axes = figure.add_subplot(1, len(operators), place)
        mine = [row for row in reversed(rows) if row["operator"] == operator]
        labels = [row["case"].removeprefix(f"{operator}-").replace("-", " ") for row in mine]
        ratios = [row["strongest_ratio"] for row in mine]
        bars = axes.barh(labels, [ratio - 1 for ratio in ratios], left=1, color="#2a6f97")
        axes.bar_label(bars, [f"{ratio:.1f}" for ratio in ratios], padding=3, fontsize=8)
        axes.set(title=operator, xscale="log", xlabel=f"{_RATIO}, exact or not", axisbelow=True)
        axes.margins(x=0.12, y=0.01)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
        _label_ratios(axes.xaxis)
    _save(figure, folder / "summary.png")


def _draw_panel(axes: Any, panel: str, rows: list[Row]) -> None:
    for line in dict.fromkeys(row["line"] for row in rows):
        mine = [row for row in rows if row["line"] == line]
        axes.plot([r["position"] for r in mine], [r["ratio"] for r in mine], ".-", label=line)
    title, along = PANELS[panel]
    axes.set(title=title, xlabel=along, ylabel=_RATIO, yscale="log")
    if isinstance(rows[0]["position"], str):
        axes.tick_params(axis="x", labelrotation=45)
    else:
        axes.set_xscale("log")
    axes.axhline(1, color="0.2", linewidth=1)
    axes.legend(fontsize=8)
    _label_ratios(axes.yaxis)


def sweep(rows: list[Row], folder: Path, caption: str) -> None:
    for operator in ("median", "pdist"):
        panels = [p for p in dict.fromkeys(row["panel"] for row in rows) if p.startswith(operator)]
        if panels:
            figure = Figure(figsize=(9, 3.2 * len(panels)), dpi=100, layout="constrained")
            figure.suptitle(caption, fontsize=10)
            for place, panel in enumerate(panels, 1):
                axes = figure.add_subplot(len(panels), 1, place)
                _draw_panel(axes, panel, [row for row in rows if row["panel"] == panel])
            _save(figure, folder / f"sweep-{operator}.png")


def windows(rows: list[Row], folder: Path, caption: str) -> None:
    figure = Figure(figsize=(10, 4), dpi=100, layout="constrained")
    figure.suptitle(caption, fontsize=10)
    for rolling, title, along in (0, "median_filter", "side"), (1, "rolling_median", "window"):
        axes = figure.add_subplot(1, 2, 1 + rolling)
        panel = [row for row in rows if row["rolling"] == rolling]
        for line in dict.fromkeys(row["line"] for row in panel):
            mine = [row for row in panel if row["line"] == line]
            axes.plot([r["position"] for r in mine], [r["each"] for r in mine], ".-", label=line)
        if panel:
            axes.set(title=title, xlabel=along, ylabel="ns for each output")
            axes.set(xscale="log", yscale="log")
            axes.legend(fontsize=8)
            _label_ratios(axes.yaxis)
            if not rolling:
                _label_ratios(axes.xaxis)
    _save(figure, folder / "windows.png")
