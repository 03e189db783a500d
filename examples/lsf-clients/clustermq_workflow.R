#!/usr/bin/env Rscript
# conda-forge: r-clustermq=0.9.8
# Sums squares on an array of two workers, from clustermq's own template. Then a worker dies, which this build
# of clustermq notices only by its silence.
options(clustermq.scheduler = "lsf", clustermq.host = "127.0.0.1")
library(clustermq)

square <- function(n) if (nzchar(Sys.getenv("LSB_JOBINDEX"))) n^2
stopifnot(sum(unlist(Q(square, n = 1:10, n_jobs = 2))) == 385)

failure <- tryCatch(Q(function(n) quit(status = n), n = 3, n_jobs = 1, timeout = 30), error = conditionMessage)
stopifnot(grepl("timed out", failure), system2("bwait", c("-t 1 -w", shQuote("exit(2[1], 3)"))) == 0)
