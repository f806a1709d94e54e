"""Against afex, emmeans and BayesFactor, whose answers peers.R stored."""

import pandas as pd
import pytest

import fourfold as ff

REPEATED = {"subject": "id", "within": ["hand", "week"]}
AFEX = {
    "statistic": "F",
    "df": "num Df",
    "df2": "den Df",
    "p": "Pr(>F)",
    "partial_eta_squared": "pes",
    "generalised_eta_squared": "ges",
}


@pytest.fixture(scope="module")
def fits(mixed, between):
    gaps, full = mixed.query("lost == 0"), "y ~ arm * hand * week"
    return {
        "mixed": ff.anova(full, mixed, **REPEATED),
        "mixed_covariate": ff.anova(full, mixed, covariates="age", **REPEATED),
        "gaps": ff.anova(full, gaps, **REPEATED),
        "gaps_covariate": ff.anova(full, gaps, covariates="age", **REPEATED),
        "between": ff.anova("y ~ a * b * c", between),
        "between_covariate": ff.anova("y ~ a * b * c + z", between, covariates=["z"]),
        "between_additive": ff.anova("y ~ a + b * c", between),
    }


@pytest.mark.parametrize(
    "case", ["mixed", "mixed_covariate", "gaps", "between", "between_covariate", "between_additive"]
)
def test_f_table_against_afex(case, fits, peers):
    theirs, ours = pd.DataFrame(peers["tables"][case]).set_index("term"), fits[case].table
    assert set(ours.index) == set(theirs.index)
    for column, their_column in AFEX.items():
        assert ours[column].to_dict() == pytest.approx(theirs[their_column].to_dict(), rel=1e-9)
    for term in fits[case].parameters:
        assert term.test.p == pytest.approx(theirs["Pr(>F)"][term.name], rel=1e-9)


def test_mauchly_against_afex(fits, peers):
    theirs = {row["term"]: row["p"] for row in peers["mauchly"]}
    assert fits["mixed"].table.sphericity_p.dropna().to_dict() == pytest.approx(theirs, abs=1e-4)


@pytest.mark.parametrize("case", ["between", "between_covariate", "mixed", "gaps_covariate"])
def test_bayes_factors_against_long_runs_of_bayesfactor(case, fits, peers):
    for row in peers["bayes_factors"][case]:
        allowed = 0.005 + 3 * row["error"]
        assert fits[case].log_bf(row["model"]) == pytest.approx(row["log_bf"], abs=allowed)


@pytest.mark.parametrize("adjust", ["none", "bonferroni", "holm", "tukey", "scheffe", "dunnett"])
def test_pairs_against_emmeans(adjust, fits, peers):
    control = "u" if adjust == "dunnett" else None
    family = fits["between_covariate"].pairwise("b", control=control, adjust=adjust, error="pooled")
    # emmeans finds Dunnett's values by simulation, and Tukey's to four digits.
    allowed = {"dunnett": 2e-3, "tukey": 1e-4}.get(adjust, 1e-9)
    assert len(family) == len(peers["families"][adjust])
    for row in peers["families"][adjust]:
        one = family[row["contrast"]]
        ours = (one.estimate.value, one.se, one.estimate.ci.low, one.estimate.ci.high, one.test.p)
        theirs = [row[name] for name in ("estimate", "SE", "lower.CL", "upper.CL", "p.value")]
        assert ours == pytest.approx(theirs, abs=allowed)
