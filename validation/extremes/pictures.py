"""The plots and reports of awkward results."""

from functools import partial

from validation.extremes.cases import Case, call, pick


def _shown(function, makers, rng):
    return Case(call(function, pick(rng, *makers.values())(rng).code))


def makers_for(analyses):
    return {
        "plot": partial(_shown, "drawn", analyses),
        "report": partial(_shown, "reported", analyses),
    }
