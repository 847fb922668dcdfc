# Writes expected.csv: log densities and distribution functions from R, at quantiles and far in the tails.
# Run it in this folder, with `Rscript expected.R`.

# A law is R's d, p and q functions with the parameters filled in.
law <- function(stem, ...) {
  lapply(c(d = "d", p = "p", q = "q"), function(kind) function(x, lower = TRUE) {
    if (kind == "d") get(paste0(kind, stem))(x, ..., log = TRUE)
    else get(paste0(kind, stem))(x, ..., lower.tail = lower, log.p = TRUE)
  })
}
shifted <- function(base, location, scale) list(
  d = function(x) base$d((x - location) / scale) - log(scale),
  p = function(x, lower = TRUE) base$p((x - location) / scale, lower),
  q = function(x, lower = TRUE) location + scale * base$q(x, lower))
inverted <- function(base) list(
  d = function(x) base$d(1 / x) - 2 * log(x),
  p = function(x, lower = TRUE) base$p(1 / pmax(x, 0), !lower),
  q = function(x, lower = TRUE) 1 / base$q(x, !lower))
laplace <- list(
  d = function(x) dexp(abs(x), log = TRUE) - log(2),
  p = function(x, lower = TRUE) { if (!lower) x <- -x; ifelse(x < 0, x - log(2), log1p(-exp(-abs(x)) / 2)) },
  q = function(x, lower = TRUE) (2 * lower - 1) * ifelse(x < -log(2), x + log(2), -log(-2 * expm1(x))))
von_mises <- function(mean, concentration) {
  d <- function(x) concentration * (cos(x - mean) - 1) - log(2 * pi * besselI(concentration, 0, TRUE))
  reach <- min(pi, 10 / sqrt(concentration))
  area <- function(x) integrate(function(t) exp(d(t)), mean - reach, max(x, mean - reach), rel.tol = 1e-10)$value
  list(d = d, p = function(x, lower = TRUE) log(if (lower) sapply(pmin(x, mean + reach), area) else 1),
       q = function(x, lower = TRUE) mean + qnorm(x, log.p = TRUE) * reach / 6)
}

laws <- list(
  normal = function(a, b) law("norm", a, b), lognormal = function(a, b) law("lnorm", a, b),
  student_t = function(a, b, c) shifted(law("t", a), b, c), cauchy = function(a, b) law("cauchy", a, b),
  laplace = function(a, b) shifted(laplace, a, b), logistic = function(a, b) law("logis", a, b),
  exponential = function(a) law("exp", a), weibull = function(a, b) law("weibull", a, b),
  gamma = function(a, b) law("gamma", a, b), inv_gamma = function(a, b) inverted(law("gamma", a, b)),
  beta = function(a, b) law("beta", a, b), uniform = function(a, b) law("unif", a, b), von_mises = von_mises,
  bernoulli = function(a) law("binom", 1, a), bernoulli_logit = function(a) law("binom", 1, plogis(a)),
  binomial = function(a, b) law("binom", a, b), binomial_logit = function(a, b) law("binom", a, plogis(b)),
  poisson = function(a) law("pois", a), poisson_log = function(a) law("pois", exp(a)),
  neg_binomial = function(a, b) law("nbinom", a, b / (1 + b)),
  neg_binomial_2 = function(a, b) law("nbinom", size = b, mu = a),
  neg_binomial_2_log = function(a, b) law("nbinom", size = b, mu = exp(a)))

log_minus <- function(a, b) if (b == -Inf) a else a + log(-expm1(b - a))
log_plus <- function(a, b) pmax(a, b) + log1p(exp(-abs(a - b)))

rows <- character()
add <- function(family, parameters, extra = NULL, within = c(-Inf, Inf)) {
  f <- do.call(laws[[family]], as.list(parameters))
  ends <- if (grepl("bernoulli|binomial|poisson", family)) c(ceiling(within[1]) - 1, within[2]) else within
  lower <- f$p(ends[1]) < log(0.5)
  if (!lower) ends <- rev(ends)
  beyond <- f$p(ends[1], lower)
  mass <- if (all(is.infinite(within))) 0 else log_minus(f$p(ends[2], lower), beyond)
  x <- unique(c(signif(f$q(log_plus(beyond, mass + log(c(0.02, 0.3, 0.6, 0.95))), lower), 9), extra))
  share <- pmin(1, exp(log_minus(f$p(x, lower), beyond) - mass))
  rows <<- c(rows, paste(family, paste(c(parameters, 0, 0)[1:3], collapse = ","), within[1], within[2], x,
                         signif(f$d(x) - mass, 14), round(if (lower) share else 1 - share, 6), sep = ","))
}

