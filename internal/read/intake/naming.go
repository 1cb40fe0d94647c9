package intake

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"rocectl/internal/model/fabric"
	"rocectl/internal/read/block"
)

// home is the name that a file's place gives to a device that nothing in the file names.
type home struct {
	name string
	kind homeKind
}

type homeKind int

const (
	homeFile     homeKind = iota
	homeFolder            // a folder below the evidence folder
	homeEvidence          // the evidence folder itself, for a file named only after a tool
)

var (
	// groupFolders sort devices rather than name one.
	groupFolders = set("hosts nodes pods switches leaves spines logs log configs config before after evidence")
	// systemFolders are inside one host's tree, as sosreport saves it.
	systemFolders = set("sos_commands sys proc etc var")
)

func (f *file) home(evidenceFolder string) home {
	folders := strings.Split(path.Dir(f.path), "/")
	own := home{cmp.Or(f.archive, evidenceFolder), homeEvidence}
	for _, folder := range folders {
		if systemFolders[folder] {
			return own
		}
		if folder != "." && !groupFolders[strings.ToLower(folder)] {
			return home{folder, homeFolder}
		}
	}
	if name := hostInFileName(block.Stem(f.path)); name != "" {
		return home{name, homeFile}
	}
	return own
}

// nameDevices names the observations that no framing or prompt did: by content, folder or file, in that order.
func nameDevices(files []*file, evidenceFolder string) {
	type family struct {
		home
		isSwitch bool
	}
	hostnames := fabric.Index[family, string]{}
	for _, f := range files {
		at := f.home(evidenceFolder)
		for _, o := range f.observations {
			if name := o.ownName(); name != "" && (o.hasFacts() || o.device.Hostname.Has()) {
				hostnames.Claim(family{at, o.device.Kind == fabric.Switch}, name)
			}
		}
	}
	for _, f := range files {
		if f.whole {
			continue
		}
		at := f.home(evidenceFolder)
		usual := func(isSwitch bool) string { return printable(cmp.Or(hostnames[family{at, isSwitch}], at.name)) }
		only, claimed := hostnames[family{at, false}]
		oneHostsFolder := at.kind == homeFolder && (!claimed || only != "")
		for _, o := range f.observations {
			name := cmp.Or(o.name, o.device.Hostname.Value)
			if name == "" && (o.understood || o.problems != nil) {
				name = cmp.Or(f.nameWithin(o), usual(o.device.Kind == fabric.Switch))
			}
			if o.identity == (identity{}) && !oneHostsFolder && f.isJobWide(o) {
				name = ""
			}
			o.takeName(name)
		}
		for _, d := range f.evidence.Devices {
			if d.Name == "" && oneHostsFolder {
				d.Name = usual(false)
			}
		}
	}
}

// ownName returns what the device calls itself, in a prompt or in its output.
func (o *observation) ownName() string {
	switch {
	case o.prompted:
		return o.name
	case o.identity == identity{}:
		return o.device.Hostname.Value
	}
	return ""
}

// nameWithin names a numbered task, or text outside the prompts of a file that has only one host's.
func (f *file) nameWithin(o *observation) string {
	tasks := 0
	only := fabric.Index[bool, string]{}
	for _, other := range f.observations {
		if other.rank != "" && other.hasFacts() {
			tasks++
		}
		if tasks > 1 && o.rank != "" {
			if strings.Contains(o.rank, ".") {
				return o.rank
			}
			return "rank-" + o.rank
		}
		if other.name != "" && other.understood {
			only.Claim(other.prompted, other.name)
		}
	}
	if _, framed := only[false]; framed {
		return ""
	}
	return only[true]
}

// isJobWide reports whether o is only the environment or version that a job printed above its hosts' log or benchmark.
func (f *file) isJobWide(o *observation) bool {
	d := o.device
	onlyProcesses := len(d.Processes) > 0 && len(d.Interfaces)+len(d.RDMA)+len(d.HCAs) == 0 && !d.Hostname.Has()
	logsHosts := slices.ContainsFunc(f.evidence.Devices, func(logged *fabric.Device) bool { return logged.Name != "" })
	listsHosts := slices.ContainsFunc(o.benchmarks, func(b *fabric.Benchmark) bool { return len(b.Hosts) > 1 })
	return onlyProcesses && (logsHosts || listsHosts)
}

func (o *observation) takeName(name string) {
	o.device.Name = name
	for _, b := range o.benchmarks {
		if b.Device == "" && b.Hosts != nil && b.Hosts[0] != "localhost" {
			b.Device = b.Hosts[0] // rank 0 prints the table
		}
		b.Device = cmp.Or(b.Device, name)
	}
	for _, p := range o.problems {
		p.Device = cmp.Or(p.Device, name)
	}
}
