"""An ANOVA as text: all its terms at once, in place of one parameter's four cells."""

from collections.abc import Iterable
from typing import Any

from fourfold.analyses.anova import wording
from fourfold.analyses.anova.families import Contrasts
from fourfold.analyses.anova.ordering import Ordering
from fourfold.analyses.anova.result import Anova
from fourfold.analyses.anova.strata import FRow
from fourfold.inference.cells import Test
from fourfold.inference.parameter import Parameter
from fourfold.inference.remarks import remarks
from fourfold.inference.view import Row, frequentist_row, summary_row
from fourfold.present import layout, numbers
from fourfold.present.prose import estimates_sentence, evidence_sentence, rope_sentence
from fourfold.present.terminal import WIDTH, packed, parameter_text, table_lines, wrapped

_MODELS_SHOWN = 8


def anova_text(result: Anova, name: str | None, labels: bool) -> str:
    lines = [*wrapped([result.title]), *packed(layout.described(result), "; ")]
    if name is not None:
        lines += ["", parameter_text(result[name])]
    else:
        for title, table, said in _sections(result, labels):
            lines += ["", *wrapped([title]), *table, *wrapped([" ".join(said)])]
    notes = _notes(result, result.parameters if name is None else (result[name],))
    return "\n".join([*lines, *[""] * bool(notes), *wrapped(notes)])


def anova_paragraph(result: Anova, name: str | None, labels: bool) -> str:
    shown = result.parameters if name is None else (result[name],)
    rows = {row["term"]: row for row in result.f_rows}
    said: list[str | None] = [f"The data were as follows: {'; '.join(result.details)}."]
    said.append(layout.dropped(result) if result.left_out else None)
    settings = result.fit.settings
    for term in shown:
        said += [
            _f_sentence(rows[term.name], settings.level) if term.test else None,
            evidence_sentence(term, labels),
            estimates_sentence(term, term.label),
            rope_sentence(term),
        ]
    if name is None:
        said += [
            _f_sentence(row, settings.level) for key, row in rows.items() if key not in result.names
        ]
    if not settings.vague:
        said.append(f"Bayes factors are for inclusion, with a prior scale of {result.fit.scale:g}.")
    return _joined([*said, *_notes(result, shown)])


def family_paragraph(family: Contrasts, labels: bool) -> str:
    said: list[str | None] = [f"{family.title} were as follows."]
    for name, member in family.members.items():
        test = member.test
        assert test
        said += [
            estimates_sentence(member.main, f"{name} (n = {member.n})"),
            f"The test gave {numbers.statistic(test)}, p = {numbers.p_value(test.log_p)}.",
            evidence_sentence(member.main, labels),
            *map(rope_sentence, member.parameters),
        ]
    return _joined([*said, *family.remarks()])


def ordering_paragraph(order: Ordering) -> str:
    said = (
        f"The order {order.statement} of mean {order.fit.trial.outcome} had a posterior "
        f"probability of {numbers.probability(order.probability)}"
    )
    if order.log_bf10 is not None and order.prior_probability is not None:
        said += (
            f", against {numbers.probability(order.prior_probability)} beforehand (BF10 = "
            f"{numbers.from_log(order.log_bf10)})"
        )
    return _joined([f"{said}.", *order.remarks()])


def _joined(sentences: Iterable[str | None]) -> str:
    return " ".join(map(numbers.plain, filter(None, sentences)))


def _f_sentence(row: FRow, level: float) -> str:
    test = Test(row["log_p"], row["statistic"], (row["df"], row["df2"]), "F")
    corrected = f", Greenhouse–Geisser ε = {row['epsilon']:.2f}" * (row["epsilon"] != 1)
    return (
        f"The test of {row['term']} gave {numbers.statistic(test)}{corrected}, p = "
        f"{numbers.p_value(test.log_p)}, partial η² = {row['partial_eta_squared']:.3f}, "
        f"{numbers.level(level)} CI [{row['eta_squared_low']:.3f}, {row['eta_squared_high']:.3f}]."
    )


