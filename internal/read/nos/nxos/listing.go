package nxos

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"rocectl/internal/model/fabric"
	"rocectl/internal/read/nos/stanza"
)

// storeListing reads maps that come without the lines that attach them, as "show policy-map" and "show class-map" print them.
// The only policy of a kind that the operator wrote is taken to be the one in use. That is weaker than a config,
// so its facts count as defaults, and it is left out where the device's ports are already known from one.
func (c *config) storeListing() {
	for _, i := range c.Block.Device.Interfaces {
		if i.QoS.Trust.Has() {
			return
		}
	}
	c.Basis = fabric.Default
	for _, k := range []kind{classifying, queuing, network} {
		if own := c.ownPolicies(k); len(own) == 1 && (k != classifying || len(c.classes) > 0) {
			c.system[k] = own[0].Statement
			c.Block.Problem(fabric.Skipped, own[0].Line, "nothing here says where this policy is attached, so it is taken to apply to every port: "+
				"show running-config settles that")
		}
	}
	c.settlePolicies(nil, nil)
	c.storeShared()
	all := c.Block.Device.Interfaces.At(fabric.AllPorts)
	stanza.Put(&all.MTU, c.pauses.mtu)
	if len(c.policies) == 0 {
		c.storeClasses(&all.QoS)
	}
}

// ownPolicies returns the policies of a kind that are not built in. A network policy counts only if it pauses.
func (c *config) ownPolicies(k kind) []*stanza.Stanza {
	var own []*stanza.Stanza
	for key, policy := range c.policies {
		pauses := slices.ContainsFunc(policy.Body, func(s stanza.Statement) bool { return s.Is("pause") })
		if key.kind == k && !isBuiltin(key.name) && (k != network || pauses) {
			own = append(own, policy)
		}
	}
	return own
}

func isBuiltin(name string) bool {
	return slices.ContainsFunc([]string{"default-", "fcoe-default-", "c-dflt-", "class-", "copp-"}, func(prefix string) bool {
		return strings.HasPrefix(strings.ToLower(name), prefix)
	})
}

// storeClasses records the field that the operator's class maps look at: no policy can classify by another.
func (c *config) storeClasses(qos *fabric.QoS) {
	var rules []rule
	var first *fabric.Origin
	for _, class := range slices.SortedFunc(maps.Values(c.classes), func(a, b *stanza.Stanza) int { return a.Number - b.Number }) {
		if kindOf(class.Statement) != classifying || isBuiltin(class.Name()) {
			continue
		}
		m, doubt := c.readMatch(class)
		if doubt != nil {
			return
		}
		rules, first = append(rules, rule{match: m}), cmp.Or(first, m.at)
	}
	stanza.Put(&qos.Trust, stanza.Given(trust(rules), first))
}
