package trace_test

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"rocectl/internal/intent/baseline"
	"rocectl/internal/judge/trace"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/fabric/fabrictest"
	"rocectl/internal/model/roce"
)

func across(f *fabrictest.Fabric) *trace.Trace {
	s := f.Snapshot()
	return trace.Run(baseline.New(s, nil), s.Device("h1").Port("mlx5_0"), s.Device("h2").Port("mlx5_1"), nil)
}

func TestLikeHopsFold(t *testing.T) {
	got := across(fabrictest.New())
	if !got.Routed || got.Fault != nil || len(got.Data) != 5 || len(got.CNP) != 5 || got.Packet != 4160 {
		t.Fatalf("got %+v", got)
	}
	if spines := got.Data[2]; fmt.Sprint(spines.In, spines.Out) != "[s0:swp1 s1:swp1] [s0:swp2 s1:swp2]" || *spines.Priority != 3 || !*spines.Lossless {
		t.Errorf("spines: %+v", spines)
	}
	if leaf := got.CNP[1]; leaf.DSCP != 48 || *leaf.Priority != 6 || !leaf.Strict || leaf.In[0].Device != "l1" {
		t.Errorf("the CNP's first switch: %+v", leaf)
	}
}

func TestFirstFault(t *testing.T) {
	for want, change := range map[string]func(*fabrictest.Fabric){
		"3 [s1:swp2] priority 3 has no PFC": func(f *fabrictest.Fabric) { f.Wire("s1:swp2").QoS.PFC.Value = 0 },
		"2 [l0:swp6] the packet does not fit MTU 1500": func(f *fabrictest.Fabric) {
			f.Wire("l0:swp6").MTU.Value, f.Wire("l1:swp2").QoS.PFC.Value = 1500, 0
		},
		"4 [l1:swp5] DSCP 26 takes priority 1, which is not lossless": func(f *fabrictest.Fabric) { f.Wire("l1:swp5").QoS.DSCP.Value.Map(26, 1) },
		"2 [l0:swp1] the link is down":                                func(f *fabrictest.Fabric) { f.Wire("l0:swp1").Up.Value = false },
		"3 [s1:swp1] headroom is too small for what arrives after a pause": func(f *fabrictest.Fabric) {
			f.Wire("s1:swp1").QoS.Headroom = fabrictest.Is(roce.Bytes(0))
		},
		"2 [l0:vlan7] the packet does not fit the gateway's MTU": func(f *fabrictest.Fabric) {
			vlan := f.Wire("l0:vlan7")
			vlan.Type, vlan.MTU = fabrictest.Is(fabric.Virtual), fabrictest.Is(roce.MTU(1500))
			vlan.Addresses = f.Wire("h1:mlx5_0").Addresses
		},
		"1 [h1:mlx5_0/1] DSCP 6 takes priority 0, which is not lossless": func(f *fabrictest.Fabric) {
			f.RDMA("h1:mlx5_0").TrafficClass.Value = 26
		},
		"3 [s0:swp1] the priority changes from 3 to 4, so pauses miss it": func(f *fabrictest.Fabric) {
			f.Wire("s0:swp1").QoS.DSCP.Value.Map(26, 4)
			f.Wire("s0:swp1").QoS.PFC.Value, f.Wire("s0:swp2").QoS.PFC.Value = roce.SetOf(4), roce.SetOf(4)
		},
	} {
		f := fabrictest.New()
		change(f)
		if h := across(f).Fault; h == nil || fmt.Sprint(h.Number, " ", h.Where, " ", h.Problem) != want {
			t.Errorf("got %+v, want %s", h, want)
		}
	}
}

func TestUnknownIsNoFault(t *testing.T) {
	f := fabrictest.New()
	f.Wire("s1:swp1").QoS.Trust = fabric.Fact[fabric.Trust]{}
	if got := across(f); got.Fault != nil || len(got.Data) != 6 || !got.Data[3].Unknown() {
		t.Errorf("got %+v", got)
	}
	f = fabrictest.New()
	f.Keep("h1", "h2")
	if got := across(f); got.Routed || len(got.Data) != 2 {
		t.Errorf("with no switches: %+v", got)
	}
}

func TestAnUnseenSpineIsADoubt(t *testing.T) {
	f := fabrictest.New()
	if got := across(f).Doubts; len(got) > 0 {
		t.Errorf("with every switch: %v", got)
	}
	f.Devices = slices.DeleteFunc(f.Devices, func(d *fabric.Device) bool { return d.Name == "s1" })
	if got := across(f); !got.Routed || fmt.Sprint(got.Doubts) != "[paths through s1 are not in the evidence]" {
		t.Errorf("got %+v", got)
	}
}

func TestAHostsOwnPrefixSaysWhetherItUsesItsGateway(t *testing.T) {
	for bits, routed := range map[int]bool{0: false, 31: true} {
		f := fabrictest.New()
		nic, vlan := f.Wire("h1:mlx5_0"), f.Wire("l0:vlan7")
		vlan.Type, vlan.MTU, vlan.Addresses = fabrictest.Is(fabric.Virtual), fabrictest.Is(roce.MTU(1500)), nic.Addresses
		nic.Addresses = fabrictest.Is([]netip.Prefix{netip.PrefixFrom(nic.Addresses.Value[0].Addr(), bits)})
		if got := across(f).Fault; (got != nil) != routed {
			t.Errorf("/%d: got %+v", bits, got)
		}
	}
}
