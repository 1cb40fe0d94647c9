package kernelfs

import (
	"path"
	"strings"

	"rocectl/internal/model/fabric"
)

type class int

const (
	classOther class = iota
	classRDMA
	classNet
	classPCI
	classCM
	classDebug
)

// file is a path split at the device that it belongs to.
type file struct {
	class class
	name  string // of the RDMA device, netdev or PCI function
	rest  string // below the device's folder
}

var roots = []struct {
	prefix string
	class  class
}{
	{"/sys/class/infiniband/", classRDMA},
	{"/sys/class/net/", classNet},
	{"/sys/bus/pci/devices/", classPCI},
	{"/sys/kernel/config/rdma_cm/", classCM},
	{"/sys/kernel/debug/mlx5/", classDebug},
}

func locate(name string) file {
	if strings.Contains(name, "//") {
		name = path.Clean(name)
	}
	for _, root := range roots {
		if below, ok := strings.CutPrefix(name, root.prefix); ok {
			return split(root.class, below)
		}
	}
	if !strings.HasPrefix(name, "/sys/devices/") {
		return file{}
	}
	if _, below, ok := strings.Cut(name, "/infiniband/"); ok {
		return split(classRDMA, below)
	}
	if _, below, ok := strings.Cut(name, "/net/"); ok {
		return split(classNet, below)
	}
	folder, attribute := path.Split(name)
	return split(classPCI, path.Base(folder)+"/"+attribute)
}

func split(c class, below string) file {
	name, rest, _ := strings.Cut(strings.TrimSuffix(below, "/"), "/")
	if c == classPCI || c == classDebug {
		address, _ := fabric.ParsePCIAddress(name)
		name = string(address)
	}
	if name == "" || strings.ContainsAny(name, "*?[{$<\"' ") { // the shell had yet to expand it
		return file{}
	}
	return file{c, strings.Clone(name), rest}
}
