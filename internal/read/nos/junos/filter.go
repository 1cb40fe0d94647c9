package junos

import (
	"slices"
	"strings"
)

func (c *config) readFilters() {
	c.reclassing = map[string]bool{}
	for _, s := range c.top["firewall"].option("filter") {
		if then := (stanza{s}).option("then"); then.option("forwarding-class") != nil || then.option("dscp") != nil {
			c.reclassing[s.word(0)] = true
		}
	}
}

// reclassingFilter finds an input filter that overrules the classifiers. That of any VLAN counts for each switched port.
func (c *config) reclassingFilter(p port) (statement, bool) {
	if len(c.reclassing) == 0 {
		return statement{}, false
	}
	z := c.ports[p.carrier]
	if !p.Routed.Value {
		z = slices.Concat(z, c.ports["irb"], c.top["vlans"])
	}
	for _, s := range z.option("filter") {
		if strings.HasPrefix(s.word(0), "input") && slices.ContainsFunc(s.words[1:], func(name string) bool { return c.reclassing[name] }) {
			return s, true
		}
	}
	return statement{}, false
}
