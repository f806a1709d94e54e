# Writes peers.json: Rscript peers.R, in this folder.
suppressMessages(library(BayesFactor))
bundled <- function(name) read.csv(file.path("../../src/fourfold/datasets", name))
log_bf <- function(fit) fit@bayesFactor$bf
attitude <- bundled("attitude.csv")
teeth <- transform(bundled("tooth_growth.csv"), level = factor(dose))

table_case <- function(counts) {
    gunel <- function(a) lapply(
        list(none = list("poisson"), total = list("jointMulti"),
             rows = list("indepMulti", "rows"), columns = list("indepMulti", "cols")),
        function(plan) log_bf(do.call(contingencyTableBF, c(list(counts), plan, priorConcentration = a))))
    list(counts = counts, log_bf10 = list(`1` = gunel(1), `2.5` = gunel(2.5)),
         chi_squared = suppressWarnings(chisq.test(counts, correct = FALSE)$p.value),
         fisher = fisher.test(counts, workspace = 1e7)$p.value)
}
least_squares <- function(formula, data) {
    fit <- lm(as.formula(formula), data)
    list(formula = formula, r_squared = summary(fit)$r.squared, f = summary(fit)$fstatistic[[1]],
         coefficients = unname(cbind(coef(fit), confint(fit), coef(summary(fit))[, 4])))
}
subsets <- regressionBF(rating ~ complaints + privileges + learning + raises, attitude, progress = FALSE)
ratio <- poisson.test(c(11, 23), c(800, 720))

jsonlite::write_json(list(
    tables = lapply(list(
        rbind(c(12, 4), c(5, 11)), rbind(c(0, 9), c(6, 3)), rbind(c(310, 95), c(201, 120)),
        rbind(c(3, 1, 2), c(1, 4, 0)), rbind(c(9, 2, 0, 4), c(3, 7, 1, 1), c(2, 2, 6, 3))), table_case),
    regressions = list(
        least_squares("rating ~ complaints * learning + raises", attitude),
        least_squares("len ~ supp * level", teeth), least_squares("len ~ supp * dose", teeth)),
    subsets = as.list(setNames(log_bf(subsets), rownames(subsets@bayesFactor))),
    interaction_p = anova(lm(len ~ supp * level, teeth))["supp:level", "Pr(>F)"],
    correlation = list(
        p = cor.test(attitude$rating, attitude$critical)$p.value,
        uniform = log_bf(correlationBF(attitude$rating, attitude$critical, rscale = 1)),
        medium = log_bf(correlationBF(attitude$rating, attitude$critical)),
        partial_p = coef(summary(lm(rating ~ learning + complaints + raises, attitude)))[2, 4],
        holm = p.adjust(combn(4, 2, function(k) cor.test(attitude[[k[1]]], attitude[[k[2]]])$p.value))),
    rate = list(ci = poisson.test(14, 2000)$conf.int,
                greater = poisson.test(14, 2000, 0.004, "greater")$p.value),
    rate_ratio = list(ci = ratio$conf.int,
                      less = poisson.test(c(11, 23), c(800, 720), alternative = "less")$p.value)
), "peers.json", digits = NA, auto_unbox = TRUE)
