package fakefleet_test

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rocectl/internal/cli"
	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
	"rocectl/internal/read/nos"
	"rocectl/internal/testkit/fakefleet"
	"rocectl/internal/testkit/testenv"
)

// answer is the part of diagnose's JSON that these tests judge.
type answer struct {
	Findings, Causes []verdict
	code             int
}

type verdict struct {
	Rule, Severity, Message string
	Where                   []fabric.Place
}

// save writes a fleet, and returns the arguments that name its evidence and, if it has switches, its design.
func save(t *testing.T, spec fakefleet.Spec) []string {
	t.Helper()
	f, err := fakefleet.New(spec)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := f.Save(dir); err != nil {
		t.Fatal(err)
	}
	args := []string{filepath.Join(dir, fakefleet.EvidenceFolder)}
	if !spec.HostsOnly {
		args = append(args, "--design", filepath.Join(dir, fakefleet.DesignFile))
	}
	return args
}

func run(t *testing.T, args ...string) ([]byte, int) {
	t.Helper()
	var out, notes bytes.Buffer
	code := cli.Run(t.Context(), args, nil, &out, &notes)
	if code > 1 {
		t.Fatalf("exit code %d: %s", code, &notes)
	}
	return out.Bytes(), code
}

func diagnose(t *testing.T, spec fakefleet.Spec) (a answer) {
	t.Helper()
	out, code := run(t, append([]string{"diagnose", "--format", "json"}, save(t, spec)...)...)
	if err := json.Unmarshal(out, &a); err != nil {
		t.Fatal(err)
	}
	a.code = code
	return a
}

func (v verdict) String() string {
	var places []string
	for _, at := range v.Where[:min(len(v.Where), 6)] {
		places = append(places, at.String())
	}
	return "\n" + v.Rule + " " + v.Severity + " at " + strings.Join(places, " ") + ": " + v.Message
}

// isAt reports whether v names a fault's place, and no other.
func (v verdict) isAt(fault fakefleet.Fault) bool {
	return len(v.Where) > 0 && !slices.ContainsFunc(v.Where, func(at fabric.Place) bool {
		return at.Device != fault.Device || fault.Port != "" && at.Port != fault.Port && at.Port != fault.Port+"/1"
	})
}

// hosts is 64 hosts, with no design and no evidence from switches.
func hosts(faults ...fakefleet.Fault) fakefleet.Spec {
	spec := fakefleet.Reference(2)
	spec.HostsOnly, spec.Faults = true, faults
	return spec
}

func TestOneHostFaultIsTheOnlyCause(t *testing.T) {
	for seed, c := range []struct {
		kind  fakefleet.Kind
		port  string
		rules []string // any of which may lead the cause
	}{
		{fakefleet.LostQoS, "", []string{"qos-trust", "qos-tos"}},
		{fakefleet.Unmarked, "", []string{"qos-trust", "qos-tos"}},
		{fakefleet.DSCPAsToS, "", []string{"qos-tos"}},
		{fakefleet.PFCOff, "mlx5_2", []string{"pfc-off"}},
		{fakefleet.SmallMTU, "mlx5_6", []string{"mtu-mismatch"}},
		{fakefleet.MovedGID, "mlx5_4", []string{"nccl-gid"}},
		{fakefleet.SlowLink, "mlx5_1", []string{"link-speed"}},
		{fakefleet.CRCErrors, "mlx5_7", []string{"link-errors"}},
		{fakefleet.PauseStorm, "mlx5_3", []string{"pause-storm"}},
		{fakefleet.SlowReceiver, "mlx5_0", []string{"pause-storm", "pause-heavy"}},
		{fakefleet.ThrottledGPU, "mlx5_5", []string{"gpu-throttled"}},
	} {
		t.Run(string(c.kind), func(t *testing.T) {
			t.Parallel()
			fault := fakefleet.Fault{Kind: c.kind, Device: "su2-n17", Port: c.port}
			spec := hosts(fault)
			spec.Seed, spec.PinGID = uint64(seed), c.kind == fakefleet.MovedGID
			if c.kind == fakefleet.ThrottledGPU {
				fault.Port = "" // a GPU is no port
			}
			a := diagnose(t, spec)
			if len(a.Causes) != 1 || !slices.Contains(c.rules, a.Causes[0].Rule) || !a.Causes[0].isAt(fault) || a.code != 1 {
				t.Errorf("exit code %d; want only %v at %v, got %v\nfrom %v", a.code, c.rules, fault, a.Causes, a.Findings)
			}
		})
	}
}

