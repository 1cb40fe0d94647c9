package baseline

import (
	"fmt"
	"strings"
	"testing"

	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
)

// hostWith makes a host from ports that are each "DEVICE,NETDEV,ADDRESS". The last two may be empty.
func hostWith(name string, ports ...string) *fabric.Device {
	d, at := &fabric.Device{Name: name, Kind: fabric.Host}, new(fabric.Origin)
	for _, port := range ports {
		names := strings.Split(port, ",")
		rdma := d.RDMA.At(names[0] + "/1")
		rdma.LinkLayer.Set(fabric.Ethernet, at)
		if names[1] != "" {
			rdma.Netdev.Set(names[1], at)
		}
		if address, known := fabric.ParsePCIAddress(names[2]); known {
			d.HCAs.At(names[0]).PCI.Set(address, at)
		}
	}
	return d
}

func TestDraftNamesRailsThatLast(t *testing.T) {
	var cloud []*fabric.Device
	for n := range 4 {
		cloud = append(cloud, hostWith(fmt.Sprint("vm", n), fmt.Sprintf("mlx5_0,eth1,010%d:00:00.0", n)))
	}
	whole := []string{"mlx5_0,eth0,18:00.0", "mlx5_1,eth1,29:00.0", "mlx5_2,eth2,3a:00.0"}
	for want, hosts := range map[string][]*fabric.Device{
		"n[1-3]\n    rails: \"0000:18:00.0,0000:29:00.0,0000:3a:00.0\"\n    devices: mlx5_[0-2]\n": {
			hostWith("n1", whole...), hostWith("n2", whole...), hostWith("n3", whole[0], "mlx5_1,eth1,3a:00.0"),
		},
		"rails: ens1np0,ens2np0\n    devices: mlx5_[0-1]\n": {hostWith("n1", "mlx5_0,ens1np0,", "mlx5_1,ens2np0,")},
		"rails: rocep24s0\n#":                               {hostWith("n1", "rocep24s0,eth0,18:00.0")},
		"rails: mlx5_0   # these can be":                    {hostWith("n1", "mlx5_0,eth0,")},
		"vm[0-3]\n    rails: mlx5_0   # these":              cloud,
	} {
		if got := New(fabric.Resolve(&fabric.Evidence{Devices: hosts}), nil).Draft(""); !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestDevicesStandForRailsOnlyWhereAddressesAreUnknown(t *testing.T) {
	const text = `{version: 1, hosts: [{names: "n[1-2]", rails: "18:00.0,29:00.0", devices: "mlx5_[0-1]"}]}`
	d, err := design.Parse("fabric.yaml", strings.NewReader(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	b := New(fabric.Resolve(&fabric.Evidence{Devices: []*fabric.Device{
		hostWith("n1", "mlx5_0,,", "mlx5_1,,"), hostWith("n2", "mlx5_0,eth0,18:00.0", "mlx5_1,eth1,3a:00.0"),
	}}), d)
	for host, want := range map[string]int{"n1": 1, "n2": -1} {
		if got := b.Rail(b.Snapshot.Device(host).Port("mlx5_1")); got != want {
			t.Errorf("mlx5_1 of %s is rail %d, want %d", host, got, want)
		}
	}
}
