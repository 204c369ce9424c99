"""Draws a report's charts as SVG."""

import math
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, tostring

from exports.reports.document.cells import Cell
from exports.reports.document.model import RateChart, TradeOffChart
from exports.reports.document.svg import (
    CHARACTER_WIDTH,
    WIDTH,
    Linker,
    Scale,
    add,
    canvas,
    describe,
    figure,
    label,
    polyline,
    series_class,
    shorten,
)
from workspace.text.numbers import percent

ROW_HEIGHT = 22
MOST_ROWS = 30  # the table below a chart has them all
PLOT_LEFT = 64

Box = tuple[float, float, float, float]  # left, top, right, bottom


def draw(chart: RateChart | TradeOffChart, link: Linker | None = None) -> str:
    """Markup that is safe to put in a page: ElementTree escapes every text and attribute."""
    if isinstance(chart, TradeOffChart):
        svg = _trade_off(chart, link)
    else:
        svg = _over_time(chart, link) if chart.over_time else _panels(chart, link)
    return tostring(svg, encoding="unicode")


def _highest(cells: Iterable[Cell], *others: float) -> float:
    return max([*others, *(cell.ci[1] if cell.ci else cell.value or 0.0 for cell in cells)], default=0.0)


def _panels(chart: RateChart, link: Linker | None) -> Element:
    rows, top = chart.table.rows[:MOST_ROWS], 30
    bottom = top + ROW_HEIGHT * len(rows)
    svg = canvas(chart.title, bottom + 24)
    left = min(230, 16 + CHARACTER_WIDTH * max((len(row.label) for row in rows), default=0))
    for index, row in enumerate(rows):
        if index % 2 == 0:
            add(svg, "rect", "stripe", x=0, y=top + index * ROW_HEIGHT, width=WIDTH, height=ROW_HEIGHT)
        label(svg, shorten(row.label, left - 10), 6, top + index * ROW_HEIGHT + 15)
    if len(rows) < len(chart.table.rows):
        label(svg, f"First {len(rows)} of {len(chart.table.rows):,}", 6, 18, css="tick")
    panel_width = (WIDTH - left) / len(chart.columns)
    for series, column in enumerate(chart.columns):
        name, ceiling = chart.table.columns[column], chart.ceilings.get(column)
        start = left + series * panel_width + 16
        highest = _highest((row.cells[column] for row in rows), ceiling or 0)
        scale = Scale.covering(highest, start, start + panel_width - 48)
        label(svg, name if ceiling is None else f"{name} (dashed: ceiling)", start, 18, css="heading")
        for x, text in scale.ticks():
            add(svg, "line", "grid", x1=x, x2=x, y1=top, y2=bottom)
            label(svg, text, x, bottom + 16, "middle", "tick")
        if ceiling is not None:
            add(svg, "line", "ceiling", x1=scale(ceiling), x2=scale(ceiling), y1=top, y2=bottom)
        for index, row in enumerate(rows):
            cell, y = row.cells[column], top + (index + 0.5) * ROW_HEIGHT
            if cell.value is not None and cell.ci:
                group = figure(svg, describe(f"{row.label}, {name}", cell), cell.items, link, series_class(series))
                add(group, "line", "interval", x1=scale(cell.ci[0]), x2=scale(cell.ci[1]), y1=y, y2=y)
                add(group, "circle", "dot", cx=scale(cell.value), cy=y, r=4.5)
    return svg


def _over_time(chart: RateChart, link: Linker | None) -> Element:
    rows, bottom = chart.table.rows, 180
    svg = canvas(chart.title, bottom + 28)
    cells = [row.cells[column] for row in rows for column in chart.columns]
    scale = Scale.covering(_highest(cells, *chart.ceilings.values()), bottom, 40)
    _horizontal_grid(svg, scale, WIDTH - 10)
    _legend(svg, [chart.table.columns[column] for column in chart.columns])
    slot = (WIDTH - 30 - PLOT_LEFT) / max(len(rows), 1)
    for index in range(0, len(rows), math.ceil(90 / slot)):
        label(svg, rows[index].label, PLOT_LEFT + (index + 0.5) * slot, bottom + 18, "middle", "tick")
    for series, column in enumerate(chart.columns):
        layer = add(svg, "g", series_class(series))
        if (ceiling := chart.ceilings.get(column)) is not None:
            add(layer, "line", "ceiling", x1=PLOT_LEFT, x2=WIDTH - 10, y1=scale(ceiling), y2=scale(ceiling))
            label(layer, "ceiling", WIDTH - 10, scale(ceiling) - 3, "end", "tick mark-label")
        nudge = (series - (len(chart.columns) - 1) / 2) * min(8, slot / 3)  # so that intervals do not hide each other
        path = []
        for index, row in enumerate(rows):
            cell, x = row.cells[column], PLOT_LEFT + (index + 0.5) * slot + nudge
            if cell.value is not None and cell.ci:
                group = figure(
                    layer, describe(f"{row.label}, {chart.table.columns[column]}", cell), cell.items, link, ""
                )
                add(group, "line", "interval", x1=x, x2=x, y1=scale(cell.ci[0]), y2=scale(cell.ci[1]))
                add(group, "circle", "dot", cx=x, cy=scale(cell.value), r=4)
                path.append((x, scale(cell.value)))
        polyline(layer, path, "curve")
    return svg


