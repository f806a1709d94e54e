"""The kinds of study that can be planned, by the analysis that they will get."""

import importlib

import fourfold
from fourfold.errors import InputError
from fourfold.planning.designs.base import Design, Request

# A design's module, and with it the analysis's, is imported only when it is used.
_MODULES = {
    "proportion": "proportion",
    "mean": "means",
    "paired_means": "means",
    "two_means": "means",
    "two_proportions": "two_proportions",
    "correlation": "correlation",
    "from_r": "correlation",
    "regression": "regression",
    "anova": "trial",
    "meta": "meta",
    "meta_means": "meta",
    "meta_binary": "meta",
}
ANALYSES = tuple(_MODULES)


def design_for(request: Request) -> Design:
    name = getattr(request.analysis, "__name__", "")
    if not callable(request.analysis):
        raise InputError(
            f"analysis must be a function, such as ff.two_means; got {request.analysis!r:.60}."
        )
    if request.simulate is not None:
        module = "custom"
    elif name in _MODULES and request.analysis is getattr(fourfold, name):
        module = _MODULES[name]
    elif name == "from_t":
        raise InputError(
            "from_t does not say how the study is laid out. Plan with mean, paired_means, or "
            'two_means and options={"variances": "equal"}: each gives the same answers for d.'
        )
    else:
        raise InputError(
            f"There is no simulation of {name or 'this analysis'} built in. Use one of "
            f"{', '.join(ANALYSES)}, or give simulate=, a function that makes one study's data."
        )
    if module != "trial" and (request.contrast is not None or request.dropout):
        raise InputError("contrast and dropout apply to anova alone. Leave them out.")
    build = getattr(importlib.import_module(f"{__name__}.{module}"), f"{module}_design")
    design: Design = build(request)
    return design
