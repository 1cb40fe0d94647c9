package cumulus

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rocectl/internal/fabric"
	"rocectl/internal/roce"
	"rocectl/internal/source"
)

// stateKeys are keys at the top of the outputs that readState knows.
var stateKeys = []string{
	"congestion-control", "prio-map", "rx-stats", "tx-stats", "in-unicast-pkts", "qos", "pfc-stats", "egress-queue-stats",
	"ingress-buffer-stats", "status", "asic-model", "product-name", "ifindex",
}

func looksLikeState(root *source.Node) bool {
	return slices.ContainsFunc(root.All(), func(n *source.Node) bool { return hasPortKey(n) || slices.Contains(stateKeys, n.Key) })
}

// readState reads what "nv show" or the REST API says of the switch, of one port, or of a list of ports.
func readState(b *source.Block, root *node) bool {
	if readPlatform(b, root) {
		return true
	}
	if slices.ContainsFunc(root.all(), func(n *node) bool { return frontPort.MatchString(n.word) }) {
		understood := false
		for _, port := range root.all() {
			if kind := interfaceType(port); kind != "" && readPort(b, port.word, port) {
				b.Device.Interfaces[port.word].Type.Set(kind, b.Origin(cmp.Or(port.get("type"), &node{line: source.Line{Number: port.line.Number}}).line))
				understood = true
			}
		}
		return understood
	}
	port := portOf(b)
	if port == "" && isProfile(root) && !isPortProfile(root) {
		readProfile(b, b.Device.Interfaces.At(fabric.AllPorts), root)
		return true
	}
	return readPort(b, cmp.Or(port, b.Unnamed()), root)
}

var portInCommand = regexp.MustCompile(`\binterface[ /](swp\d+(?:s\d+)?|bond\w+)(?:$|[ /?'"])`)

// portOf finds the port in an "nv show" command or a REST address.
func portOf(b *source.Block) string {
	if m := portInCommand.FindStringSubmatch(strings.Join(b.Command, " ")); m != nil {
		return m[1]
	}
	return ""
}

func readPlatform(b *source.Block, root *node) bool {
	d := b.Device
	asic, isSystem := root.get("asic-model"), root.get("product-name").text() == "Cumulus Linux"
	switch {
	case isSystem:
		if v := root.get("hostname"); v != nil {
			d.Hostname.Set(v.word, b.Origin(v.line))
		}
		if v := root.get("version", "product-release"); v != nil {
			d.Release.Set(v.word, b.Origin(v.line))
		}
	case asic != nil:
		if v := cmp.Or(root.get("system-type"), root.get("product-name")); v != nil {
			setModel(d, v.word, b.Origin(v.line))
		}
		if word := strings.ToLower(asic.word); strings.HasPrefix(word, "spectrum") {
			d.ASIC.Set(word, b.Origin(asic.line))
		}
	}
	return isSystem || asic != nil
}

// readPort reads any part of one port's tree, and adds the port only if there is something to say of it.
func readPort(b *source.Block, key string, port *node) bool {
	profile := cmp.Or(port.at("qos", "roce", "status"), port)
	watchdog := cmp.Or(port.at("qos", "pfc-watchdog"), port)
	isWatchdog := watchdog != port || slices.Contains(b.Command, "pfc-watchdog") && port.state() != nil ||
		slices.ContainsFunc(port.at("status").all(), func(n *node) bool { return n.at("deadlock-count") != nil })
	hasLink := port.get("type") != nil && (port.at("link") != nil || port.at("lldp") != nil)
	counters, first := portCounters(port)
	if !isProfile(profile) && !isWatchdog && !hasLink && first == nil {
		return false
	}
	i := b.Device.Interfaces.At(key)
	if isProfile(profile) {
		readProfile(b, i, profile)
	}
	if isWatchdog {
		readWatchdog(b, &i.QoS, watchdog)
	}
	if hasLink {
		readLink(b, i, port)
	}
	if first != nil {
		i.Samples = append(i.Samples, b.Sample(first.line, counters))
	}
	return true
}

