"""The user's columns as checked studies. Every refusal names the study and the cause."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fourfold.analyses.columns import MISSING, Factor, label_of, listed, numbers
from fourfold.errors import InputError
from fourfold.numerics.arrays import Array, Index

MOST_STUDIES = 20_000
_LEAST = {"n": 1, "n1": 2, "n2": 2, "n_t": 1, "n_c": 1, "events_t": 0, "events_c": 0}
_RESCALE = "state the data in units that keep them between 1e-30 and 1e30"
_POOLED = re.compile(
    r"(grand |sub-? ?)?(total|overall|pooled|combined|summary)( (effect|estimate))?( ?\(.*\))?:?"
    r"|(re|fe|random|fixed|common)[ -](effects? ?)?(model)?( ?\(.*\))?",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Studies:
    """One row for each study: the columns as they were given, by the name of their argument."""

    labels: tuple[str, ...]
    columns: Mapping[str, Array]
    moderators: Mapping[str, Array | Factor] = field(default_factory=dict)
    left_out: Mapping[str, int] = field(default_factory=dict)
    complete: NDArray[np.bool_] | None = None
    """Which of the rows that were given had no missing value."""

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def take(self, rows: Index) -> Self:
        moderators = {
            name: Factor(values.codes[rows], values.labels)
            if isinstance(values, Factor)
            else values[rows]
            for name, values in self.moderators.items()
        }
        return replace(
            self,
            labels=tuple(self.labels[row] for row in rows),
            columns={name: values[rows] for name, values in self.columns.items()},
            moderators=moderators,
        )

    def require(self, name: str, valid: NDArray[np.bool_], rule: str) -> None:
        if not valid.all():
            row = int(valid.argmin())
            others = int((~valid).sum()) - 1
            more = f" ({others} more {'are' if others > 1 else 'is'} like it)" if others else ""
            raise InputError(
                f"{name} is {self[name][row]:.10g} for {self.describe(row)}{more}: {rule}."
            )

    def require_counts(self, name: str, least: int) -> None:
        values = self[name]
        whole = (values == np.floor(values)) & (values >= least) & (values <= 1e9)
        self.require(name, whole, f"it must be a whole number from {least} to 1e9")

    def describe(self, row: int) -> str:
        label = self.labels[row]
        return f"study {label}" if label.isdigit() else f"study {label!r:.80}"

    def notes(self) -> list[str]:
        repeated = [label for label, count in Counter(self.labels).items() if count > 1]
        if not repeated:
            return []
        return [
            f"Some study labels are repeated: {listed(repeated)}. The rows are taken to be "
            "independent. If they share participants, the intervals are too narrow and the "
            "evidence too strong: keep one effect from each sample."
        ]


def read_studies(
    given: Mapping[str, Any],
    labels: Any,
    moderators: Mapping[str, Array | Factor],
    left_out: Mapping[str, int],
) -> Studies:
    """Line the columns up, and drop and count the studies that miss a value."""
    columns = {name: np.array(numbers(values, name)) for name, values in given.items()}
    first, count = next((name, len(values)) for name, values in columns.items())
    names = _labels(labels, next(iter(given.values())), count)
    lengths = {name: len(values) for name, values in columns.items()} | {"labels": len(names)}
    for name, values in moderators.items():
        lengths[f"moderator {name!r}"] = len(values.codes if isinstance(values, Factor) else values)
    for name, length in lengths.items():
        if length != count:
            raise InputError(
                f"{name} has {length} values but {first} has {count}. The columns must have the "
                "same length, with one value for each study."
            )
    _require_one_order(given)
    missing = np.asarray(np.isnan(list(columns.values())).any(axis=0))
    for values in moderators.values():
        missing |= values.codes < 0 if isinstance(values, Factor) else np.isnan(values)
    dropped = Counter(left_out) + Counter({MISSING: int(missing.sum())})
    studies = Studies(names, columns, moderators, dict(dropped), ~missing)
    studies = studies.take(np.flatnonzero(~missing))
    if len(studies) < 2:
        kept = f"only {studies.describe(0)}" if len(studies) else "none"
        lost = f", after {missing.sum()} with missing values were dropped" if missing.any() else ""
        raise InputError(
            f"A meta-analysis needs at least 2 studies; got {kept}{lost}. For one study use "
            "effect(), two_means() or two_proportions()."
        )
    if len(studies) > MOST_STUDIES:
        raise InputError(f"At most {MOST_STUDIES:,} studies can be pooled; got {len(studies):,}.")
    _check_values(studies)
    _refuse_pooled_rows(studies)
    return studies


def _check_values(studies: Studies) -> None:
    for name, values in studies.columns.items():
        if name in _LEAST:
            studies.require_counts(name, _LEAST[name])
        elif name in ("ses", "sd1", "sd2"):
            what = "a standard error" if name == "ses" else "an SD"
            studies.require(name, values > 0, f"{what} must be above 0")
            studies.require(name, (values > 1e-30) & (values < 1e30), _RESCALE)
        else:
            studies.require(name, np.abs(values) < 1e30, _RESCALE)
    if "events_t" in studies.columns:
        for arm in "tc":
            within = studies[f"events_{arm}"] <= studies[f"n_{arm}"]
            studies.require(
                f"events_{arm}", within, f"events cannot be more than the total, n_{arm}"
            )
    elif "ses" in studies.columns:
        ses, effects = studies["ses"], studies["effects"]
        resolved = ses > 1e-7 * max(np.median(ses), np.ptp(effects))
        studies.require("ses", resolved, "that is under 1e-7 of the spread of the studies")
    elif "effects" in studies.columns:
        inside = np.abs(studies["effects"]) < 1
        studies.require("effects", inside, "a correlation must lie strictly between -1 and 1")
        studies.require_counts("n", 4)


def _refuse_pooled_rows(studies: Studies) -> None:
    pooled = [row for row, label in enumerate(studies.labels) if _POOLED.fullmatch(label.strip())]
    if pooled:
        raise InputError(
            f"The label of {studies.describe(pooled[0])} marks a pooled row, which would count "
            "every participant twice. Remove the row, or relabel it if it is a study."
        )
    counts = np.array([v for k, v in studies.columns.items() if k.startswith(("n", "events"))])
    if len(studies) > 3 and len(counts) == 4 and counts.sum(axis=1).min() >= 20:
        halves = (2 * counts == counts.sum(axis=1, keepdims=True)).all(axis=0)
        if halves.any():
            raise InputError(
                f"The counts of {studies.describe(int(halves.argmax()))} are the sums of all the "
                "others: a pooled row would count every participant twice. Remove it."
            )


def _labels(labels: Any, first: Any, count: int) -> tuple[str, ...]:
    """The labels given, or else a Series' own if they are text, or else positions from 1."""
    if labels is None:
        index = getattr(first, "index", None)
        named = getattr(index, "inferred_type", "") == "string"
        labels = index if named else range(1, count + 1)
    if isinstance(labels, str) or not hasattr(labels, "__len__"):
        raise InputError(f"labels must be one label for each study; got {labels!r:.60}.")
    texts = (label_of(label) for label in labels)
    return tuple(
        str(row) if text.strip() in ("", "nan", "None", "<NA>") else text
        for row, text in enumerate(texts, 1)
    )


def _require_one_order(given: Mapping[str, Any]) -> None:
    indexed = [(k, v.index) for k, v in given.items() if hasattr(getattr(v, "index", 0), "equals")]
    for name, index in indexed[1:]:
        if not index.equals(indexed[0][1]):
            raise InputError(
                f"{indexed[0][0]} and {name} are Series whose row labels differ, so their studies "
                "may not line up. Take both from one DataFrame, or pass .to_numpy()."
            )
