"""Meta-analysis.

The samplers are timed to an effective sample size of 10,000 on μ, without compiling the model.
JAGS's time is that of a short chain, without its burn-in, scaled to that size. nutpie runs two
chains, as long as a pilot run says they must be. The 22 binomial studies are the beta-blocker
trials, under the model of Kruschke and Liddell; larger sets are simulated from trials like them.
The distance from a sampler's answer is mostly the sampler's own error.
"""

import logging
import math
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

import fourfold as ff
from benchmarks.harness import Job, Timing, csv, python_peer, r_peer, time_call

EFFECTIVE_SIZE = 10_000
PILOT_DRAWS = 1000
COUNTS = ("deaths_treated", "n_treated", "deaths_control", "n_control")

JAGS = """
model <- "model {
  for (s in 1:length(n_treated)) {
    deaths_treated[s] ~ dbin(ilogit(logit(rate[s]) + rho[s]), n_treated[s])
    deaths_control[s] ~ dbin(rate[s], n_control[s])
    rate[s] ~ dbeta(omega * excess + 1, (1 - omega) * excess + 1)
    rho[s] ~ dnorm(mu, pow(tau, -2))
  }
  omega ~ dbeta(1.01, 1.01); excess ~ dgamma(2.618, 0.162)
  mu ~ dnorm(0, 0.01); tau ~ dgamma(1.64, 0.64)
}"
fit <- jags.model(textConnection(model), as.list(input$trials), n.adapt = 500, quiet = TRUE,
                  inits = list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = 1, mu = 0))
start <- now()
length <- 2500 + 300000 %/% nrow(input$trials)
draws <- coda.samples(fit, c("mu", "tau"), length, progress.bar = "none")[[1]]
seconds <- now() - start
list(mu = HPDinterval(draws)["mu", ], tau = HPDinterval(draws)["tau", ],
     seconds_per_effective_draw = seconds / effectiveSize(draws[, "mu"]))
"""

METAFOR = """
fit <- rma(input$studies$y, sei = input$studies$se, test = "knha")
list(p = fit$pval, ci = c(fit$ci.lb, fit$ci.ub), tau = confint(fit)$random["tau", ])
"""


def trials(size, rng):
    real = ff.datasets.beta_blockers()[list(COUNTS)]
    if size == len(real):
        return real
    like = real.sample(size, replace=True, random_state=rng, ignore_index=True)
    control = special.logit(like.deaths_control / like.n_control)
    treated = control + rng.normal(-0.25, 0.15, size)
    return like.assign(
        deaths_treated=rng.binomial(like.n_treated, special.expit(treated)),
        deaths_control=rng.binomial(like.n_control, special.expit(control)),
    )


def estimates(size, rng):
    se, dose = rng.uniform(0.08, 0.4, size), rng.uniform(0, 2, size)
    y = rng.normal(0.2 + 0.1 * dose, np.hypot(se, 0.2))
    return pd.DataFrame({"y": y, "se": se, "dose": dose, "site": np.resize(["a", "b", "c"], size)})


def ends(posterior):
    return posterior.hdi().low, posterior.hdi().high


def mu_and_tau(result):
    return {name: ends(result[name].posterior) for name in ("mu", "tau")}


def paper_model(data):
    return mu_and_tau(ff.meta_binary(*COUNTS, data=data, prior="kruschke"))


def normal(data, **options):
    return ff.meta("y", "se", "smd", data=data, **options)


def shrinkage(data):
    result = normal(data)
    return mu_and_tau(result) | {"effect": [ends(each) for each in result.study_posteriors]}


def frequentist(data):
    result = normal(data)
    mu, tau = result.estimate, result["tau"].estimate
    return {
        "p": result.test.p,
        "ci": (mu.ci.low, mu.ci.high),
        "tau": (tau.value, tau.ci.low, tau.ci.high),
    }


def everything(analyse):
    """Work out every cell and table, and keep none."""

    def run(data):
        analyse(data).to_dict()

    return run


def forest(data):
    normal(data).plot(path="forest.png")