add("normal", c(1, 2), c(-79, 1e8)); add("lognormal", c(-1, 0.5), c(1e-200, 1e200))
add("student_t", c(0.5, 1, 2), 1e100); add("student_t", c(4, -1, 0.5), -1e6); add("student_t", c(1e14, 0, 1), 30)
add("cauchy", c(1, 3), -1e100); add("laplace", c(1, 3), 1e5); add("logistic", c(1, 3), c(-1e4, 1e4))
add("exponential", 3, c(0, 1e4)); add("weibull", c(0.5, 2), 1e8); add("weibull", c(1, 2), 0)
add("weibull", c(6, 2), c(0, 1e-40))
add("gamma", c(0.01, 2), 1e3); add("gamma", c(0.5, 2), 0); add("gamma", c(1, 2), 0)
add("gamma", c(2.8, 0.1), c(0, 1e-200)); add("gamma", c(1e5, 3))
add("inv_gamma", c(0.3, 2), 1e-5); add("inv_gamma", c(5, 2), 1e100)
add("beta", c(0.02, 0.5), 1); add("beta", c(1, 3), c(0, 1)); add("beta", c(4, 1), 1); add("beta", c(2.5, 1e12))
add("beta", c(300, 500), 1e-100); add("uniform", c(-2, 5), c(-2, 5, 5.1))
for (k in c(0, 2, 19.5, 20.5, 5e4)) add("von_mises", c(1, k), 4)
for (p in c(0, 0.3, 1)) add("bernoulli", p, 0:1)
add("bernoulli_logit", 1.5, 0:1); add("bernoulli_logit", -600, 0:1)
for (p in c(0, 0.3, 1)) add("binomial", c(10, p), c(0, 10, 11))
add("binomial", c(0, 0.5)); add("binomial", c(200, 0.8), 0); add("binomial", c(1e12, 1e-10), 0)
add("binomial", c(1e5, 0.4)); add("binomial_logit", c(30, 1), c(0, 30)); add("binomial_logit", c(30, -600), 30)
for (r in c(0, 0.7, 23, 26, 1e5)) add("poisson", r, c(0, 300))
add("poisson_log", 3.5, 0); add("poisson_log", -700, 2)
add("neg_binomial", c(2.5, 0.2), c(0, 1e4)); add("neg_binomial_2", c(40, 0.4), 1e6)
add("neg_binomial_2", c(0, 2), 1); add("neg_binomial_2", c(5, 1e6), 0); add("neg_binomial_2_log", c(2, 3), 1e4)

for (within in list(c(1, Inf), c(-2, Inf), c(-Inf, 0), c(81, Inf), c(-Inf, -79), c(-0.5, 1.7), c(-3, 8), c(4, 6),
                    c(81, 81.05), c(39, 43), c(-50, Inf)))
  add("normal", c(1, 2), within = within)
add("lognormal", c(0, 1), within = c(0, 0.01)); add("cauchy", c(0, 5), within = c(0, Inf))
add("cauchy", c(0, 5), within = c(-1e9, -1e8)); add("student_t", c(3, 0, 2.5), within = c(0, Inf))
add("student_t", c(4, 1, 2), within = c(81, Inf)); add("student_t", c(300, 0, 1), within = c(-1, 0.5))
add("laplace", c(1, 2), within = c(1, 3)); add("laplace", c(1, 2), within = c(-Inf, -2000))
add("logistic", c(1, 2), within = c(2000, Inf)); add("exponential", 2, within = c(500, 501))
add("weibull", c(2, 3), within = c(100, Inf)); add("weibull", c(2, 3), within = c(-1, 2))
add("gamma", c(1, 2), within = c(3, Inf)); add("gamma", c(3, 2), within = c(500, Inf))
add("gamma", c(100, 1), within = c(0, 5)); add("gamma", c(0.3, 1), within = c(0.1, 2))
add("inv_gamma", c(2, 1), within = c(0, 0.001)); add("beta", c(2, 3), within = c(0.2, 0.7))
add("beta", c(500, 400), within = c(0.95, 1)); add("uniform", c(0, 4), within = c(3, 9))
add("binomial", c(20, 0.3), within = c(1, Inf)); add("binomial", c(200, 0.1), within = c(190, 200))
add("binomial_logit", c(20, 1), within = c(9.5, 16)); add("poisson", 0.01, within = c(1, Inf))
add("poisson", 2000, within = c(0, 200)); add("poisson_log", 1, within = c(70, Inf))
add("neg_binomial", c(2, 0.5), within = c(1, 6)); add("neg_binomial_2", c(3, 2), within = c(200, Inf))
add("neg_binomial_2_log", c(1, 0.5), within = c(1, Inf))

writeLines(c("family,a,b,c,low,high,x,log_density,share_below", rows), "expected.csv")

# The values that joint_test.cpp quotes.
s <- matrix(c(4, 1, -0.6, 1, 2, 0.3, -0.6, 0.3, 1), 3)
w <- matrix(c(3, -1, 0.2, -1, 2, 0.5, 0.2, 0.5, 1.5), 3)
distance <- mahalanobis(c(0.5, 2, -1), c(1, -1, 0), s)
log_gamma_3 <- function(a) 1.5 * log(pi) + sum(lgamma(a - 0:2 / 2))
wishart <- function(x, n, s) ((n - 4) * log(det(x)) - sum(diag(solve(s, x))) - n * log(8 * det(s))) / 2 - log_gamma_3(n / 2)
lkj <- function(r, e) (e - 1) * log(det(r)) - sum(((2 * e - 2 + 1:2) * log(2) + lbeta(e + 0:1 / 2, e + 0:1 / 2)) * 1:2)
print(digits = 14, c(
  multi_normal = -(distance + log(det(2 * pi * s))) / 2,
  multi_student_t = lgamma(4) - lgamma(2.5) - log(det(5 * pi * s)) / 2 - 4 * log1p(distance / 5),
  wishart = wishart(w, 5.5, s), inv_wishart = wishart(solve(w), 5.5, solve(s)) - 4 * log(det(w)),
  lkj_corr = lkj(cov2cor(s), 2.5),
  dirichlet = dbeta(0.2, 0.5, 5, log = TRUE) + dbeta(0.3 / 0.8, 2, 3, log = TRUE) - log(0.8)))
