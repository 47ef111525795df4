"""An experiment's results: tables in three formats, a plot, and a page that opens from disk."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from tabulate import tabulate

from motionscape.outputs.experiments.sampling import Mean

BLUE, GREY = "#2f6fbf", "#a9b1bc"
LATEX = str.maketrans({"±": r"$\pm$", "↑": r"$\uparrow$", "↓": r"$\downarrow$", "−": "$-$", "°": r"$^\circ$"})
TEMPLATE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{{ page.title }}</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2530; max-width: 1240px; margin: 2em auto; padding: 0 1em }
h2 { font-size: 1.15em; margin-top: 2em } a { color: #2f6fbf } img, video { max-width: 100% }
.table { overflow-x: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px }
th, td { padding: .35em .7em; text-align: left; border-bottom: 1px solid #dde2e8 } td { white-space: nowrap }
.videos { display: flex; flex-wrap: wrap; gap: 1em } figure { margin: 0; flex: 1 1 {{ page.video_width }}px }
video { width: 100% } figcaption, .files { color: #5c6776; font-size: 13px }
</style>
<h1>{{ page.title }}</h1>
<p>{{ page.summary }}</p>
<img src="plot.svg" alt="The means of the first table, with their 95% intervals">
{% for table in page.tables %}
<h2>{{ table.title }}</h2>
<div class="table"><table><tr>{% for heading in table.headings %}<th>{{ heading }}</th>{% endfor %}</tr>
{% for row in table.rows %}<tr>{% for cell in row %}<td>{{ cell }}</td>{% endfor %}</tr>
{% endfor %}</table></div>
<p class="files"><a href="{{ table.name }}.csv">CSV</a> · <a href="{{ table.name }}.md">Markdown</a> ·
<a href="{{ table.name }}.tex">LaTeX</a></p>
{% endfor %}
<ul>{% for note in page.notes %}<li>{{ note }}</li>{% endfor %}</ul>
{% if page.videos %}<h2>Side by side</h2>{% endif %}
<div class="videos">{% for path, caption in page.videos %}
<figure><video src="{{ path | urlencode }}" controls loop muted preload="metadata"></video>
<figcaption>{{ caption }}</figcaption></figure>{% endfor %}</div>
</html>
"""


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    headings: list[str]
    rows: list[list[str]]  # to read
    records: Sequence[Mapping[str, object]]  # the same, unrounded, to compute with

    def write(self, folder: Path) -> None:
        write_csv(folder / f"{self.name}.csv", self.records)
        for suffix, style in (("md", "github"), ("tex", "latex_booktabs")):
            text = tabulate(self.rows, self.headings, style, disable_numparse=True) + "\n"
            (folder / f"{self.name}.{suffix}").write_text(text.translate(LATEX) if suffix == "tex" else text, "utf-8")


@dataclass(frozen=True)
class Page:
    title: str
    summary: str
    tables: list[Table]
    plot: Figure
    notes: list[str] = field(default_factory=list)
    videos: list[tuple[str, str]] = field(default_factory=list)  # a path from the page's folder, and a caption
    video_width: int = 320

    def write(self, folder: Path) -> None:
        for table in self.tables:
            table.write(folder)
        with mpl.rc_context({"svg.hashsalt": "motionscape"}):  # or its ids would be random
            self.plot.savefig(folder / "plot.svg", metadata={"Date": None})
        (folder / "index.html").write_text(jinja2.Template(TEMPLATE, autoescape=True).render(page=self), "utf-8")


def write_csv(path: Path, records: Sequence[Mapping[str, object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list({name: None for record in records for name in record}))
        writer.writeheader()
        writer.writerows({name: _as_text(value) for name, value in record.items()} for record in records)


def draw_bars(axes: Axes, title: str, labels: Sequence[str], means: Sequence[Mean], colours: Sequence[str]) -> None:
    values, margins = [mean.value or 0 for mean in means], [mean.margin or 0 for mean in means]
    axes.barh(range(len(means)), values, 0.65, xerr=margins, color=colours, ecolor="#1d2530")
    for place, mean in enumerate(means):
        if mean.value is None:
            axes.text(0, place, " missing", va="center", color=GREY)
    axes.set_yticks(range(len(means)), labels, parse_math=False)
    axes.set(xlim=(0, None), ylim=(len(means) - 0.4, -0.6))
    axes.set_title(title, fontsize=10, loc="left")
    axes.spines[["top", "right"]].set_visible(False)


def _as_text(value: object) -> object:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
