"""Publications that more than one analysis cites."""

KRUSCHKE_LIDDELL = (
    "Kruschke, J. K., & Liddell, T. M. (2018). The Bayesian New Statistics: Hypothesis testing, "
    "estimation, meta-analysis, and power analysis from a Bayesian perspective. Psychonomic "
    "Bulletin & Review, 25, 178–206."
)
TENDEIRO_KIERS = (
    "Tendeiro, J. N., & Kiers, H. A. L. (2019). A review of issues about null hypothesis Bayesian "
    "testing. Psychological Methods, 24, 774–795."
)
ROUDER = (
    "Rouder, J. N., Speckman, P. L., Sun, D., Morey, R. D., & Iverson, G. (2009). Bayesian t tests "
    "for accepting and rejecting the null hypothesis. Psychonomic Bulletin & Review, 16, 225–237."
)
CORE = (KRUSCHKE_LIDDELL, TENDEIRO_KIERS)