def _trade_off(chart: TradeOffChart, link: Linker | None) -> Element:
    bottom, right = 240, WIDTH - 30
    svg = canvas(chart.title, bottom + 46)
    points = [point for line in chart.lines for point in line.points]
    across = Scale.covering(_highest((mark.x for mark in chart.marks), *(x for x, _ in points)), PLOT_LEFT, right)
    up = Scale.covering(_highest((mark.y for mark in chart.marks), *(y for _, y in points)), bottom, 40)
    _horizontal_grid(svg, up, right)
    for x, text in across.ticks():
        add(svg, "line", "grid", x1=x, x2=x, y1=up.end, y2=bottom)
        label(svg, text, x, bottom + 18, "middle", "tick")
    label(svg, chart.x_label, (PLOT_LEFT + right) / 2, bottom + 40, "middle", "heading")
    label(svg, chart.y_label, -(bottom + up.end) / 2, 14, "middle", "heading").set("transform", "rotate(-90)")
    _legend(svg, [line.label for line in chart.lines])
    for series, line in enumerate(chart.lines):
        polyline(add(svg, "g", series_class(series)), [(across(x), up(y)) for x, y in line.points], "curve")
    taken: list[Box] = []
    for mark in chart.marks:
        if mark.x.value is None or mark.y.value is None:
            continue
        x, y = across(mark.x.value), up(mark.y.value)
        description = f"{mark.label}. {describe(chart.x_label, mark.x)}. {describe(chart.y_label, mark.y)}"
        group = figure(svg, description, mark.x.items or mark.y.items, link, series_class(mark.series))
        if mark.x.ci and mark.y.ci:
            add(group, "line", "interval", x1=across(mark.x.ci[0]), x2=across(mark.x.ci[1]), y1=y, y2=y)
            add(group, "line", "interval", x1=x, x2=x, y1=up(mark.y.ci[0]), y2=up(mark.y.ci[1]))
        add(group, "circle", "dot", cx=x, cy=y, r=5)
        text = shorten(f"{mark.label} ({percent(mark.x.value)}, {percent(mark.y.value)})", 330)
        box = _free_place(x, y, len(text) * CHARACTER_WIDTH, taken)
        taken.append(box)
        label(group, text, box[0], box[3], css="mark-label")
    return svg


def _free_place(x: float, y: float, width: float, taken: Sequence[Box]) -> Box:
    """A place for a label beside a mark, moved up until it covers no other label."""
    left, base = (x + 9 if x + 9 + width < WIDTH else x - 9 - width), y - 8
    while any(left < box[2] and box[0] < left + width and abs(base - box[3]) < 15 for box in taken):
        base -= 15
    return left, base - 12, left + width, base


def _horizontal_grid(svg: Element, scale: Scale, right: float) -> None:
    for y, text in scale.ticks():
        add(svg, "line", "grid", x1=PLOT_LEFT, x2=right, y1=y, y2=y)
        label(svg, text, PLOT_LEFT - 8, y + 4, "end", "tick")


def _legend(svg: Element, names: Sequence[str]) -> None:
    x = float(PLOT_LEFT)
    for series, name in enumerate(names):
        text = shorten(name, (WIDTH - PLOT_LEFT) / len(names) - 50)
        group = add(svg, "g", series_class(series))
        add(group, "line", "curve", x1=x, x2=x + 24, y1=16, y2=16)
        label(group, text, x + 30, 20)
        x += 50 + len(text) * CHARACTER_WIDTH
