package fakefleet

import "math/rand/v2"

// benchmark writes the output of nccl-tests' all-reduce over every GPU, at the rate that the NICs' counters show.
func (f *Fleet) benchmark() []byte {
	const smallest, largest, floatBytes = 1 << 30, 16 << 30, 4
	var t transcript
	t.line("# nThread 1 nGpus 1 minBytes %d maxBytes %d step: 2(factor) warmup iters: 5 iters: 20 agg iters: 1 validation: 1 graph: 0", smallest, int64(largest))
	t.line("#\n# Using devices")
	for i, h := range f.hosts {
		for g := range h.gpus {
			t.line("#  Rank %2d Group  0 Pid %6d on %10s device %2d [0000:%02x:00] %s", i*f.Rails+g, 41200+317*(i%64)+g, h.name, g, nicBuses[g]+1, gpuModel)
		}
	}
	t.line("NCCL version 2.27.3+cuda12.9\n#")
	t.line("#                                                              out-of-place                       in-place          ")
	t.line("#       size         count      type   redop    root     time   algbw   busbw #wrong     time   algbw   busbw #wrong")
	t.line("#        (B)    (elements)                               (us)  (GB/s)  (GB/s)            (us)  (GB/s)  (GB/s)       ")
	ranks, mean := float64(len(f.hosts)*f.Rails), f.Load*f.pace*float64(f.Rails)*nicSpeed.BytesPerSecond()/1e9
	noise := 0.004
	if f.erratic {
		noise = min(0.25, 1-f.pace)
	}
	random, sum, runs := rand.New(rand.NewPCG(f.Seed, 1)), 0.0, 0.0
	for size := int64(smallest); size <= largest; size *= 2 {
		row := []any{size, size / floatBytes}
		for range 2 {
			bus := mean * (1 + noise*(2*random.Float64()-1))
			algorithm := bus * ranks / (2 * (ranks - 1))
			row = append(row, float64(size)/algorithm/1e3, algorithm, bus)
			sum, runs = sum+bus, runs+1
		}
		t.line("%12d  %12d     float     sum      -1  %7.0f  %6.2f  %6.2f      0  %7.0f  %6.2f  %6.2f      0", row...)
	}
	t.line("# Out of bounds values : 0 OK\n# Avg bus bandwidth    : %.6g \n#", sum/runs)
	return t.Bytes()
}
