"""The page as a whole."""

import base64
import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fourfold.errors import InputError
from fourfold.files.writing import FilePath, check_target, write_file
from fourfold.inference.result import Result
from fourfold.inference.view import View
from fourfold.present.numbers import plain
from fourfold.reporting.chapters import Chapter, chapter
from fourfold.reporting.provenance import versions

Subject = Result | View

_MOST_CHAPTERS = 100


def report(
    results: Subject | Iterable[Subject] | Mapping[str, Subject],
    path: FilePath,
    title: str | None = None,
) -> None:
    """Write one result, follow-up analysis or plan, or several, as one HTML file.

    Several come as a list, or as a dict whose keys head their chapters.

    The page works offline, and holds no raw rows and no local paths. Its readers can put in
    their own prior odds, prior scale and ROPE.

    >>> import pathlib, tempfile
    >>> import fourfold as ff
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     report(ff.proportion(14, 18), page := pathlib.Path(folder, "agreement.html"))
    ...     "ff.proportion(14, 18)" in page.read_text(encoding="utf-8")
    True
    """
    subjects = _checked(results)
    if not isinstance(path, str) and not hasattr(path, "__fspath__"):
        raise InputError(
            f"path must be a file's name; got a {type(path).__name__}. Put several results in "
            "one list: report([first, second], path)."
        )
    check_target(path)
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write a report to {path}: end its name in .html.")
    chapters = [chapter(subject) for subject in subjects]
    if isinstance(results, Mapping):
        pairs = zip(results, chapters, strict=True)
        chapters = [replace(each, title=f"{name}: {each.title}") for name, each in pairs]
    write_file(path, _page(chapters, title))


def _checked(results: Any) -> list[Subject]:
    results = results.values() if isinstance(results, Mapping) else results
    several = isinstance(results, Iterable) and not isinstance(results, Subject | str)
    subjects: list[Any] = list(islice(results, _MOST_CHAPTERS + 1)) if several else [results]
    for subject in subjects:
        if not isinstance(subject, Subject):
            raise InputError(
                "report() takes a result, a follow-up analysis or a plan, or a list of them; "
                f"got a {type(subject).__name__}."
            )
    if not 1 <= len(subjects) <= _MOST_CHAPTERS:
        got = "more. Split them over several reports" if subjects else "none"
        raise InputError(f"A report holds 1 to {_MOST_CHAPTERS} results; got {got}.")
    return subjects


def _page(chapters: list[Chapter], title: str | None) -> str:
    loader = PackageLoader("fourfold.reporting", "page")
    templates = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["plain"] = plain
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    script = loader.get_source(templates, "beliefs.js")[0]
    return templates.get_template("report.html").render(
        title=title or (chapters[0].title if len(chapters) == 1 else "Statistical report"),
        titled=bool(title) or len(chapters) > 1,
        chapters=chapters,
        references=sorted({source for each in chapters for source in each.references}),
        versions=versions(),
        style=loader.get_source(templates, "report.css")[0],
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
