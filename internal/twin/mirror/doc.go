// Package mirror joins the twin to real fabrics, in both directions.
//
// [Build] turns evidence and a design into a [Model], in which no fact is unknown, and lists what it had to
// assume. A model can be changed, given faults and repaired. [Model.Network] compiles it through path.Classify
// and path.Egress, and [Model.Snapshot] turns the result of a run back into evidence.
package mirror
