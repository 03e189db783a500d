#!/usr/bin/env Rscript
# conda-forge: r-batchtools=0.9.18
# Maps three jobs with batchtools' own template: one returns, one dies, and one is killed.
library(batchtools)

registry <- makeRegistry("registry")
registry$cluster.functions <- makeClusterFunctionsLSF("lsf-simple")
batchMap(function(n) switch(n, 42, quit(status = 3), Sys.sleep(600)), n = 1:3)
submitJobs(resources = list(queue = "normal", walltime = 600, memory = 1024))

stopifnot(waitForJobs(1, sleep = 1), loadResult(1) == 42)
stopifnot(!waitForJobs(2, sleep = 1), findExpired()$job.id == 2)
while (nrow(findRunning(3)) == 0) Sys.sleep(1)
stopifnot(killJobs(3)$killed)
