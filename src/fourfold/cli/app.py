"""The table of subcommands, and what happens around any of them."""

import atexit
import difflib
import gc
import io
import os
import re
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Group, Parameter, UnusedCliTokensError

from fourfold import __version__
from fourfold.cli.spelling import for_command_line
from fourfold.errors import InputError

# A module is imported only when one of its commands runs, so its line of help stands here.
COMMANDS = {
    "Means": {
        "means:mean": "One mean against a null value.",
        "means:paired_means": "Two measurements of the same units.",
        "means:two_means": "Two independent groups.",
        "anova:anova": "Factorial, repeated-measures and split-plot designs.",
    },
    "Counts": {
        "basic:proportion": "One proportion.",
        "association:two_proportions": "Two proportions.",
        "association:contingency": "A table of counts.",
        "poisson:rate": "One rate of events.",
        "poisson:two_rates": "Two rates of events.",
    },
    "Relations": {
        "association:correlation": "The correlation of two columns.",
        "association:correlation_matrix": "The correlations of several columns.",
        "association:regression": "Linear regression.",
    },
    "Reported results": {
        "means:from_t": "A reported t.",
        "association:from_r": "A reported correlation.",
        "anova:from_f": "A reported F.",
        "basic:effect": "Any estimate with a standard error.",
        "draws:from_draws": "A posterior from draws made elsewhere.",
        "batch:batch": "A file of reported t values.",
        "basic:update_odds": "A reported Bayes factor, with your own prior odds.",
    },
    "Meta-analysis": {
        "meta:meta": "Effects with their standard errors.",
        "meta:meta_means": "Means and SDs by arm.",
        "meta:meta_binary": "Events by arm.",
    },
    "Before the data": {
        "planning:power": "How likely a study is to reach its goals.",
        "planning:sample_size": "The smallest study that reaches a goal.",
        "basic:prior": "Describe and plot a prior.",
        "basic:datasets": "List the bundled data sets, or print one.",
    },
}
COMMAND_NAMES = {
    path.partition(":")[2].replace("_", "-") for group in COMMANDS.values() for path in group
}

_HELP = """The p value, confidence interval, Bayes factor and posterior from one command.

Try: fourfold paired-means @sleep drug2 drug1"""
# A number copied from an article has a true minus sign, or a dash.
_PRINTED_MINUS = re.compile(r"^[−–](?=[\d.]+$)")


def _default_text(value: object) -> str | None:
    return None if value is None or value is False or value == () else str(value)


def build_app() -> App:
    app = App(
        name="fourfold",
        help=_HELP,
        version=__version__,
        group_arguments=Group("Arguments", sort_key=-1),
        group_parameters=Group("Options", sort_key=0),
        help_format="plaintext",
        default_parameter=Parameter(
            negative=(), show_default=_default_text, json_list=False, json_dict=False
        ),
        print_error=False,
        exit_on_error=False,
        suppress_keyboard_interrupt=False,
        result_action="return_value",
    )
    for place, (title, commands) in enumerate(COMMANDS.items()):
        group = Group(title, sort_key=place)
        for order, (path, summary) in enumerate(commands.items()):
            app.command(f"fourfold.cli.{path}", help=summary, group=group, sort_key=order)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status: 0, or 2 for input that was refused."""
    given = sys.argv[1:] if arguments is None else arguments
    tokens = [_PRINTED_MINUS.sub("-", token) for token in given]
    if arguments is None:
        # The collector's sweeps over the objects of imported modules take a tenth of a short run.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        # Results hold Greek letters and users' labels, whatever the locale.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    app = build_app()
    command = tokens[0] if tokens and tokens[0] in app else None
    try:
        if tokens and not command and not tokens[0].startswith("-"):
            # The parser would import every subcommand to make its own suggestion.
            close = difflib.get_close_matches(tokens[0], list(app), n=1)
            hint = f"Did you mean {close[0]}?" if close else "See: fourfold --help"
            return _fail(f"There is no command {tokens[0]!r}. {hint}", 2)
        if command and {"--help", "-h"}.intersection(tokens):
            # The table's one line gives way to the whole docstring, with its examples.
            app[command].help = None
        app(tokens)
        sys.stdout.flush()
    except CycloptsError as error:
        return _fail(f"{_worded(error)} See: fourfold {f'{command} ' if command else ''}--help", 2)
    except InputError as error:
        return _fail(for_command_line(str(error), _option_names(app, command)), 2)
    except BrokenPipeError:
        # Python flushes once more on leaving, which must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        return _fail(f"This is a fault in fourfold, not in your input: {error!r}", 1)
    return 0


def _worded(error: CycloptsError) -> str:
    if not isinstance(error, UnusedCliTokensError):
        return str(error)
    return (
        f"Did not expect {' '.join(error.unused_tokens or ())!r}. Put quotation marks around a "
        "formula or a name with spaces, and an option's name before its value."
    )


def _option_names(app: App, command: str | None) -> set[str]:
    arguments = app[command].assemble_argument_collection() if command else ()
    return {name for argument in arguments for name in argument.names}


def _fail(message: str, status: int) -> int:
    from fourfold.present.numbers import plain

    print(f"fourfold: {plain(' '.join(message.splitlines()))}", file=sys.stderr)
    return status
