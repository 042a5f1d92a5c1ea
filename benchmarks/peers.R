# Usage: Rscript peers.R JOB FILE ROWS COLUMNS NUMBER
# FILE holds a column-major float64 matrix. Prints the median seconds, then the job's answer.
arguments <- commandArgs(trailingOnly = TRUE)
n <- as.integer(arguments[3])
p <- as.integer(arguments[4])
k <- as.integer(arguments[5])
X <- matrix(readBin(arguments[2], "double", n * p), n, p)

held_out <- function(folds) {  # the first column is the target
  segments <- pls::cvsegments(n, folds, type = "consecutive")
  fit <- pls::pcr(X[, 1] ~ X[, -1], ncomp = k, scale = TRUE, validation = "CV", segments = segments)
  fit$validation$PRESS / n
}
job <- switch(arguments[1],
  svds = function() RSpectra::svds(X, k, nu = 0, opts = list(center = TRUE))$d^2 / (n - 1),
  folds = function() held_out(10),
  loo = function() held_out(n),
  parallel = function() {  # of k draws
    utils::capture.output(found <- psych::fa.parallel(X, fa = "pc", n.iter = k, plot = FALSE))
    found$ncomp
  }
)
times <- c()
while (sum(times) < 1 || (length(times) < 4 && sum(times) < 5)) {
  start <- Sys.time()
  values <- job()
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(sprintf("%.17g", c(median(times), values)), "\n")
