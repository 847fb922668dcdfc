# Prints the values that pareto_test.cpp and leave_one_out_test.cpp expect, from R's package loo (2.5.1).
options(digits = 12, warn = -1)

# Evenly spread on (0, 1) and the same in any language: fractional parts of multiples of the golden ratio.
spread <- function(n) (seq_len(n) * 0.6180339887498949) %% 1

for (case in list(c(1000, 0.3, 1), c(4000, 0.9, 1), c(4000, 0.6, 0.25), c(50, -0.5, 1))) {
  fit <- loo::psis(-case[2] * log(spread(case[1])), r_eff = case[3])
  smoothed <- weights(fit, normalize = FALSE)
  cat(case, fit$diagnostics$pareto_k, max(smoothed), sum(exp(smoothed)), "\n")
}

mu <- 0.4 * qlogis(spread(2000))
log_likelihood <- sapply(c(-1, 0.2, 0.5, 2), function(y) dnorm(y, mu, 1.5, log = TRUE))
fit <- loo::loo(log_likelihood, r_eff = rep(1, 4))
print(fit$estimates)
print(fit$pointwise)
