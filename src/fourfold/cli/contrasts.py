"""Contrasts and orders as they are written on the command line."""

import re

from fourfold.cli.notation import number
from fourfold.errors import InputError


def parse_contrast(text: str, option: str) -> dict[str, object]:
    """Factors parted by semicolons. Backticks protect a label that holds : ; , = < or " vs ".

    >>> parse_contrast("arm: Control vs Drug, Talk; week: 0=-1, 8=1", "--contrast")
    {'arm': (['Control'], ['Drug', 'Talk']), 'week': {'0': -1.0, '8': 1.0}}
    """
    return {name: _entry(levels, option) for name, levels in _by_factor(text, option).items()}


def parse_order(text: str) -> list[dict[str, object]]:
    """The means from lowest to highest.

    >>> parse_order("arm: Drug > Talk, Control; time: Post")
    [{'time': ['Post'], 'arm': ['Talk', 'Control']}, {'time': ['Post'], 'arm': ['Drug']}]
    """
    entries = _by_factor(text, "--ordering")
    chains = [
        (name, steps[::direction])
        for name, levels in entries.items()
        for sign, direction in (("<", 1), (">", -1))
        if len(steps := _split(levels, sign)) > 1
    ]
    if len(chains) != 1:
        raise InputError(
            f'--ordering needs one factor in order, by < or by >, as in "arm: Drug < Placebo"; got '
            f"{text!r:.200}."
        )
    ((ordered, steps),) = chains
    held = {name: _entry(entry, "--ordering") for name, entry in entries.items() if name != ordered}
    return [held | {ordered: parse_labels(step)} for step in steps]


def _by_factor(text: str, option: str) -> dict[str, str]:
    entries = [_split(part, ":") for part in _split(text, ";") if part]
    found = {entry[0].strip("`"): ":".join(entry[1:]) for entry in entries}
    if not (entries and len(found) == len(entries) and all(found.values())):
        raise InputError(
            f"{option} {text!r:.200} cannot be read. Name each factor once, as in "
            '"arm: Drug vs Placebo; time: Post".'
        )
    return found


def _entry(text: str, option: str) -> object:
    if len(sides := _split(text, r"\svs\.?\s")) > 1:
        return tuple(map(parse_labels, sides))
    items = [_split(item, "=") for item in _split(text, ",")]
    if all(len(item) == 1 for item in items):
        return parse_labels(text)
    weights = {item[0].strip("`"): number(item[-1]) for item in items if len(item) == 2}
    if len(weights) < len(items) or None in weights.values():
        raise InputError(f"{option}: give each level one weight, as in Pre=-1; got {text!r:.200}.")
    return weights


def parse_labels(text: str) -> list[str]:
    return [label.strip("`") for label in _split(text, ",")]


def _split(text: str, pattern: str) -> list[str]:
    """Outside backticks: where an even number of them follows."""
    return [part.strip() for part in re.split(f"{pattern}(?=(?:[^`]*`[^`]*`)*[^`]*$)", text)]
