package sonic

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/read/block"
	"rocectl/internal/read/nos"
)

func (c *config) pools() {
	buffer := &c.b.Device.Buffer
	for _, pool := range c.tables["BUFFER_POOL"] {
		size, xoff := pool.field("size"), pool.field("xoff")
		lossless := pool.key == "ingress_lossless_pool"
		if n, ok := nos.Int(size.Text(), 0, maxBytes); ok { // the dynamic model leaves it to the switch
			buffer.Pools.Set(pool.key, fabric.ByteThreshold(roce.Bytes(n)), c.origin(pool, size))
			if lossless {
				buffer.Lossless = buffer.Pools[pool.key]
			}
		} else if size != nil {
			c.doubt(pool, size, notUnderstood)
		}
		if n, ok := nos.Int(xoff.Text(), 0, maxBytes); ok && lossless {
			buffer.SharedHeadroom.Set(roce.Bytes(n), c.origin(pool, xoff))
		}
	}
}

// headroom is the least that any lossless priority's group has. Where the switch computes it, it stays unknown.
func (c *config) headroom(q *fabric.QoS, port string, toGroup *mapping) {
	groups := cmp.Or(c.groups[port], new(indexed))
	if groups.bad != nil {
		q.Headroom.Mark(fabric.Unsettled, groups.bad)
		return
	}
	var least fabric.Fact[roce.Bytes]
	for p := range q.PFC.Value.All() {
		group, ok := toGroup.lookup(int(p))
		if !ok {
			group = int(p)
		}
		if group >= len(groups.at) {
			return
		}
		profile, bad := c.follow(groups.at[group], "profile", "BUFFER_PROFILE")
		xoff := profile.field("xoff")
		n, ok := nos.Int(xoff.Text(), 0, maxBytes)
		if xoff != nil && !ok {
			bad = c.doubt(profile, xoff, notUnderstood)
		}
		switch {
		case bad != nil:
			q.Headroom.Mark(fabric.Unsettled, bad)
			return
		case profile == nil || profile.field("headroom_type").Text() == "dynamic":
			return
		case !least.Has() || roce.Bytes(n) < least.Value:
			least = fabric.Known(roce.Bytes(n), c.origin(profile, xoff))
		}
	}
	q.Headroom = least.Or(q.Headroom)
}

// readHeadrooms reads a platform's pg_profile_lookup.ini.
func readHeadrooms(b *block.Block) (understood bool) {
	const heading = 40 // lines, which may hold a licence
	start := slices.IndexFunc(b.Lines[:min(len(b.Lines), heading)], func(l block.Line) bool {
		return strings.Contains(l.Text, "xoff") && strings.Contains(strings.Join(strings.Fields(l.Text), " "), "speed cable size xon xoff")
	})
	if start < 0 {
		return false
	}
	for _, l := range b.Lines[start+1:] {
		var speed, metres, size, xon, xoff, threshold int
		text := strings.TrimSpace(l.Text)
		if _, err := fmt.Sscanf(text, "%d %dm %d %d %d %d", &speed, &metres, &size, &xon, &xoff, &threshold); err == nil {
			b.Device.Buffer.Headrooms.Set(fabric.HeadroomKey(roce.Speed(speed), metres), roce.Bytes(xoff), b.OriginAs(fabric.Config, l))
		} else if text != "" && text[0] != '#' {
			b.Problem(fabric.Skipped, l, "this row of the headroom table is not understood")
		}
	}
	return true
}
