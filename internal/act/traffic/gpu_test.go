package traffic

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"

	"rocectl/internal/collect/probe"
	"rocectl/internal/collect/probe/probetest"
	"rocectl/internal/model/fabric"
	"rocectl/internal/testkit/testenv"
)

// vpdOf returns vital product data with a name, and the fields PN and V3.
func vpdOf(card string) string {
	fields := fmt.Sprintf("PN\x02V3V3%c%s", len(card), card)
	return fmt.Sprintf("\x82\x03\x00NIC\x90%c\x00%s\x78", len(fields), fields)
}

// addDataDirect gives a host two PCIe trees, each with a Data Direct function and a GPU. mlx5_0 belongs to the second.
func addDataDirect(h *probetest.Host) {
	add := func(folder, vendor, device, class string) {
		h.WriteAll(folder, "vendor", vendor, "device", device, "class", class)
		h.Link("sys/bus/pci/devices/"+path.Base(folder), folder)
	}
	for domain, card := range map[string]string{"0008": "first", "0009": "second"} {
		tree := fmt.Sprintf("sys/devices/pci%s:00/%[1]s:00:00.0/%[1]s:01:00.0/%[1]s:", domain)
		dma := tree + "02:00.0/" + domain + ":03:00.0"
		add(dma, "0x15b3", "0x2100", "0x080100")
		add(tree+"02:01.0/"+domain+":06:00.0", "0x10de", "0x31c2", "0x030200")
		h.Write(dma+"/vpd", vpdOf(card))
	}
	h.WriteAll(probetest.Function(0), "vendor", "0x15b3", "device", "0x1023", "vpd", vpdOf("second"))
}

func TestOptionsForGPUMemory(t *testing.T) {
	sh := testenv.Program(t, "sh")
	const newest = useDMABuf + " " + useDataDirect
	noModule := func(h *probetest.Host) { h.Remove("sys/module/nvidia_peermem") }
	noRoot := func(h *probetest.Host) { addDataDirect(h); h.Remove(probetest.Function(0) + "/vpd") }
	otherCard := func(h *probetest.Host) { addDataDirect(h); h.Write(probetest.Function(0)+"/device", "0xa2dc") }
	for name, c := range map[string]struct {
		change          func(*probetest.Host)
		gpu, help, want string
	}{
		"peer memory":               {func(*probetest.Host) {}, "H100", newest, "[--use_cuda=0]"},
		"no peer memory":            {noModule, "H100", newest, "[--use_cuda=0 --use_cuda_dmabuf]"},
		"nor DMA-BUF":               {noModule, "H100", "", "perftest lacks --use_cuda_dmabuf"},
		"GB10":                      {noModule, "GB10", newest, "[--use_cuda=0]"},
		"Data Direct":               {addDataDirect, "GB300", newest, "[--use_cuda_bus_id=0009:06:00.0 --use_cuda_dmabuf --use_data_direct]"},
		"Data Direct, old perftest": {addDataDirect, "GB300", useDMABuf, "perftest lacks --use_data_direct"},
		"Data Direct, not root":     {noRoot, "GB300", newest, "add --sudo"},
		"beside Data Direct":        {otherCard, "GB300", newest, "[--use_cuda=0]"},
	} {
		t.Run(name, func(t *testing.T) {
			h := probetest.New(t, 1)
			c.change(h)
			h.Write("ib_write_bw", "#!/bin/sh\necho --report_gbits "+c.help)
			if err := os.Chmod(h.Root+"/ib_write_bw", 0o755); err != nil {
				t.Fatal(err)
			}
			out, err := exec.CommandContext(t.Context(), sh, "-c", (&Perftest{Dir: h.Root}).gpuQuestion(h.Root+"/sys")).Output()
			if err != nil {
				t.Fatal(err)
			}
			e, err := probe.Probe{Root: h.Root, Parts: probe.Settings}.Read(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			e.Devices[0].GPUs.At("0").Model.Set("NVIDIA "+c.gpu, &fabric.Origin{Source: "nvidia-smi"})
			options, err := parseGPUHost(string(out)).memoryOptions(fabric.Resolve(e).Devices[0].Port("mlx5_0"))
			if got := fmt.Sprint(options, err); !strings.Contains(got, c.want) {
				t.Errorf("got %s, want %s, from\n%s", got, c.want, out)
			}
		})
	}
}

func FuzzHostAnswers(f *testing.F) {
	f.Add(fmt.Sprintf("@nic mlx5_0 %x\n@rdma n1 before mlx5_0/ports/1 port_xmit_data=1\n", vpdOf("first")))
	f.Fuzz(func(t *testing.T, text string) {
		rest, _ := readMeters(text, 1)
		if h := parseGPUHost(text); len(rest) > len(text) || len(h.cardOfHCA) > strings.Count(text, "@nic") {
			t.Errorf("got %q and %+v", rest, h)
		}
	})
}