def _sections(result: Anova, labels: bool) -> list[tuple[str, list[str], list[str]]]:
    fit, settings = result.fit, result.fit.settings
    level, sections = numbers.level(settings.level), []
    if result.f_rows:
        said = [
            f"{t.name} has no test: {t.why_not('test')}." for t in result.parameters if not t.test
        ]
        if any(row["epsilon"] != 1 for row in result.f_rows):
            said.append("df and p are corrected by Greenhouse and Geisser's ε.")
        if any(_ci_lags(row, settings.level) for row in result.f_rows):
            said.append(wording.ONE_TAIL)
        if settings.other_tests:
            said.append(f"p and the CI allow for {settings.other_tests} other tests.")
        rows = [_f_row(row, level) for row in result.f_rows]
        sections.append(("Frequentist: type III F tests", table_lines(rows), said))
    if not settings.vague:
        stated = f"P(H0) was {settings.prior_prob_null:.10g}, under {wording.priors(fit)}."
        rows = [_inclusion_row(term, labels) for term in result.parameters]
        sections.append(
            ("Bayesian: inclusion of each term, over matched models", table_lines(rows), [stated])
        )
        models = fit.models.rows
        more = len(models) - _MODELS_SHOWN
        said = [f"{more} less probable models are not shown."] * (more > 0)
        said.append(f"All {len(models)} models were equally probable beforehand.")
        title = "Bayesian: each model against the one with no fixed term (1)"
        sections.append((title, _model_lines(models[:_MODELS_SHOWN]), said))
    if estimated := [term for term in result.parameters if term.posterior]:
        rows = [
            {"term": term.name}
            | frequentist_row(None, term.estimate)
            | summary_row(None, term.posterior)
            for term in estimated
        ]
        two = [factor for factor in fit.design.factors if len(factor.levels) == 2]
        said = [f"{factor.name} is {' − '.join(factor.levels)}." for factor in two]
        said += ["An interaction is a difference of those differences."] * (
            len(estimated) > len(two)
        )
        shrunk = "The posterior is the joint model's, with its shrinkage."
        said.append(wording.joint_posterior(fit) if settings.vague or fit.own_subjects else shrunk)
        said += [f"{term.name}: {rope_sentence(term)}" for term in estimated if term.rope]
        sections.append((f"Two-level terms, with {level} intervals", table_lines(rows), said))
    return sections


def _ci_lags(row: FRow, level: float) -> bool:
    return row["p"] < 1 - level and row["eta_squared_low"] == 0


def _f_row(row: FRow, level: str) -> Row:
    dfs = (f"{df:.0f}" if df.is_integer() else f"{df:.2f}" for df in (row["df"], row["df2"]))
    return {
        "term": row["term"],
        "F": numbers.number(row["statistic"], 1.0 if 0.1 <= row["statistic"] < 1e5 else None),
        "df": ", ".join(dfs),
        "ε": None if row["epsilon"] == 1 else f"{row['epsilon']:.2f}",
        "log_p": row["log_p"],
        f"partial η² [{level} CI]": f"{row['partial_eta_squared']:.3f} "
        f"[{row['eta_squared_low']:.3f}, {row['eta_squared_high']:.3f}]",
    }


def _inclusion_row(term: Parameter, labels: bool) -> Row:
    evidence = term.evidence
    assert evidence
    row = {"term": term.name, "log_bf10": evidence.log_bf10, "bf_error": evidence.error}
    word = numbers.verbal_label(evidence.log_bf10) if labels else None
    return _with_error(row) | {"P(H0|data)": numbers.probability(evidence.prob_null), "": word}


def _model_lines(models: list[Row]) -> list[str]:
    """The model comes last, where a long one can run on: cut short, two would look alike."""
    rows = [_with_error({k: v for k, v in row.items() if k != "model"}) for row in models]
    figures, lines = table_lines(rows), []
    width = max(map(len, figures)) + 2
    for start, name in zip(figures, ["model", *(row["model"] for row in models)], strict=True):
        parts = wrapped([str(name)], WIDTH - width)
        lines += [start.ljust(width) + parts[0], *(" " * width + part for part in parts[1:])]
    return lines


def _with_error(row: Any) -> Row:
    """The error of a log is the relative error of the Bayes factor."""
    error = f"±{100 * row['bf_error']:.2f}%" if row["bf_error"] else None
    return {key: value for key, value in row.items() if key != "bf_error"} | {"error": error}


def _notes(result: Anova, shown: tuple[Parameter, ...]) -> list[str]:
    said = list(result.notes)
    if not result.f_rows:
        said.append(f"There are no F tests: {result.main.why_not('test')}.")
    if result.fit.settings.vague:
        said.append(f"There are no Bayes factors: {result.main.why_not('evidence')}.")
    if not result.fit.subjects.complete.all():
        # The two sides then rest on different data, which is reason enough to disagree.
        return said
    return said + [f"{term.name}: {remark}" for term in shown for remark in remarks(term)]
