"""Values written like calls, such as ``t(3, 0.35, 0.1)``. They are parsed, never evaluated."""

import ast
import inspect
import math
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from fourfold.errors import InputError

Vocabulary = Mapping[str, Callable[..., Any]]

_LONGEST = 1000
_NAMED = re.compile(r"\s*([^=()]*[^=()\s])\s*=(.*)", re.DOTALL)


def interpret(text: str, option: str, vocabulary: Vocabulary, example: str) -> Any:
    """The number, word, list or dict that text spells, with calls looked up in the vocabulary.

    >>> interpret("span(-inf, high=2)", "--range", {"span": lambda low, high: [low, high]}, "")
    [-inf, 2]
    """
    try:
        if len(text) > _LONGEST:
            raise InputError(f"It is longer than {_LONGEST} characters.")
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            tree = ast.parse(text.replace("−", "-").strip(), mode="eval")
        return _value(tree.body, vocabulary)
    except InputError as error:
        raise InputError(f"{option} {text!r:.200}: {error}") from None
    # The last four come from a function of the vocabulary, given a list for a number or so.
    except (SyntaxError, RecursionError, ValueError, TypeError, LookupError, ArithmeticError):
        raise InputError(
            f'{option} {text!r:.200} cannot be read. Write it like "{example}".'
        ) from None


def named(text: str) -> tuple[str | None, str]:
    """Split ``name=value``. The name is ``None`` if there is only a value."""
    found = _NAMED.fullmatch(text)
    return (found[1], found[2]) if found else (None, text)


def by_name(entries: Sequence[tuple[str | None, Any]], option: str) -> Any:
    """One bare value as itself, named ones as a dict, and none as ``None``."""
    names = [name for name, _ in entries]
    if not entries or names == [None]:
        return entries[0][1] if entries else None
    if None in names or len(set(names)) < len(names):
        raise InputError(f"{option} is given more than once, so each needs a name of its own.")
    return dict(entries)


def number(text: str) -> float | None:
    """The number that text spells, which may be infinite but not NaN."""
    try:
        value = float(text.replace("−", "-"))
    except ValueError:
        return None
    return None if math.isnan(value) else value


def fraction(text: str) -> float | None:
    """The same, or a ratio of two numbers: a chance level is 1/3, and no decimal is.

    >>> fraction("1/4"), fraction("0.25"), fraction("1/0")
    (0.25, 0.25, None)
    """
    top, slash, bottom = text.partition("/")
    above, below = number(top), number(bottom) if slash else 1.0
    return above / below if above is not None and below and math.isfinite(below) else None


def key_of(name: str) -> str:
    return re.sub(r"[_-]", "", name.lower())


def _value(node: ast.expr, vocabulary: Vocabulary) -> Any:
    match node:
        case ast.Constant(value=int() | float() | str() as value):
            return value
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            size = _value(operand, vocabulary)
            return -size if isinstance(sign, ast.USub) else +size
        case ast.BinOp(left=left, op=ast.Div(), right=right):
            return _value(left, vocabulary) / _value(right, vocabulary)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return tuple(_value(item, vocabulary) for item in items)
        case ast.Dict(keys=keys, values=values) if all(keys):
            pairs = zip(filter(None, keys), values, strict=True)
            return {_value(key, vocabulary): _value(value, vocabulary) for key, value in pairs}
        case ast.Call(func=function, args=arguments, keywords=keywords):
            return _call(
                _word(function),
                [_value(argument, vocabulary) for argument in arguments],
                {str(keyword.arg): _value(keyword.value, vocabulary) for keyword in keywords},
                vocabulary,
            )
    word = _word(node)
    return math.inf if word.lower() in ("inf", "infinity") else word


def _word(node: ast.expr) -> str:
    match node:
        case ast.Name(id=name):
            return name
        case ast.Attribute(value=ast.Name(id=module), attr=name):
            return f"{module}.{name}"
        case ast.BinOp(left=left, op=ast.Sub(), right=right):
            return f"{_word(left)}-{_word(right)}"
    raise SyntaxError


def _call(name: str, arguments: list[Any], keywords: dict[str, Any], vocabulary: Vocabulary) -> Any:
    function = {key_of(word): entry for word, entry in vocabulary.items()}.get(key_of(name))
    if function is None:
        known = [word for word in vocabulary if "." not in word]
        raise InputError(f"{name!r} is not known. Choose from {', '.join(known)}.")
    signature = inspect.signature(function)
    try:
        signature.bind(*arguments, **keywords)
    except TypeError:
        wanted = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
        raise InputError(f"Write it as {name}{inspect.Signature(wanted)}.") from None
    return function(*arguments, **keywords)
