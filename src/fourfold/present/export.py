"""Results as JSON values and as DataFrames, unrounded."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold import __version__
from fourfold.inference.cells import Interval
from fourfold.inference.parameter import Parameter
from fourfold.inference.posterior import Posterior
from fourfold.inference.result import Result
from fourfold.inference.view import View
from fourfold.present import layout

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1

GLOSSARY: Mapping[str, tuple[str | int, ...]] = {
    "label": ("label",),
    "null": ("null",),
    "estimate": ("estimate", "value"),
    "ci_low": ("estimate", "ci", "low"),
    "ci_high": ("estimate", "ci", "high"),
    "statistic": ("test", "statistic"),
    "df": ("test", "df", 0),
    "df2": ("test", "df", 1),
    "p": ("test", "p"),
    "log_p": ("test", "log_p"),
    "log_bf10": ("evidence", "log_bf10"),
    "bf10": ("evidence", "bf10"),
    "bf_error": ("evidence", "error"),
    "prior_prob_null": ("evidence", "prior_prob_null"),
    "prob_null": ("evidence", "prob_null"),
    "mode": ("posterior", "mode"),
    "mean": ("posterior", "mean"),
    "median": ("posterior", "median"),
    "sd": ("posterior", "sd"),
    "hdi_low": ("posterior", "hdi", "low"),
    "hdi_high": ("posterior", "hdi", "high"),
    "level": ("level",),
    "rope_low": ("rope", "low"),
    "rope_high": ("rope", "high"),
    "rope_decision": ("rope", "decision"),
    "rope_mass": ("rope", "mass"),
    "rope_log_bf_inside": ("rope", "log_bf_inside"),
    "rope_p": ("rope", "p"),
}
"""Each column of ``to_frame``, and where the same value stands in ``to_dict``."""

_FIELDS = {
    "test": ("p", "log_p", "symbol", "statistic", "df"),
    "estimate": ("value", "ci"),
    "evidence": ("log_bf10", "bf10", "bf01", "prior_prob_null", "prob_null", "error"),
    "rope": ("low", "high", "decision", "mass", "log_bf_inside", "p"),
}


def result_dict(result: Result) -> dict[str, Any]:
    return _document(
        title=result.title,
        n=result.n,
        dropped=result.dropped,
        left_out=result.left_out,
        parameters={parameter.name: _parameter(parameter) for parameter in result.parameters},
        tables={title: layout.frame_rows(frame) for title, frame in result.tables().items()},
        notes=layout.notes(result, result.main),
    )


def view_dict(view: View) -> dict[str, Any]:
    return _document(title=view.title, rows=view.rows(), **view.figures(), notes=view.remarks())


def result_frame(result: Result) -> "pd.DataFrame":
    import pandas as pd

    described = [_parameter(parameter) for parameter in result.parameters]
    frame = pd.DataFrame(
        {
            column: [_look_up(entry, path) for entry in described]
            for column, path in GLOSSARY.items()
        },
        index=pd.Index(result.names, name="parameter"),
    )
    return frame.astype({c: object if c in ("label", "rope_decision") else float for c in GLOSSARY})


def _document(**fields: object) -> dict[str, Any]:
    return {"format": FORMAT, "version": __version__} | {k: _json(v) for k, v in fields.items()}


def _parameter(parameter: Parameter) -> dict[str, Any]:
    settings, stated = parameter.settings, parameter.hypotheses
    described: dict[str, Any] = {
        "label": parameter.label,
        "null": parameter.null,
        "level": settings.level,
        "prior": parameter.prior and parameter.prior.label,
        "hypotheses": stated and {"h0": stated[0], "h1": stated[1]},
        "alternative": ("two-sided", "greater", "less")[settings.side],
        "stopping": settings.stopping and settings.stopping.label,
        "other_tests": settings.other_tests,
        "posterior": parameter.posterior and _posterior(parameter.posterior),
    }
    for name, fields in _FIELDS.items():
        cell = getattr(parameter, name)
        described[name] = cell and {field: getattr(cell, field) for field in fields}
    absent = [cell for cell in ("test", "estimate", "evidence", "posterior") if not described[cell]]
    return described | {"why_not": {cell: parameter.why_not(cell) for cell in absent}}


def _posterior(posterior: Posterior) -> dict[str, Any]:
    summaries = {name: getattr(posterior, name) for name in ("mode", "mean", "median", "sd")}
    return summaries | {"hdi": posterior.hdi(), "eti": posterior.eti()}


def _look_up(value: Any, path: tuple[str | int, ...]) -> Any:
    for step in path:
        if value is None:
            break
        if isinstance(step, int):
            value = (value if isinstance(value, tuple) else (value, None))[step]
        else:
            value = value[step] if isinstance(value, dict) else getattr(value, step)
    return value


def _json(value: Any) -> Any:
    """JSON has no infinity, so an unbounded end or an overflowed Bayes factor becomes null."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Posterior):
        value = _posterior(value)
    if isinstance(value, Interval):
        pieces = [{"low": piece.low, "high": piece.high} for piece in value.pieces]
        value = {"low": value.low, "high": value.high, "pieces": pieces}
    if isinstance(value, Mapping):
        return {str(key): _json(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_json(entry) for entry in value]
    if layout.is_missing(value) or (isinstance(value, float) and math.isinf(value)):
        return None
    return value if isinstance(value, str | int | float) else str(value)
