package preflight

import (
	"slices"

	"rocectl/internal/intent/baseline"
	"rocectl/internal/judge/rules"
	"rocectl/internal/model/fabric"
)

// A host is judged alone, so with no rails in the design nothing but the port itself tells a dead rail from a spare port.

const linkDown rules.ID = "link-down"

func lacksRails(b *baseline.Baseline, port *fabric.Port) bool {
	return len(b.Expect(port.Device).Rails) == 0
}

func hasAddress(b *baseline.Baseline, port *fabric.Port) bool {
	return baseline.Addressed.Read(b, port).Value
}

// isDeadLink reports whether a finding is of a port that may be a rail, was given an address, and is down.
func isDeadLink(b *baseline.Baseline, f *rules.Finding) bool {
	return f.Rule == linkDown && slices.ContainsFunc(f.Hits, func(h *rules.Hit) bool {
		return h.Port != nil && lacksRails(b, h.Port) && hasAddress(b, h.Port)
	})
}

// doubtfulLinks names the ports that are down, and could as well be spare ones as rails that lost their address with their link.
func doubtfulLinks(result *rules.Result) (names []string) {
	b, waived := result.Baseline, map[*fabric.Port]bool{}
	for _, f := range result.Findings {
		for _, h := range f.Hits {
			if f.Rule == linkDown && f.Waived {
				waived[h.Port] = true
			}
		}
	}
	for _, device := range b.Snapshot.Devices {
		for _, port := range device.Ports() {
			standing := b.Standing(port)
			mayBeRail := standing.Role == baseline.Unknown || standing.Ground == baseline.Guessed
			if port.IsRDMA() && port.IsDown() && mayBeRail && lacksRails(b, port) && !waived[port] {
				names = append(names, fabric.ShortPortName(port.Name))
			}
		}
	}
	return names
}
