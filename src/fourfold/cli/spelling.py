"""The library's messages, with Python's keywords respelled as command-line options."""

import ast
import re
from collections.abc import Collection

_STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_INNER = rf"(?:{_STRING}|[^\"'()\[\]{{}}])"
_BRACKETS = rf"[(\[{{](?:{_INNER}|[(\[{{](?:{_INNER}|\([^()]*\))*[)\]}}])*[)\]}}]"
_VALUE = rf"{_STRING}|(?:[\w.]*\w)?{_BRACKETS}|-?[\w.]*\w|\.\.\."
# A quoted value comes from the user's data, and is matched only to be left as it is.
_KEYWORD = re.compile(
    rf"(?<!\w)'[^']*'|(?<![\w\"(.-])([a-z][a-z_\d]*)(?:=({_VALUE})?|(?<=[a-z\d])\b)"
)
_PREFIX = re.compile(r"\b(?:fourfold|ff)\.(?:priors|stop|goals)\.")


def for_command_line(message: str, options: Collection[str]) -> str:
    """Respell each keyword that is one of the command's options.

    >>> for_command_line('Give rope={"d": (-0.1, 0.1)} or levels=.', ["--rope", "--levels"])
    'Give --rope d -0.1 0.1 or --levels.'
    """

    def respell(found: re.Match[str]) -> str:
        keyword, value = found[1] or "", found[2]
        option = f"--{keyword.replace('_', '-')}"
        # Without its = sign, only a name that cannot be an English word is taken for a keyword.
        if option not in options or not ("=" in found[0] or "_" in keyword):
            return found[0]
        if value is None or value == "True":
            return option
        try:
            node = ast.parse(value, mode="eval").body
        except (SyntaxError, ValueError):
            return f"{option} {value}"
        if isinstance(node, ast.Dict):
            entries = zip(filter(None, node.keys), node.values, strict=False)
            return " ".join(f"{option} {_entry(option, key, entry)}" for key, entry in entries)
        return f"{option} {_words(node)}"

    return _KEYWORD.sub(respell, _PREFIX.sub("", message))


def _entry(option: str, key: ast.expr, value: ast.expr) -> str:
    if option == "--rope":
        return f"{_words(key)} {_words(value)}"
    return _quoted(f"{_text(key)}={_text(value)}")


def _words(node: ast.expr) -> str:
    items = node.elts if isinstance(node, ast.List | ast.Tuple) else [node]
    return " ".join(_quoted(_text(item)) for item in items)


def _text(node: ast.expr) -> str:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    return ast.unparse(node).removesuffix(".0")


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w.,:=/+-]+", word) and "..." not in word:
        return word
    # Within double quotes a shell still acts on these.
    if re.search(r'[!$`"\\]', word):
        return "'" + word.replace("'", "'\\''") + "'"
    return f'"{word}"'
