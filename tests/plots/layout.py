"""Finds text that overlaps other text, or leaves the figure."""

from itertools import combinations

from matplotlib.figure import Figure
from matplotlib.text import Text


def visible_texts(figure: Figure) -> list[Text]:
    texts = list(figure.texts)
    for ax in figure.axes:
        if not ax.get_visible():
            continue
        texts += [ax.title, *ax.texts, *(ax.get_legend().get_texts() if ax.get_legend() else ())]
        for axis in (ax.xaxis, ax.yaxis) if ax.axison else ():
            low, high = sorted(axis.get_view_interval())
            ticks = axis.get_major_ticks(len(axis.get_majorticklocs()))
            shown = [tick for tick in ticks if low <= tick.get_loc() <= high]
            texts += [axis.label, *(label for t in shown for label in (t.label1, t.label2))]
    return [text for text in texts if text.get_visible() and text.get_text().strip()]


def problems(figure: Figure) -> list[str]:
    figure.draw_without_rendering()
    boxes = [(t.get_text(), t.get_window_extent().padded(-0.6)) for t in visible_texts(figure)]
    clipped = [
        f"{text!r} is clipped"
        for text, box in boxes
        if not (figure.bbox.contains(box.x0, box.y0) and figure.bbox.contains(box.x1, box.y1))
    ]
    return clipped + [
        f"{first!r} overlaps {second!r}"
        for (first, one), (second, other) in combinations(boxes, 2)
        if one.overlaps(other)
    ]