func readLink(b *source.Block, i *fabric.Interface, port *node) {
	link := port.at("link")
	if mtu, ok := link.get("mtu").number(); ok {
		i.MTU.Set(roce.MTU(mtu), b.Origin(link.get("mtu").line))
	}
	if speed, err := roce.ParseSpeed(link.get("speed").text()); err == nil {
		i.Speed.Set(speed, b.Origin(link.get("speed").line))
	}
	for v, fact := range map[*node]*fabric.Fact[bool]{link.get("oper-status"): &i.Up, cmp.Or(link.get("admin-status"), link.get("state")): &i.Enabled} {
		if v.text() == "up" || v.text() == "down" {
			fact.Set(v.word == "up", b.Origin(v.line))
		}
	}
	if prefixes, v := addresses(port); v != nil {
		i.Addresses.Set(prefixes, b.Origin(v.line))
	}
	for _, far := range port.at("lldp", "neighbor").all() {
		system, id := far.get("chassis", "system-name"), far.get("port", "name")
		n := fabric.Neighbor{
			System: system.text(), ChassisMAC: macOf(far.get("chassis", "chassis-id").text()),
			Description: far.get("port", "description").text(), Station: far.at("chassis", "capability", "is-station") != nil,
		}
		if v := cmp.Or(system, id); v != nil {
			i.Neighbor.Set(withPortID(n, id.text()), b.Origin(v.line))
		}
	}
}

func readWatchdog(b *source.Block, q *fabric.QoS, watchdog *node) {
	if v := watchdog.state(); v.on() || v.off() {
		q.Watchdog.Set(v.on(), b.Origin(v.line))
	}
	for _, class := range watchdog.at("status").all() {
		v := class.get("status")
		status := strings.ToUpper(v.text())
		if queue, ok := class.number(); ok && queue < roce.Priorities && (status == "OK" || status == "DEADLOCK") {
			q.Stormed.Set(roce.Queue(queue), status == "DEADLOCK", b.Origin(v.line))
		}
	}
}

func isProfile(n *node) bool {
	return n.at("congestion-control", "enabled-tc") != nil || n.at("pfc", "pfc-priority") != nil ||
		n.at("trust", "trust-mode") != nil || n.at("prio-map") != nil || n.at("tc-map") != nil || n.at("pool-map") != nil
}

// isPortProfile tells one port's status from the switch's by its wording, for output that has lost its prompt.
func isPortProfile(n *node) bool {
	return strings.Contains(n.get("congestion-control", "congestion-mode").text(), ",") || n.get("pfc", "rx-enabled").text() == "yes"
}

var trustModes = map[string]fabric.Trust{
	"pcp,dscp": fabric.TrustBoth, "dscp,pcp": fabric.TrustBoth, "dscp": fabric.TrustDSCP, "pcp": fabric.TrustPCP, "port": fabric.TrustPort,
}

// readProfile reads "nv show qos roce", or a port's "qos roce status".
func readProfile(b *source.Block, i *fabric.Interface, profile *node) {
	q := &i.QoS
	if v := profile.get("trust", "trust-mode"); trustModes[v.text()] != "" {
		q.Trust.Set(trustModes[v.word], b.Origin(v.line))
	}
	pfc := profile.at("pfc")
	if lossless, ok := prioritySet(pfc.get("pfc-priority")); ok {
		q.PFC.Set(lossless, b.Origin(pfc.get("pfc-priority").line))
	}
	for _, direction := range []string{"rx-enabled", "tx-enabled"} {
		if v := pfc.get(direction); v.off() {
			q.PFC.Set(0, b.Origin(v.line))
		}
	}
	if metres, ok := pfc.get("cable-length").number(); ok {
		i.CableMetres.Set(metres, b.Origin(pfc.get("cable-length").line))
	}
	readMarking(b, q, profile.at("congestion-control"))
	readPriorities(b, q, profile.at("prio-map"))
	readClasses(b, q, profile.at("tc-map"))
	for _, pool := range profile.at("pool-map").all() {
		readPool(b, pool.get("name").text(), pool.get("size"))
	}
}

func prioritySet(v *node) (roce.PrioritySet, bool) {
	if v.text() == "-" || v.text() == "none" {
		return 0, true
	}
	var set roce.PrioritySet
	members, ok := numbers(v.text(), roce.Priorities)
	for _, p := range members {
		set |= roce.SetOf(roce.Priority(p))
	}
	return set, ok
}