def pymc_paper_model(pm, data):
    mu, tau = pm.Normal("mu", 0, 10), pm.Gamma("tau", 1.64, 0.64)
    omega, excess = pm.Beta("omega", 1.01, 1.01), pm.Gamma("excess", 2.618, 0.162)
    rate = pm.Beta("rate", omega * excess + 1, (1 - omega) * excess + 1, shape=len(data))
    treated = pm.math.logit(rate) + mu + tau * pm.Normal("z", shape=len(data))
    deaths_treated, n_treated, deaths_control, n_control = data.to_numpy().T
    pm.Binomial("treated", n_treated, logit_p=treated, observed=deaths_treated)
    pm.Binomial("control", n_control, rate, observed=deaths_control)


def pymc_normal_model(pm, data):
    mu, tau = pm.Cauchy("mu", 0, math.sqrt(0.5)), pm.InverseGamma("tau", 1, 0.15)
    effect = pm.Deterministic("effect", mu + tau * pm.Normal("z", shape=len(data)))
    pm.Normal("y", effect, data.se.to_numpy(), observed=data.y.to_numpy())


def shortest_interval(draws):
    ordered, held = np.sort(np.ravel(draws)), round(0.95 * np.size(draws))
    start = (ordered[held:] - ordered[:-held]).argmin()
    return ordered[start], ordered[start + held]


def nutpie_peer(describe):
    def timed(data, cpu):
        import arviz
        import nutpie
        import pymc as pm

        logging.getLogger("pytensor").setLevel(logging.ERROR)
        with pm.Model() as model:
            describe(pm, data)
        compiled = nutpie.compile_pymc_model(model)

        def sample(draws):
            options = {"chains": 2, "seed": 1, "progress_bar": False, "save_warmup": False}
            return {"trace": nutpie.sample(compiled, draws=draws, **options).posterior}

        reached = float(arviz.ess(sample(PILOT_DRAWS)["trace"]["mu"].to_numpy()))
        timing = time_call(lambda: sample(round(PILOT_DRAWS * EFFECTIVE_SIZE / reached)), cpu)
        trace = timing.answer["trace"]
        return Timing(timing.seconds, {n: shortest_interval(trace[n]) for n in ("mu", "tau")})

    return replace(python_peer("nutpie", ["nutpie", "pymc", "arviz"], None), time=timed)


def jags_peer():
    short = r_peer("JAGS", ["rjags"], JAGS, lambda data: {"trials": data})

    def timed(data, cpu):
        answer = short.time(data, cpu).answer
        return Timing(EFFECTIVE_SIZE * answer["seconds_per_effective_draw"][0], answer)

    return replace(short, time=timed)


JOBS = [
    Job(
        "Binomial model, μ and τ with their HDIs, against JAGS",
        size=22,
        unit="studies",
        make=trials,
        library=paper_model,
        command=lambda data: ["meta-binary", csv(data), *COUNTS, "--prior", "kruschke"],
        goal=100,
        peers=[jags_peer()],
    ),
    Job(
        "Binomial model, μ and τ with their HDIs, against nutpie",
        size=22,
        unit="studies",
        make=trials,
        library=paper_model,
        goal=10,
        peers=[nutpie_peer(pymc_paper_model)],
    ),
    Job(
        "Normal model, μ, τ and every study's shrunken HDI",
        size=22,
        unit="studies",
        make=estimates,
        library=shrinkage,
        command=lambda data: ["meta", csv(data), "y", "se", "--measure", "smd"],
        goal=10,
        peers=[nutpie_peer(pymc_normal_model)],
    ),
    Job(
        "Normal model, REML with intervals for μ and τ",
        size=22,
        unit="studies",
        make=estimates,
        library=frequentist,
        goal=2,
        peers=[r_peer("metafor", ["metafor"], METAFOR, lambda data: {"studies": data})],
    ),
    Job(
        "Default binomial model, every cell and table",
        size=200,
        unit="studies",
        make=trials,
        library=everything(lambda data: ff.meta_binary(*COUNTS, data=data)),
    ),
    *(
        Job(name, size=size, unit="studies", make=estimates, library=everything(analyse))
        for name, size, analyse in (
            ("Two moderators", 200, lambda data: normal(data, moderators=["dose", "site"])),
            ("Model averaging", 200, lambda data: normal(data).model_average()),
            ("Publication bias", 200, lambda data: normal(data).publication_bias()),
            ("A grid of both priors", 200, lambda data: normal(data).prior_grid()),
            ("Leave one out", 20, lambda data: normal(data).leave_one_out()),
            ("Cumulative", 20, lambda data: normal(data).cumulative()),
        )
    ),
    Job("Forest plot, as a PNG", size=20, unit="studies", make=estimates, library=forest),
]
