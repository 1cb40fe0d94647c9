// Package tune searches the twin for ECN thresholds and DCQCN parameters that suit a fabric and its workloads.
//
// [Run] tries settings on a few seeds, picks one winner, and drops every part of it that makes no difference.
// It then compares that winner, once, with the present settings on fresh seeds and on a workload that the
// search never saw. The same problem gives the same result on any number of cores.
package tune
