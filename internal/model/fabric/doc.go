// Package fabric is the vendor-neutral model of hosts, switches and jobs, and its snapshot file.
//
// A reader fills in a [Device] with what one source says, under that source's own names, and adds
// it to an [Evidence]. [Resolve] joins names and merges the observations into a [Snapshot], whose
// [Port] values are what rules, trace and the twin consume.
//
// The JSON tags in this package are the snapshot format: fields may be added, never renamed.
package fabric
