// Package engine simulates a RoCE fabric packet by packet.
//
// A [Network] states every port's tables explicitly. [New] compiles it, a workload opens queue pairs and
// posts messages, [Sim.Run] plays them out, and the [Report] holds the counters that real devices would keep.
// A Sim is used by one goroutine, and the same network, seed and calls give the same report.
//
// Simultaneous events have a defined order: frames before timers, and among frames that share a delay, the
// one scheduled first. Pause and resume are frames that occupy the wire, so they never tie on one link.
package engine
