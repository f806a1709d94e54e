# Writes jags.json: long JAGS runs of the Student-t models. Run in this folder: Rscript jags.R
library(rjags); library(jsonlite)
set.seed(11)
x <- round(c(rnorm(13, 11, 2), 24, -1), 2); y <- round(c(rnorm(10, 9, 1), 15), 2)
tails <- "excess ~ dexp(1 / 29); nu <- excess + 1"
noise <- "for (i in 1:length(x)) { x[i] ~ dt(mu1, 1 / s1^2, nu) }"
both <- paste(noise, "for (i in 1:length(y)) { y[i] ~ dt(mu2, 1 / s2^2, nu) }", tails, sep = "\n")
shared <- "log_s ~ dunif(-8, 8); s <- exp(log_s); m ~ dunif(-100, 100)
  mu1 <- m + difference / 2; mu2 <- m - difference / 2"
unequal <- "w ~ dbeta(1.5, 1.5); s1 <- s * sqrt(2 * w); s2 <- s * sqrt(2 * (1 - w)); ratio <- s1 / s2"
models <- list(
  default = c(both, shared, unequal, "d ~ dt(0, 2, 1); difference <- d * s"),
  equal = c(both, shared, "s1 <- s; s2 <- s; d ~ dt(0, 2, 1); difference <- d * s"),
  informed = c(both, shared, unequal, "d ~ dunif(0, 0.6); difference <- d * s"),
  raw = c(both, shared, unequal, "difference ~ dnorm(-1, 4); d <- difference / s"),
  kruschke = c(both, "mu1 ~ dnorm(centre, 1 / (1000 * spread)^2); mu2 ~ dnorm(centre, 1 / (1000 * spread)^2)
    s1 ~ dunif(spread / 1000, 1000 * spread); s2 ~ dunif(spread / 1000, 1000 * spread)
    difference <- mu1 - mu2; d <- difference / sqrt((s1^2 + s2^2) / 2); ratio <- s1 / s2"),
  one = c(noise, tails, "log_s ~ dunif(-8, 8); s1 <- exp(log_s); d ~ dt(0, 2, 1); mu1 <- 10 + d * s1"))
fits <- lapply(names(models), function(name) {
  data <- list(x = x, y = y, centre = mean(c(x, y)), spread = sd(c(x, y)))
  watch <- switch(name, one = c("mu1", "d", "s1", "nu"), equal = c("difference", "d", "nu"),
                  c("difference", "d", "ratio", "nu"))
  inits <- list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = 1)
  if (name == "kruschke") inits <- c(inits, s1 = 2, s2 = 2)
  code <- paste("model {", paste(models[[name]], collapse = "\n"), "}")
  model <- suppressWarnings(jags.model(textConnection(code), data, inits, quiet = TRUE))
  update(model, 2000, progress.bar = "none")
  draws <- coda.samples(model, watch, 200000, progress.bar = "none")[[1]]
  sapply(watch, function(v) list(quantiles = unname(quantile(draws[, v], c(0.025, 0.25, 0.5, 0.75, 0.975))),
                                 ess = round(unname(effectiveSize(draws[, v])))), simplify = FALSE)
})
write_json(list(x = x, y = y, fits = setNames(fits, names(models))), "jags.json", digits = 5, auto_unbox = TRUE)
