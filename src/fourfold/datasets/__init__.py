"""Small data sets to try the analyses on. On the command line, ``@sleep`` names one."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from fourfold.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def anxiety_trial() -> pd.DataFrame:
    """SIMULATED: the anxiety of 80 subjects under three treatments, at four times.

    Columns: ``subject``, ``treatment``, ``time``, ``anxiety``. Simulated from the settings that
    Kruschke & Liddell published for their fictitious trial (2018, Psychonomic Bulletin & Review
    25, 178–206, figure 10). No real patients are in it.
    """
    return _load("anxiety_trial")


def attitude() -> pd.DataFrame:
    """Percentages of favourable answers to seven questions, in 30 departments of one firm.

    Columns: ``rating``, ``complaints``, ``privileges``, ``learning``, ``raises``, ``critical``,
    ``advance``. From Chatterjee & Price (1977), Regression Analysis by Example.
    """
    return _load("attitude")


def attitude_draws() -> pd.DataFrame:
    """SIMULATED: four chains of 300 draws from the posterior of a regression.

    Columns: ``chain``, the slopes ``complaints`` and ``learning``, and ``sigma``. Independent draws
    for ``rating ~ complaints + learning`` in `attitude`, under a flat prior on the coefficients and
    on log σ.
    """
    return _load("attitude_draws")


def bcg() -> pd.DataFrame:
    """Log risk ratios of tuberculosis in 13 trials of the BCG vaccine.

    Columns: ``y`` and its standard error ``se``. From Colditz et al. (1994), Journal of the
    American Medical Association 271, 698–702.
    """
    return _load("bcg")


def beta_blockers() -> pd.DataFrame:
    """Deaths after a heart attack in 22 trials of beta blockers.

    Columns: ``study``, ``deaths_treated``, ``n_treated``, ``deaths_control``, ``n_control``. From
    Yusuf, Peto, Lewis, Collins & Sleight (1985), Progress in Cardiovascular Diseases 27, 335–371.
    """
    return _load("beta_blockers")


def catheters() -> pd.DataFrame:
    """Bloodstream infections in 18 trials of anti-infective catheters, with zero cells.

    Columns: infections and patients with treated catheters (``zt``, ``nt``) and with standard ones
    (``zc``, ``nc``). From Niel-Weise, Stijnen & van den Broek (2007), Intensive Care Medicine 33,
    2058–2068.
    """
    return _load("catheters")


def exercise_trials() -> pd.DataFrame:
    """SIMULATED: depression scores in 12 trials of exercise (1) against a control (2).

    Columns: ``study``, ``year``, ``weeks``, ``setting``, ``n1``, ``mean1``, ``sd1``, ``n2``,
    ``mean2``, ``sd2``. No real patients are in it.
    """
    return _load("exercise_trials")


def outliers() -> pd.DataFrame:
    """SIMULATED: scores with outliers in a drug group of 30 and a placebo group of 26.

    Columns: ``group``, ``score``. Made up to try robust estimation on; it comes from no study.
    """
    return _load("outliers")


def sleep() -> pd.DataFrame:
    """Hours of sleep gained by 10 patients under each of two drugs.

    Columns: ``patient``, ``drug1``, ``drug2``. From Cushny & Peebles (1905), The Journal of
    Physiology 32, 501–510, as analysed by Student (1908), Biometrika 6.

    >>> sleep().shape
    (10, 3)
    """
    return _load("sleep")


def tooth_growth() -> pd.DataFrame:
    """Length of tooth-growing cells in 60 guinea pigs, by source and dose of vitamin C.

    Columns: ``len``, ``supp`` (orange juice, ``OJ``, or ascorbic acid, ``VC``), ``dose`` (mg a
    day). From Bliss (1952), The Statistics of Bioassay, after Crampton (1947), The Journal of
    Nutrition 33, 491–504.
    """
    return _load("tooth_growth")


_ALL = (
    anxiety_trial,
    attitude,
    attitude_draws,
    bcg,
    beta_blockers,
    catheters,
    exercise_trials,
    outliers,
    sleep,
    tooth_growth,
)


def catalogue() -> dict[str, str]:
    """The name of each data set, with a line on what it holds.

    >>> catalogue()["sleep"]
    'Hours of sleep gained by 10 patients under each of two drugs.'
    """
    return {load.__name__: (load.__doc__ or "").partition("\n")[0] for load in _ALL}


def path(name: str) -> Path:
    """Where the CSV file of a data set is installed."""
    if name not in catalogue():
        raise InputError(f"There is no data set {name!r}. Choose from {', '.join(catalogue())}.")
    return Path(__file__).with_name(f"{name}.csv")


def _load(name: str) -> pd.DataFrame:
    import pandas as pd

    return pd.read_csv(path(name))
