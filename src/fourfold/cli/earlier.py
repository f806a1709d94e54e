"""The result of an earlier analysis, given as the command that makes it."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fourfold.cli.app import COMMAND_NAMES, build_app
from fourfold.cli.output import OUTPUT, Output
from fourfold.errors import InputError
from fourfold.inference.result import Result
from fourfold.inference.view import View


@dataclass(frozen=True, kw_only=True)
class _Keeping(Output):
    kept: list[Result] = field(default_factory=list)

    def show(self, result: Result | View, extras: Mapping[str, Any] | None = None) -> None:
        assert isinstance(result, Result)
        self.kept.append(result)


def earlier_result(command: str, option: str) -> Result:
    """Run one of our own analyses, never a shell, and keep its result instead of printing it."""
    refusal = InputError(
        f'{option} takes one analysis with no output options, such as "proportion 14 18"; '
        f"got {command!r:.200}."
    )
    try:
        tokens = shlex.split(str(command))
    except ValueError:
        raise refusal from None
    tokens = tokens[tokens[:1] == ["fourfold"] :]
    if not COMMAND_NAMES.intersection(tokens[:1]):
        raise refusal
    function, bound, _ = build_app().parse_args(tokens)
    bound.apply_defaults()
    if bound.arguments.get("output") != OUTPUT:
        raise refusal
    bound.arguments["output"] = keeping = _Keeping()
    function(*bound.args, **bound.kwargs)
    return keeping.kept[0]