func TestTwoFaultsAreTwoCauses(t *testing.T) {
	for _, faults := range [][]fakefleet.Fault{
		{{Kind: fakefleet.LostQoS, Device: "su1-n05"}, {Kind: fakefleet.CRCErrors, Device: "su1-n06", Port: "mlx5_3"}},
		{{Kind: fakefleet.SlowLink, Device: "su2-n30", Port: "mlx5_0"}, {Kind: fakefleet.PauseStorm, Device: "su1-n11", Port: "mlx5_6"}},
		{{Kind: fakefleet.SmallMTU, Device: "su1-n20", Port: "mlx5_1"}, {Kind: fakefleet.PFCOff, Device: "su1-n20", Port: "mlx5_5"}},
	} {
		t.Run(string(faults[0].Kind+"+"+faults[1].Kind), func(t *testing.T) {
			t.Parallel()
			a := diagnose(t, hosts(faults...))
			for _, fault := range faults {
				if len(a.Causes) != 2 || !slices.ContainsFunc(a.Causes, func(v verdict) bool { return v.isAt(fault) }) {
					t.Errorf("want two causes, one at %v; got %v", fault, a.Causes)
				}
			}
		})
	}
}

func TestHealthyHostsGiveNoErrorAndNoCause(t *testing.T) {
	moved, spectrumX := hosts(), hosts()
	moved.RoCE, moved.PinGID, spectrumX.Profile = nos.Class{DSCP: 40, Priority: 5}, true, design.SpectrumX
	for name, spec := range map[string]fakefleet.Spec{
		"lossless": hosts(), "DSCP 40 and priority 5": moved, "Spectrum-X": spectrumX,
		"back to back": {Units: 1, Hosts: 2, Rails: 2, Profile: design.Direct, Load: fakefleet.Heavy, HostsOnly: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if a := diagnose(t, spec); a.code != 0 || len(a.Causes) > 0 {
				t.Errorf("exit code %d, causes %v\nfrom %v", a.code, a.Causes, a.Findings)
			}
		})
	}
}

// reference is 256 hosts, 64 leaves and 16 spines, with their design.
func reference(faults ...fakefleet.Fault) fakefleet.Spec {
	spec := fakefleet.Reference(8)
	spec.Faults, spec.Brief = faults, true
	return spec
}

