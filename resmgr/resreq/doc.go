// Package resreq implements LSF's language of resource requirements, such as
//
//	select[mem>4GB && !gpu] order[r1m] rusage[mem=4GB, vcs=1] span[hosts=1] same[model]
//
// and its compound and alternative forms, in braces:
//
//	{1*{select[launch]} + 8*{span[ptile=4]}} || {select[big]}@10
//
// [Parse] reads the text and needs no catalogue. [Merge] joins a queue's requirement with a job's.
// [Requirement.Bind] checks the names against a [resmgr.Catalog] and returns the conditions that
// a host must meet. Arithmetic is fixed-point, so a condition holds alike on every processor.
//
// A number that a host lacks, a division by zero and an overflow have no value, and a comparison
// with no value is false. A boolean that a host lacks is false, and a string that it lacks is empty.
package resreq
