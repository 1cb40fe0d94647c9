package apply

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"rocectl/internal/collect/probe"
	"rocectl/internal/judge/fix"
	"rocectl/internal/model/fabric"
)

// linkWait is how long a link that was up may take to return after a change. 400G optics may need over a minute.
const linkWait = 2 * time.Minute

// host is this host as it was before any change, and the means to change it.
type host struct {
	*fabric.Device
	snapshot *fabric.Snapshot // of this host alone
	root     string
	kernel   kernel
	linkWait time.Duration
	progress func(share float64)
}

func inspect(ctx context.Context, root string) (*host, error) {
	p := probe.Probe{Root: root, Parts: probe.Settings | probe.Users}
	e, err := p.Read(ctx)
	if err != nil {
		return nil, err
	}
	for _, problem := range e.Problems {
		if problem.Kind == fabric.Missing { // writing to a device that hangs would hang too
			return nil, errors.New(problem.Message)
		}
	}
	s := fabric.Resolve(e)
	return &host{Device: s.Devices[0], snapshot: s, root: root, kernel: system{root, p.OwnKernel()}, linkWait: linkWait}, nil
}

func (h *host) boot() string { return h.Boot.Value }

func (h *host) netdevFolder(name string) string { return h.root + netClass + name + "/" }

// shrinking returns the VLANs, outermost first, whose MTU the kernel would lower with their parent's and never raise again.
func (h *host) shrinking(c fabric.Change) (vlans []fabric.Change) {
	wanted, _ := strconv.Atoi(c.Value)
	for _, upper := range slices.Backward(probe.Probe{Root: h.root}.Stack(c.Netdev, probe.Upper)[1:]) {
		text, _ := readFile(h.netdevFolder(upper) + "mtu")
		kind, _ := readFile(h.netdevFolder(upper) + "uevent")
		if mtu, _ := strconv.Atoi(text); mtu > wanted && strings.Contains(kind, "DEVTYPE=vlan") {
			c.Netdev = upper
			vlans = append(vlans, c)
		}
	}
	return vlans
}

// awaitLinks waits for the ports that were up before steps flapped them.
func (h *host) awaitLinks(ctx context.Context, steps []Step) error {
	ctx, cancel := context.WithTimeoutCause(ctx, h.linkWait, fmt.Errorf("it has not come back in %s", h.linkWait))
	defer cancel()
	for _, s := range steps {
		p := h.Port(s.Place.Port)
		if p == nil || !p.RDMA.Up.Value || fix.Disrupts(s.Setting) != fix.LinkFlap {
			continue
		}
		hca, number := fabric.SplitPortName(p.Name)
		file := filepath.Join(h.root+rdmaClass, hca, "ports", strconv.Itoa(number), "state")
		for state, _ := readFile(file); !strings.HasSuffix(state, "ACTIVE"); state, _ = readFile(file) {
			select {
			case <-ctx.Done():
				return fmt.Errorf("the link of %s is down: %w", p.Name, context.Cause(ctx))
			case <-time.After(200 * time.Millisecond):
			}
		}
	}
	return nil
}
