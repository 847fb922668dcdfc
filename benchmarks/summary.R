# Times the summary of 4 x 250,000 draws by R's posterior (Debian: r-cran-posterior) and by mixwell,
# for the same nine columns and the processes of summary.cpp.
# From the top folder: Rscript benchmarks/summary.R [the built benchmark_summary]
suppressMessages(library(posterior))

program <- if (length(commandArgs(TRUE))) commandArgs(TRUE)[1] else "./dev bench summary"
rows <- grep("x 250000", system(paste(program, "brief"), intern = TRUE), value = TRUE)
# For a million draws, nanoseconds a draw are milliseconds.
ours <- as.numeric(sapply(strsplit(rows, "|", fixed = TRUE), `[`, 3))

n <- 250000
chain <- function(phi = 0, repeats = 0, trend = 0) {
  steps <- stats::filter(sqrt(1 - phi^2) * rnorm(n + 1), phi, "recursive", init = rnorm(1))
  steps[1 + cumsum(runif(n) >= repeats)] + trend * seq_len(n) / n
}
processes <- list(independent = list(), trending = list(trend = 3),
                  "slow Metropolis" = list(phi = 0.992, repeats = 0.75))
columns <- function(x) {
  c(mean(x), sd(x), mcse_mean(x), quantile2(x, c(0.05, 0.5, 0.95)), ess_bulk(x), ess_tail(x), rhat(x))
}

set.seed(1)
cat("| Draws | posterior", format(packageVersion("posterior")), "in R, ms | mixwell, ms | Ratio |\n|---|--:|--:|--:|\n")
for (name in names(processes)) {
  x <- replicate(4, do.call(chain, processes[[name]]))
  theirs <- 1e3 * min(replicate(3, system.time(columns(x))[["elapsed"]]))
  mixwell <- ours[match(name, names(processes))]
  cat(sprintf("| %s | %.0f | %.1f | %.0f |\n", name, theirs, mixwell, theirs / mixwell))
}