func TestOneFabricFaultIsNamedOnItsPort(t *testing.T) {
	for _, c := range []struct {
		fakefleet.Fault
		rules   []string // any of which may name it
		isCause bool
	}{
		{fakefleet.Fault{Kind: fakefleet.PFCOff, Device: "spine07", Port: "swp23"}, []string{"pfc-off", "pfc-mismatch"}, true},
		{fakefleet.Fault{Kind: fakefleet.SmallMTU, Device: "su5-l2", Port: "swp41"}, []string{"mtu-path"}, true},
		{fakefleet.Fault{Kind: fakefleet.Remapped, Device: "su6-l4"}, []string{"qos-dscp-map"}, true},
		{fakefleet.Fault{Kind: fakefleet.ECNOff, Device: "su2-l7", Port: "swp9s1"}, []string{"ecn-off"}, true},
		{fakefleet.Fault{Kind: fakefleet.LateECN, Device: "spine12", Port: "swp50"}, []string{"ecn-after-pfc"}, true},
		{fakefleet.Fault{Kind: fakefleet.NoWatchdog, Device: "su8-l0", Port: "swp3s0"}, []string{"pfc-watchdog"}, false},
		{fakefleet.Fault{Kind: fakefleet.SlowReceiver, Device: "su3-n17", Port: "mlx5_5"}, []string{"pause-storm"}, true},
	} {
		t.Run(string(c.Kind), func(t *testing.T) {
			t.Parallel()
			a := diagnose(t, reference(c.Fault))
			names := func(v verdict) bool { return slices.Contains(c.rules, v.Rule) }
			misplaced := func(v verdict) bool { return names(v) && !v.isAt(c.Fault) }
			if !slices.ContainsFunc(a.Findings, names) || slices.ContainsFunc(a.Findings, misplaced) {
				t.Errorf("want %v only at %v, got %v", c.rules, c.Fault, a.Findings)
			}
			if c.isCause && (len(a.Causes) != 1 || !names(a.Causes[0])) || slices.ContainsFunc(a.Causes, func(v verdict) bool { return !v.isAt(c.Fault) }) {
				t.Errorf("want no cause but %v at %v, got %v", c.rules, c.Fault, a.Causes)
			}
		})
	}
}

func TestSwappedRailsAreNamedOnTheirCables(t *testing.T) {
	t.Parallel()
	a := diagnose(t, reference(fakefleet.Fault{Kind: fakefleet.SwappedRails, Device: "su4-n02", Port: "mlx5_2"}))
	nics, leaves := []string{"su4-n02:mlx5_2/1", "su4-n02:mlx5_3/1"}, []string{"su4-l2:swp1s1", "su4-l3:swp1s1"}
	for _, v := range slices.Concat(a.Findings, a.Causes) {
		var places []string
		for _, at := range v.Where {
			places = append(places, at.String())
		}
		places = slices.DeleteFunc(places, func(at string) bool { return slices.Contains(leaves, at) })
		if v.Rule != "cable-miswired" && v.Rule != "rail-crossed" || !slices.Equal(places, nics) {
			t.Errorf("want only %v, got %v", nics, v)
		}
	}
	if len(a.Causes) != 1 {
		t.Errorf("want one cause, got %v", a.Causes)
	}
}

func TestAHealthyFabricIsSilent(t *testing.T) {
	mixed, spectrumX, moved := reference(), hosts(), hosts()
	mixed.Systems = []string{"cumulus", "eos", "sonic", "nxos", "junos", "onyx", "cumulus"}
	spectrumX.HostsOnly, spectrumX.Profile = false, design.SpectrumX
	moved.HostsOnly, moved.RoCE = false, nos.Class{DSCP: 40, Priority: 5}
	for name, spec := range map[string]fakefleet.Spec{"Cumulus": reference(), "mixed": mixed, "Spectrum-X": spectrumX, "DSCP 40": moved} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if a := diagnose(t, spec); len(a.Findings)+len(a.Causes) > 0 {
				t.Errorf("causes %v\nfindings %v", a.Causes, a.Findings)
			}
		})
	}
}

// bench/scale checks the same at 2,048 hosts.
func TestAFaultOnEveryNICFitsOneScreen(t *testing.T) {
	t.Parallel()
	out, code := run(t, append([]string{"diagnose"}, save(t, reference(fakefleet.Fault{Kind: fakefleet.DSCPAsToS}))...)...)
	if code != 1 || !bytes.Contains(out, []byte("su[1-8]-n[01-32]")) || testenv.ScreenRows(out) > testenv.Screen {
		t.Errorf("exit code %d, %d rows:\n%s", code, testenv.ScreenRows(out), out)
	}
}

func TestTheDemoFitsOneScreen(t *testing.T) {
	if out, code := run(t, "demo"); code != 0 || testenv.ScreenRows(out) > testenv.Screen {
		t.Errorf("exit code %d, %d rows:\n%s", code, testenv.ScreenRows(out), out)
	}
}
