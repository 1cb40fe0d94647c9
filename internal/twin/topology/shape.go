package topology

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"rocectl/internal/model/roce"
	"rocectl/internal/twin/engine"
)

// Kind is a family of topologies.
type Kind string

// The kinds, with the counts that each needs and the names that it gives.
const (
	Star      Kind = "star"       // hosts: h1… on sw1
	LeafSpine Kind = "leaf-spine" // leaves, hosts per leaf, spines: h1…, leaf1…, spine1…
	Rail      Kind = "rail"       // units, hosts per unit, rails, spines: su1-n01…, su1-l0…, spine01…
	ThreeTier Kind = "three-tier" // pods, leaves and spines per pod, hosts per leaf, cores: h1…, leaf1…, spine1…, core1…
	Line      Kind = "line"       // switches, hosts per switch: h1…, sw1…
	Ring      Kind = "ring"       // a Line whose ends are joined
)

// Shape is a topology by its numbers.
type Shape struct {
	Kind     Kind `json:"kind"`
	Hosts    int  `json:"hosts"` // on each switch, leaf or unit
	Switches int  `json:"switches"`
	Leaves   int  `json:"leaves"`
	Spines   int  `json:"spines"`
	Units    int  `json:"units"`
	Rails    int  `json:"rails"`
	Pods     int  `json:"pods"`
	Cores    int  `json:"cores"` // above each spine

	Speed       roce.Speed   `json:"speed"`        // of host links; 0 means 400G
	UplinkSpeed roce.Speed   `json:"uplink_speed"` // between switches; 0 means Speed
	Uplinks     int          `json:"uplinks"`      // cables between each two switches that are joined; 0 means 1
	Delay       *engine.Time `json:"delay"`        // of every link; nil means 1us
}

// families gives each kind's counts and its builder.
var families = map[Kind]struct {
	counts []string
	build  func(*cabler)
}{
	Star:      {[]string{"hosts"}, func(c *cabler) { c.hosts("sw1") }},
	LeafSpine: {[]string{"leaves", "hosts", "spines"}, func(c *cabler) { c.pod(0) }},
	Rail:      {[]string{"units", "hosts", "rails", "spines"}, (*cabler).rail},
	ThreeTier: {[]string{"pods", "leaves", "hosts", "spines", "cores"}, (*cabler).threeTier},
	Line:      {[]string{"switches", "hosts"}, (*cabler).line},
	Ring:      {[]string{"switches", "hosts"}, (*cabler).line},
}

// Build makes the network, with the same settings on every port.
func (s Shape) Build(settings Settings) (*engine.Network, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	s.Speed = cmp.Or(s.Speed, 400*roce.Gbps)
	s.UplinkSpeed, s.Uplinks = cmp.Or(s.UplinkSpeed, s.Speed), cmp.Or(s.Uplinks, 1)
	s.Delay = cmp.Or(s.Delay, new(engine.Microsecond))
	c := &cabler{Shape: s, builder: NewBuilder(settings)}
	families[s.Kind].build(c)
	return c.builder.Network(), nil
}

func (s Shape) validate() error {
	family, known := families[s.Kind]
	if !known {
		return fmt.Errorf("unknown kind of topology %q: use star, leaf-spine, rail, three-tier, line or ring", s.Kind)
	}
	counts := map[string]int{
		"hosts": s.Hosts, "switches": s.Switches, "leaves": s.Leaves, "spines": s.Spines,
		"units": s.Units, "rails": s.Rails, "pods": s.Pods, "cores": s.Cores,
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		needed, n := slices.Contains(family.counts, name), counts[name]
		unjoinedRails := s.Kind == Rail && name == "spines" && n == 0
		if needed && n < 1 && !unjoinedRails || !needed && n != 0 {
			return fmt.Errorf("%s is %d: a %s topology takes %s, each 1 or more", name, n, s.Kind, strings.Join(family.counts, ", "))
		}
	}
	if s.Uplinks < 0 {
		return errors.New("uplinks must be 1 or more")
	}
	if ports := s.ports(); ports > engine.MaxPorts {
		return fmt.Errorf("the topology has %.0f ports, and the limit is %d", ports, engine.MaxPorts)
	}
	return nil
}

// ports counts in floating point, which cannot overflow.
func (s Shape) ports() float64 {
	one := func(n int) float64 { return float64(max(n, 1)) }
	edge := one(s.Switches) * one(s.Leaves) * one(s.Pods) * one(s.Units) * one(s.Rails)
	trunks := edge*float64(s.Spines) + float64(s.Switches) + float64(s.Pods)*float64(s.Spines)*float64(s.Cores)
	return 2 * (edge*float64(s.Hosts) + trunks*one(s.Uplinks))
}

type cabler struct {
	Shape
	builder   *Builder
	hostCount int
}

func numbered(prefix string, i int) string { return prefix + strconv.Itoa(i+1) }

func (c *cabler) hosts(sw string) {
	for range c.Hosts {
		c.builder.Attach(numbered("h", c.hostCount), sw, c.Speed, *c.Delay)
		c.hostCount++
	}
}

func (c *cabler) join(a, b string) {
	for range c.Uplinks {
		c.builder.Trunk(a, b, c.UplinkSpeed, *c.Delay)
	}
}

func (c *cabler) pod(pod int) {
	for l := range c.Leaves {
		leaf := numbered("leaf", pod*c.Leaves+l)
		c.hosts(leaf)
		for s := range c.Spines {
			c.join(leaf, numbered("spine", pod*c.Spines+s))
		}
	}
}

func (c *cabler) threeTier() {
	for pod := range c.Pods {
		c.pod(pod)
		for s := range c.Spines {
			for core := range c.Cores {
				c.join(numbered("spine", pod*c.Spines+s), numbered("core", s*c.Cores+core))
			}
		}
	}
}

func (c *cabler) rail() {
	for unit := 1; unit <= c.Units; unit++ {
		for rail := range c.Rails {
			leaf := fmt.Sprintf("su%d-l%d", unit, rail)
			for host := 1; host <= c.Hosts; host++ {
				c.builder.Attach(fmt.Sprintf("su%d-n%02d", unit, host), leaf, c.Speed, *c.Delay)
			}
			for spine := 1; spine <= c.Spines; spine++ {
				c.join(leaf, fmt.Sprintf("spine%02d", spine))
			}
		}
	}
}

func (c *cabler) line() {
	for i := range c.Switches {
		c.hosts(numbered("sw", i))
	}
	for i := 1; i < c.Switches; i++ {
		c.join(numbered("sw", i-1), numbered("sw", i))
	}
	if c.Kind == Ring && c.Switches > 2 {
		c.join(numbered("sw", c.Switches-1), "sw1")
	}
}