func readMarking(b *source.Block, q *fabric.QoS, settings *node) {
	queues, ok := prioritySet(settings.get("enabled-tc"))
	if !ok {
		return
	}
	if mode := settings.get("congestion-mode"); queues == 0 || mode != nil && !strings.Contains(strings.ToLower(mode.word), "ecn") {
		setMarking(q, 0, fabric.ECN{}, b.Origin(cmp.Or(mode, settings.get("enabled-tc")).line))
		return
	}
	lowest, highest := settings.get("min-threshold"), settings.get("max-threshold")
	if settings.get("mode").text() == "relative" {
		lowest, highest = settings.get("min-threshold-percent"), settings.get("max-threshold-percent")
	}
	low, hasLow := size(lowest.text())
	high, hasHigh := size(highest.text())
	probability, _ := settings.get("probability").number()
	curve := fabric.ECN{Min: fabric.ByteThreshold(low), Max: fabric.ByteThreshold(high), Probability: probability}
	if settings.get("mode").text() == "relative" {
		curve.Min.Unit, curve.Max.Unit = fabric.InPercent, fabric.InPercent
	}
	if hasLow && hasHigh {
		setMarking(q, queues, curve, b.Origin(lowest.line))
	}
}

func readPriorities(b *source.Block, q *fabric.QoS, rows *node) {
	var dscp fabric.DSCPMap
	var pcp fabric.PCPMap
	var pcpListed roce.PrioritySet
	var shown *node
	for _, row := range rows.all() {
		p, ok := row.get("switch-prio").number()
		if !ok || p >= roce.Priorities {
			continue
		}
		points, _ := numbers(row.get("dscp").text(), roce.DSCPs)
		for _, d := range points {
			if dscp.Map(roce.DSCP(d), roce.Priority(p)); shown == nil || p == roceQueue {
				shown = row.get("dscp")
			}
		}
		tags, _ := prioritySet(row.get("pcp"))
		for tag := range tags.All() {
			pcp[tag] = roce.Priority(p)
		}
		pcpListed |= tags
	}
	if shown == nil {
		return
	}
	dscp.Complete = !slices.Contains(dscp.To[:], 0)
	for d, to := range q.DSCP.Value.To { // a port's status lists two code points, and a config above it the rest
		dscp.To[d] = cmp.Or(dscp.To[d], to)
	}
	q.DSCP.Set(dscp, b.Origin(shown.line))
	if pcpListed == math.MaxUint8 {
		q.PCP.Set(pcp, b.Origin(shown.line))
	}
}

func readClasses(b *source.Block, q *fabric.QoS, rows *node) {
	for _, row := range rows.all() {
		priorities, _ := prioritySet(row.get("switch-prio"))
		queue, ok := row.get("traffic-class").number()
		if !ok || queue >= roce.Priorities {
			continue
		}
		for p := range priorities.All() {
			q.Queues.Set(p, roce.Queue(queue), b.Origin(row.get("traffic-class").line))
		}
		v := row.get("scheduler-weight")
		text := strings.ToLower(v.text())
		if weight, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(text, "dwrr-"), "%")); err == nil || strings.HasPrefix(text, "strict") {
			q.Schedule.Set(roce.Queue(queue), fabric.Schedule{Strict: err != nil, Weight: weight}, b.Origin(v.line))
		}
	}
}

func readPool(b *source.Block, pool string, v *node) {
	share, err := fabric.ParseThreshold(v.text())
	if bytes, ok := size(v.text()); ok {
		share = fabric.ByteThreshold(bytes)
	} else if err != nil {
		return
	}
	b.Device.Buffer.Pools.Set(pool, share, b.Origin(v.line))
	if pool == "roce-reserved-ingress" {
		b.Device.Buffer.Lossless.Set(share, b.Origin(v.line))
	}
}

var sizeUnits = map[string]float64{"": 1, "B": 1, "Bytes": 1, "KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30, "TB": 1 << 40}

// size reads NVUE's sizes, which are in powers of 1024 and rounded to two places. It gives the roundest
// number that would print so: 146.48 KB is 150000, and 153.00 KB is 153 KiB.
func size(text string) (roce.Bytes, bool) {
	digits, suffix, _ := strings.Cut(text, " ")
	amount, err := strconv.ParseFloat(digits, 64)
	unit := sizeUnits[suffix]
	exact := amount * unit
	if err != nil || unit == 0 || !(exact >= 0 && exact < 1<<62) {
		return 0, false
	}
	for step := 1e15; step > 1 && amount != math.Trunc(amount); step /= 10 {
		if round := math.Round(exact/step) * step; math.Abs(round-exact) <= unit/200 {
			return roce.Bytes(round), true
		}
	}
	return roce.Bytes(math.Round(exact)), true
}
