//go:build lab

package lab

import (
	"os"
	"testing"
)

func TestARailInAPodPassesPreflight(t *testing.T) {
	l := Use(t)
	node := l.Node1
	if err := os.WriteFile(l.Shared("held.yaml"), []byte(faultsDesign), 0o644); err != nil {
		t.Fatal(err)
	}
	const preflight = "rocectl preflight -d /lab/held.yaml --enforce"
	l.Install(t)
	node.Sh(t, "rdma system set netns exclusive; ip netns add pod; rdma dev set rxe0 netns pod")
	if devices := node.Sh(t, "ls /sys/class/infiniband"); devices != "" {
		t.Fatalf("the host still shows %q", devices)
	}
	wantText(t, node.Run(t, preflight).Want(t, 0).Stdout, "node1: pass")

	node.Sh(t, "ip netns exec pod rdma link delete rxe0; ip netns delete pod")
	wantText(t, node.Run(t, preflight).Want(t, 1).Stdout, "device-missing")
	Eventually(t, "the namespace to end", func() bool { return node.Run(t, "rdma system set netns shared").Exit == 0 })
}
