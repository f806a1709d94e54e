# Writes peers.json, the answers of afex, emmeans and BayesFactor. Run from this folder.
suppressMessages({library(afex); library(emmeans); library(BayesFactor); library(jsonlite)})
set.seed(1)
mixed <- read.csv("mixed.csv", stringsAsFactors = TRUE)
mixed <- transform(mixed, id = factor(id), week = factor(week), age = age - mean(age))
gaps <- subset(mixed, lost == 0)
between <- read.csv("between.csv", stringsAsFactors = TRUE)
between <- transform(between, id = factor(seq_along(y)), z = z - mean(z))

fit <- function(formula, data) suppressMessages(suppressWarnings(
  aov_car(formula, data, factorize = FALSE, include_aov = FALSE)))
f_table <- function(model) {
  table <- as.data.frame(anova(model, es = c("pes", "ges")))
  cbind(term = rownames(table), table, row.names = NULL)
}
full <- fit(y ~ arm + Error(id / (hand * week)), mixed)
tables <- list(
  mixed = f_table(full),
  mixed_covariate = f_table(fit(y ~ arm + age + Error(id / (hand * week)), mixed)),
  gaps = f_table(fit(y ~ arm + Error(id / (hand * week)), gaps)),
  between = f_table(fit(y ~ a * b * c + Error(id), between)),
  between_covariate = f_table(fit(y ~ a * b * c + z + Error(id), between)),
  between_additive = f_table(fit(y ~ a + b * c + Error(id), between)))
sphericity <- suppressWarnings(summary(full))$sphericity.tests
mauchly <- data.frame(term = rownames(sphericity), p = sphericity[, 2], row.names = NULL)

means <- emmeans(lm(y ~ a * b * c + z, between), "b")
family <- function(method, adjust) as.data.frame(
  summary(contrast(means, method), infer = TRUE, adjust = adjust))
families <- sapply(c("none", "bonferroni", "holm", "tukey", "scheffe"),
                   function(adjust) family("pairwise", adjust), simplify = FALSE)
families$dunnett <- family("trt.vs.ctrl", "mvt")

log_bf <- function(terms, always, data) {
  one <- function(right) lmBF(as.formula(paste("y ~", right)), data, whichRandom = "id",
                              iterations = 3e5, progress = FALSE)@bayesFactor
  null <- if (always == "") list(bf = 0, error = 0) else one(always)
  do.call(rbind, lapply(terms, function(model) {
    found <- one(if (always == "") model else paste(model, "+", always))
    data.frame(model, log_bf = found$bf - null$bf, error = sqrt(found$error^2 + null$error^2))
  }))
}
slopes <- "id + id:hand + id:week"
factors <- list(
  between = log_bf(c("a", "a + b * c", "a * b * c"), "", between),
  between_covariate = log_bf(c("a", "a + b * c", "a * b * c"), "z", between),
  mixed = log_bf(c("arm * week", "arm * hand * week"), slopes, mixed),
  gaps_covariate = log_bf(c("arm * week", "arm * hand * week"), paste(slopes, "+ age"), gaps))

write_json(list(tables = tables, mauchly = mauchly, families = families, bayes_factors = factors),
           "peers.json", digits = I(12), auto_unbox = TRUE)
