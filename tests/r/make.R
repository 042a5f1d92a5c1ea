# Writes the files beside this script: simulated data, and what R makes of them.
# Run `Rscript make.R` in this folder. It needs the package pls.
library(pls)
set.seed(1)
n <- 60
X <- matrix(rnorm(n * 3), n) %*% matrix(rnorm(3 * 8), 3) + matrix(rnorm(n * 8), n)
X <- round(sweep(X, 2, c(1, 2, 1, 3, 1, 1, 2, 1), "*"), 3)
y <- round(X[, 1] - 0.5 * X[, 4] + rnorm(n), 3)
save <- function(values, name) {
  write.table(format(values, digits = 17), name, sep = ",", quote = FALSE,
              row.names = FALSE, col.names = FALSE)
}
write.table(cbind(y, X), "simulated.csv", sep = ",", row.names = FALSE, col.names = FALSE)

# Held-out mean squared errors with 1 to 8 components: unscaled and scaled, by 5 folds and by one.
errors <- NULL
for (folds in c(5, n)) for (scaled in c(FALSE, TRUE)) {
  segments <- cvsegments(n, folds, type = "consecutive")
  fit <- pcr(y ~ X, ncomp = 8, scale = scaled, validation = "CV", segments = segments)
  errors <- rbind(errors, fit$validation$PRESS / n)
}
save(errors, "pcr_errors.csv")

pca <- prcomp(X, scale. = TRUE)
loadings <- pca$rotation[, 1:3] %*% diag(pca$sdev[1:3])
save(unclass(varimax(loadings)$loadings), "varimax.csv")
save(unclass(promax(loadings)$loadings), "promax.csv")
