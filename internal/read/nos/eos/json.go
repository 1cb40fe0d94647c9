package eos

import (
	"strconv"
	"strings"

	"rocectl/internal/model/fabric"
	"rocectl/internal/read/block"
	"rocectl/internal/read/nos"
	"rocectl/internal/read/nos/stanza"
)

type state struct{ *stanza.State }

// readJSON reads the output of "show ... | json", bare or inside an eAPI reply.
func readJSON(b *block.Block) bool {
	s := state{stanza.NewState(b, stanza.EOS)}
	return s.ReadJSON(func(root *block.Node) {
		s.readDocument(root)
		for _, result := range root.Get("result").All() {
			s.readDocument(result)
		}
	}, `"rxFrames"`, `"intfQueueCounters"`, `"trafficClasses"`, `"stuckCount"`, `"lldpNeighbors"`, `"fcsErrors"`, `"linkStatusChanges"`)
}

func (s state) readDocument(root *block.Node) {
	s.eachPort(root.Get("interfaceCounters"), func(port *fabric.Interface, n *block.Node) {
		s.Count(port, n.Line(), "pfc.rxFrames", n.Get("rxFrames").Text())
		s.Count(port, n.Line(), "pfc.txFrames", n.Get("txFrames").Text())
	})
	s.eachPort(root.Get("intfQueueCounters"), func(port *fabric.Interface, n *block.Node) {
		for _, q := range n.Get("queueCounters").All() { // "-" is a queue whose marks are not counted
			s.Count(port, n.Line(), "txQueue"+q.Key+".markedPackets", q.Text())
		}
	})
	s.eachPort(root.Get("egressQueueCounters", "interfaces"), func(port *fabric.Interface, n *block.Node) {
		s.countClasses(port, n, "ucast", n.Get("ucastQueues"))
		s.countClasses(port, n, "mcast", n.Get("mcastQueues"))
		s.countClasses(port, n, "ucast", n)
	})
	s.eachPort(root.Get("ingressVoqCounters", "interfaces"), func(port *fabric.Interface, n *block.Node) {
		s.countClasses(port, n, "voq", n)
	})
	s.eachPort(root.Get("interfaces"), func(port *fabric.Interface, n *block.Node) {
		s.linkJSON(port, n)
		s.countClasses(port, n, "voq", n, "ingressVoqCounters", "countersSum")
		s.countClasses(port, n, "ucast", n, "egressQueueCounters", "countersSum")
		for _, q := range n.Get("txQueues").All() {
			s.Count(port, n.Line(), "txQueue"+q.Key+".stuckCount", q.Get("stuckCount").Text())
			s.Count(port, n.Line(), "txQueue"+q.Key+".recoveryCount", q.Get("recoveryCount").Text())
		}
	})
	s.eachPort(root.Get("interfaceErrorCounters"), s.errorsJSON)
	s.readNeighbors(root.Get("lldpNeighbors"))
}

func (s state) eachPort(ports *block.Node, read func(*fabric.Interface, *block.Node)) {
	for _, n := range ports.All() {
		if port := s.Port(n.Key, n.Line()); port != nil {
			read(port, n)
		}
	}
}

// countClasses reads the counters of each traffic class of holder, which lie at the given path within the class.
func (s state) countClasses(port *fabric.Interface, at *block.Node, kind string, holder *block.Node, path ...string) {
	for _, tc := range holder.Get("trafficClasses").All() {
		if _, single := stanza.Index(strings.TrimPrefix(tc.Key, "TC")); !single {
			continue
		}
		counters := tc.Get(path...)
		for _, name := range []string{"enqueuedPackets", "enqueuedBytes", "droppedPackets"} {
			values := []string{counters.Get(name).Text()}
			for _, precedence := range counters.Get("dropPrecedences").All() {
				values = append(values, precedence.Get(name).Text())
			}
			s.Count(port, at.Line(), kind+"."+tc.Key+"."+name, sum(values))
		}
	}
}

// readNeighbors reads the brief listing, which is an array, or the detailed one, which is keyed by port.
func (s state) readNeighbors(all *block.Node) {
	for _, n := range all.All() {
		if all.Array {
			s.Announce(s.Port(n.Get("port").Text(), n.Line()), n.Get("neighborDevice").Line(), nos.Announcement{
				Chassis: n.Get("neighborDevice").Text(), Port: n.Get("neighborPort").Text(),
			})
			continue
		}
		port, heard := s.Port(n.Key, n.Line()), n.Get("lldpNeighborInfo")
		if port != nil && heard != nil && len(heard.All()) == 0 {
			port.Neighbor.Mark(fabric.Unset, s.Block.Origin(n.Line()))
		}
		for _, info := range heard.All() {
			s.Announce(port, n.Line(), announcement(info))
		}
	}
}

func announcement(info *block.Node) nos.Announcement {
	far := info.Get("neighborInterfaceInfo")
	a := nos.Announcement{
		System: info.Get("systemName").Text(), Chassis: info.Get("chassisId").Text(),
		Port: far.Get("interfaceId").Text(), Description: far.Get("interfaceDescription").Text(),
		MaxFrame: far.Get("maxFrameSize").Text(), Station: info.Get("systemCapabilities", "stationOnly").Text() == "true",
	}
	for _, address := range info.Get("managementAddresses").All() {
		a.Addresses = append(a.Addresses, address.Get("address").Text())
	}
	return a
}

// sum adds up those of the values that are numbers. It returns "" if none is.
func sum(values []string) string {
	total, text := uint64(0), ""
	for _, value := range values {
		if n, err := strconv.ParseUint(value, 10, 64); err == nil {
			total += n
			text = strconv.FormatUint(total, 10)
		}
	}
	return text
}
