// Package traffic sends real traffic through a fabric: perftest between pairs of hosts or many to one,
// and nccl-tests through a job launcher. Each test is planned first, which sends nothing, and then run.
// What it measures comes back as evidence, for the ordinary rules to judge.
package traffic
