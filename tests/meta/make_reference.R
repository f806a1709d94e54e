# Writes NAME.json: Rscript tests/meta/make_reference.R [jags|metafor|conditional]
# The data are published trials, as collected in the R package metadat.
suppressMessages({library(metafor); library(metadat); library(rjags); library(jsonlite)})
store <- function(answers, name) {
  writeLines(paste0("{\n", paste0('"', names(answers), '": ', sapply(answers, toJSON,
    digits = I(10), auto_unbox = TRUE), collapse = ",\n"), "\n}"), file.path("tests/meta", name))
}
arms <- function(zt, nt, zc, nc) na.omit(data.frame(zt, nt, zc, nc))

models <- list(default = "model {
  for (s in 1:length(zt)) {
    zt[s] ~ dbin(ilogit(beta[s] + rho[s] / 2), nt[s])
    zc[s] ~ dbin(ilogit(beta[s] - rho[s] / 2), nc[s])
    beta[s] ~ dnorm(centre, pow(spread, -2)); rho[s] ~ dnorm(mu, pow(tau, -2))
  }
  centre ~ dlogis(0, 1); above ~ dgamma(2, 2); spread <- 0.2 + above
  mu ~ dt(0, pow(0.58, -2), 4); inverse ~ dgamma(1.77, 0.55); tau <- 1 / inverse
  new_study ~ dnorm(mu, pow(tau, -2))
  control_rate <- ilogit(centre - mu / 2); treated_rate <- ilogit(centre + mu / 2)
  risk_difference <- treated_rate - control_rate
}", kruschke = "model {
  for (s in 1:length(zt)) {
    zt[s] ~ dbin(ilogit(logit(rate[s]) + rho[s]), nt[s]); zc[s] ~ dbin(rate[s], nc[s])
    rate[s] ~ dbeta(control_rate * excess + 1, (1 - control_rate) * excess + 1)
    rho[s] ~ dnorm(mu, pow(tau, -2))
  }
  control_rate ~ dbeta(1.01, 1.01); excess ~ dgamma(2.618, 0.162)
  mu ~ dnorm(0, 0.01); tau ~ dgamma(1.64, 0.64); new_study ~ dnorm(mu, pow(tau, -2))
  treated_rate <- ilogit(logit(control_rate) + mu); risk_difference <- treated_rate - control_rate
}")

long_run <- function(data, model) {
  fit <- jags.model(textConnection(models[[model]]), as.list(data), quiet = TRUE,
                    inits = list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = 1, mu = 0))
  update(fit, 2000, progress.bar = "none")
  watched <- c("mu", "tau", "new_study", "control_rate", "treated_rate", "risk_difference",
               "rho[1]", "rho[2]")
  draws <- coda.samples(fit, watched, 200000, progress.bar = "none")[[1]]
  summaries <- lapply(setNames(watched, watched), function(name) list(
    quantiles = unname(quantile(draws[, name], c(0.1, 0.5, 0.9))),
    effective_size = unname(effectiveSize(rank(draws[, name])))))
  list(model = model, data = as.list(data), posterior = summaries)
}

if ("jags" %in% commandArgs()) {
  sets <- list(
    egger2001 = with(dat.egger2001, arms(ai, n1i, ci, n2i)),
    hine1989 = with(dat.hine1989, arms(ai, n1i, ci, n2i)),
    graves2010 = with(dat.graves2010, arms(ai, n1i, ci, n2i)),
    hahn2001 = with(dat.hahn2001, arms(ai, n1i, ci, n2i)),
    laopaiboon2015 = with(dat.laopaiboon2015, arms(ai, n1i, ci, n2i)),
    cannon2006_two = with(dat.cannon2006[1:2, ], arms(ep1t, nt, ep1c, nc)),
    no_treated_events = arms(c(0, 0, 0, 0), c(40, 10, 120, 75), c(3, 0, 9, 2), c(40, 12, 118, 70)))
  answers <- list()
  for (name in names(sets)) for (model in names(models)) {
    answers[[paste(name, model)]] <- long_run(sets[[name]], model)
    store(answers, "jags.json")
  }
}

reml <- function(data, mods = ~1, moderators = NULL) {
  fit <- rma(yi, vi, mods = mods, data = data, test = "knha", control = list(threshold = 1e-12))
  interval <- confint(fit, control = list(tol = 1e-12, tau2.max = 1e5))$random["tau", ]
  answer <- list(effects = c(data$yi), ses = sqrt(data$vi), value = c(fit$beta), low = fit$ci.lb,
       high = fit$ci.ub, p = fit$pval, tau = unname(interval), q = fit$QE, q_p = fit$QEp,
       i_squared = fit$I2 / 100, moderators_p = fit$QMp)
  else answer$moderators <- as.list(data[moderators])
  answer
}

conditional <- function(data) {
  fit <- with(data, rma.glmm(ai = zt, n1i = nt, ci = zc, n2i = nc, measure = "OR", model = "CM.EL"))
  list(data = as.list(data), value = c(fit$beta), tau = sqrt(fit$tau2))
}

if ("conditional" %in% commandArgs()) store(list(
  hahn2001 = conditional(with(dat.hahn2001, arms(ai, n1i, ci, n2i))),
  lee2004 = conditional(with(dat.lee2004, arms(ai, n1i, ci, n2i))),
  nielweise2007 = conditional(with(dat.nielweise2007, arms(ai, n1i, ci, n2i)))), "conditional.json")

if ("metafor" %in% commandArgs()) {
  bcg <- escalc("RR", tpos, tneg, cpos, cneg, data = dat.bcg)
  by_arm <- function(measure) escalc(measure, m1i = m1i, sd1i = sd1i, n1i = n1i, m2i = m2i,
                                     sd2i = sd2i, n2i = n2i, data = dat.normand1999)
  means <- as.list(dat.normand1999[c("n1i", "m1i", "sd1i", "n2i", "m2i", "sd2i")])
  selection <- selmodel(rma(yi, vi, data = dat.hackshaw1998, method = "ML"), "stepfun", steps = 0.025)
  store(list(
    raudenbush1985 = reml(dat.raudenbush1985),
    bangertdrowns2004 = reml(dat.bangertdrowns2004),
    hackshaw1998 = c(reml(dat.hackshaw1998), list(selection = c(selection$beta, selection$delta[2]))),
    molloy2014 = c(reml(escalc("ZCOR", ri = ri, ni = ni, data = dat.molloy2014)),
                   as.list(dat.molloy2014[c("ri", "ni")])),
    normand1999_smd = c(reml(by_arm("SMD")), means),
    normand1999_md = c(reml(by_arm("MD")), means),
    bcg_latitude = reml(bcg, ~ I(ablat - mean(ablat)), "ablat"),
    bcg_allocation = reml(bcg, ~ C(factor(alloc), contr.sum), "alloc"),
    hackshaw1998_pet = reml(dat.hackshaw1998, ~ sqrt(vi), "year"),
    hackshaw1998_peese = reml(dat.hackshaw1998, ~ vi, "year")), "metafor.json")
}
