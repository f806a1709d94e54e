"""What a result says of its data and its model."""

from fourfold.analyses import references
from fourfold.analyses.anova.fit import Fit

ROUDER_2012 = (
    "Rouder, J. N., Morey, R. D., Speckman, P. L., & Province, J. M. (2012). Default Bayes factors "
    "for ANOVA designs. Journal of Mathematical Psychology, 56, 356–374."
)
REFERENCES = (*references.CORE, ROUDER_2012)

ONE_TAIL = "F uses one tail and the CI two, so a CI can reach 0 although p is below the threshold."

_MOST_GROUPS_LISTED = 12


def group_names(fit: Fit) -> list[str]:
    return [", ".join(group.values()) or "all" for group in fit.design.labels(fit.design.between)]


def title(fit: Fit) -> str:
    design = fit.design
    kind = "Split-plot" if design.between else "Repeated-measures"
    kind = kind if design.within else "Between-subjects"
    return f"{kind} {'ANCOVA' if fit.subjects.covariate_sds else 'ANOVA'} of {fit.trial.outcome}"


def details(fit: Fit) -> tuple[str, ...]:
    enrolled, dropouts = fit.trial.enrolled, fit.trial.dropouts
    if not fit.design.within:
        enrolled, dropouts = fit.subjects.count(), 0 * dropouts
    groups = list(zip(group_names(fit), enrolled, dropouts, strict=True))
    if len(groups) > _MOST_GROUPS_LISTED:
        groups = [(f"{len(groups)} groups", enrolled.sum(), dropouts.sum())]
    return tuple(
        f"{name}: n = {n}" + f", of whom {lost} incomplete" * bool(lost) for name, n, lost in groups
    )


def notes(fit: Fit) -> tuple[str, ...]:
    subjects, said = fit.subjects, []
    if not subjects.complete.all():
        said.append(
            f"The Bayesian model uses all {subjects.n} measurements of {len(subjects.group)} "
            "subjects, and takes the rest to be missing at random."
        )
        if fit.strata.fits:
            said[0] += (
                f" The F tests use the {subjects.complete.sum()} complete subjects, so the two can "
                "disagree."
            )
    if subjects.covariate_sds:
        said.append(adjustment(fit))
    return tuple(said)


def adjustment(fit: Fit) -> str:
    return f"Adjusted to the subjects' mean of {', '.join(fit.subjects.covariate_sds)}."


def priors(fit: Fit) -> str:
    """The joint model, as a phrase."""
    design = fit.design
    if fit.settings.vague:
        subjects = " and for subjects" * bool(design.within)
        return f"Kruschke's vague hierarchical priors, with one SD for each term{subjects}"
    random = "intercepts and slopes" if len(design.strata) > 2 else "intercepts"
    said = f"the priors of Rouder et al. (2012), with scale {fit.scale:g} for each term"
    said += f" and 1 for the subjects' random {random}" * bool(design.within)
    return said + ", and a Zellner–Siow prior on the covariates" * bool(fit.subjects.covariate_sds)


def joint_posterior(fit: Fit) -> str:
    about = "these subjects, not the population" if fit.own_subjects else "the population"
    return (
        f"The posterior is read off the joint model of all {fit.subjects.n} measurements, with its "
        f"shrinkage, under {priors(fit)}. It describes {about}."
    )


def method(fit: Fit) -> str:
    corrected = ", with the Greenhouse–Geisser correction" * bool(fit.design.within)
    said = (
        f"Terms were tested by type III F tests{corrected}. The Bayesian model was linear with "
        f"normal noise of one variance, under {priors(fit)}."
    )
    if fit.settings.vague:
        return said
    return said + " A term's Bayes factor is for its inclusion, over matched models."
