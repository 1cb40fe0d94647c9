package counter

// onyx holds the counters of NVIDIA Onyx.
var onyx = []Def{
	{Name: "onyx_ecn_marked_packets", Role: QueueMarks, Meaning: "Packets that the port marked, over all its traffic classes."},
}
