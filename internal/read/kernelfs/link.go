package kernelfs

import (
	"path"
	"strings"

	"rocectl/internal/model/fabric"
)

type link struct {
	target string
	at     *fabric.Origin
}

// Link takes a symbolic link's target, as written or resolved, and reports whether that gave a fact.
// A target that runs through /sys/devices also gives the bridge above each PCI function on the way.
func (r *Reader) Link(name, target string, at *fabric.Origin) bool {
	f, last := locate(name), strings.Clone(path.Base(target))
	if f.class == classOther || target == "" {
		return false
	}
	address, isPCI := fabric.ParsePCIAddress(last)
	switch {
	case f.class == classPCI && f.rest == "":
		return r.chain(target, at) != ""
	case f.class == classPCI && f.rest == "physfn" && isPCI:
		r.device.PCI.At(f.name).PF.Set(address, at)
	case f.class == classPCI && f.rest == "driver":
		r.device.PCI.At(f.name).Driver.Set(last, at)
	case f.class != classRDMA && f.class != classNet:
		return false
	case f.rest == "" || f.rest == "device":
		return r.deviceLink(f, target, at)
	case f.rest == "device/physfn" && isPCI:
		r.onFunction(f, func(key string) { r.device.PCI.At(key).PF.Set(address, at) })
	case f.class != classNet:
		return false
	case f.rest == "device/driver":
		r.netdev(f.name).Driver.Set(last, at)
	case f.rest == "master":
		r.late = append(r.late, func() { r.enslave(f.name, last, at) })
	case strings.HasPrefix(f.rest, "lower_"):
		r.lowers[f.name] = append(r.lowers[f.name], link{last, at})
	default:
		return false
	}
	return true
}

func (r *Reader) deviceLink(f file, target string, at *fabric.Origin) bool {
	address := r.chain(target, at)
	if address == "" {
		return false
	}
	r.address(f).Set(address, at)
	if f.class == classNet {
		r.netdev(f.name).Type.Set(fabric.Physical, at)
	}
	return true
}

// chain records the parent of each PCI function in a path, and returns the last of them.
func (r *Reader) chain(target string, at *fabric.Origin) (last fabric.PCIAddress) {
	below, underRoot := false, false
	for part := range strings.SplitSeq(target, "/") {
		address, isPCI := fabric.ParsePCIAddress(part)
		if !isPCI {
			below, underRoot = false, strings.HasPrefix(part, "pci") && strings.Contains(part, ":")
			continue
		}
		if below {
			r.device.PCI.At(string(address)).Parent.Set(last, at)
			bridge := r.device.PCI.At(string(last))
			bridge.Class.Set(fabric.PCIBridge, at)
			if underRoot || bridge.Parent.Has() {
				bridge.RootPort.Set(underRoot, at)
			}
			underRoot = false
		}
		last, below = address, true
	}
	return last
}

// enslave records a master that is a bond. Bridges, VRFs and Open vSwitch use the same link.
func (r *Reader) enslave(member, master string, at *fabric.Origin) {
	upper := r.device.Interfaces.Find(master)
	if upper.Type.Value == fabric.Bond || r.netdev(member).Standby.Has() || upper.Type.IsZero() && strings.Contains(master, "bond") {
		r.netdev(member).Master.Set(master, at)
	} else if upper.Type.IsZero() {
		r.netdev(master).Type.Set(fabric.Virtual, at)
	}
}

// closeLowers tells a VLAN's or macvlan's one parent from the members of a bond or bridge.
func (r *Reader) closeLowers() {
	for name, lowers := range r.lowers {
		upper, only := r.netdev(name), lowers[0]
		switch kind := upper.Type.Value; {
		case kind == fabric.Bond:
			for _, member := range lowers {
				r.netdev(member.target).Master.Set(name, member.at)
			}
		case len(lowers) == 1 && kind != fabric.Virtual && r.device.Interfaces.Find(only.target).Master.Value != name:
			upper.Lower.Set(only.target, only.at)
		}
	}
	clear(r.lowers)
}
