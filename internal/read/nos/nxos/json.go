package nxos

import (
	"strconv"
	"strings"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/read/block"
	"rocectl/internal/read/nos"
	"rocectl/internal/read/nos/stanza"
)

// readJSON reads the output of "show ... | json", bare or inside an NX-API reply.
func readJSON(b *block.Block) bool {
	s := state{stanza.NewState(b, stanza.NXOS)}
	return s.ReadJSON(s.walk, `"ROW_nbor`, `"ROW_pfc_interface"`, `"ROW_queuing_interface"`, `"eth_crc"`)
}

func (s state) walk(n *block.Node) {
	for _, child := range n.All() {
		var read func(*block.Node)
		switch child.Key {
		case "ROW_nbor", "ROW_nbor_detail":
			read = s.neighborRow
		case "ROW_pfc_interface":
			read = s.pfcRow
		case "ROW_queuing_interface":
			read = s.queuingRow
		case "ROW_interface":
			read = s.linkRow
		default:
			s.walk(child)
			continue
		}
		for _, row := range each(child) {
			read(row)
		}
	}
}

// each returns the rows of a table, which NX-OS writes as an object when there is only one.
func each(n *block.Node) []*block.Node {
	if n == nil || n.Array {
		return n.All()
	}
	return []*block.Node{n}
}

func rows(n *block.Node, table string) []*block.Node {
	return each(n.Get("TABLE_"+table, "ROW_"+table))
}

func (s state) neighborRow(row *block.Node) {
	local := row.Get("l_port_id")
	s.Announce(s.Port(local.Text(), local.Line()), local.Line(), nos.Announcement{
		System: row.Get("sys_name").Text(), Chassis: row.Get("chassis_id").Text(),
		Port: row.Get("port_id").Text(), Description: row.Get("port_desc").Text(),
		Addresses: []string{row.Get("mgmt_addr").Text(), row.Get("mgmt_addr_ipv6").Text()},
		Station:   row.Get("enabled_capability").Text() == "S",
	})
}

// rowPort returns the port of a row. The watchdog's rows have more words after the name.
func (s state) rowPort(row *block.Node) (*fabric.Interface, block.Line) {
	name := row.Get("if_name_str")
	first, _, _ := strings.Cut(strings.TrimSpace(name.Text()), " ")
	return s.Port(first, name.Line()), name.Line()
}

func (s state) pfcRow(row *block.Node) {
	port, l := s.rowPort(row)
	s.setPFC(port, row.Get("oper").Line(), row.Get("admin").Text(), row.Get("oper").Text(), row.Get("oper-vl-bmap").Text())
	s.Count(port, l, rxPauses, row.Get("rx-stats").Text())
	s.Count(port, l, txPauses, row.Get("tx-stats").Text())
	for p := range roce.Priorities {
		cos := strconv.Itoa(p)
		s.Count(port, l, rxPauses+".cos"+cos, row.Get("rx_ppp_cos_"+cos).Text())
		s.Count(port, l, txPauses+".cos"+cos, row.Get("tx_ppp_cos_"+cos).Text())
	}
}

// queuingRow reads a row of "show queuing" or of "show queuing pfc-queue", which share a table name.
func (s state) queuingRow(row *block.Node) {
	port, l := s.rowPort(row)
	if port == nil {
		return
	}
	for _, q := range rows(row, "qosgrp_egress_stats") {
		for _, e := range rows(q, "qosgrp_egress_stats_entry") {
			label := e.Get("eq-stat-type").Text() + " " + e.Get("eq-stat-units").Text()
			s.countQueue(port, l, q.Get("eq-qosgrp").Text(), label, e.Get("eq-uc-stat-value").Text())
		}
	}
	for _, e := range rows(row, "ingress_stats_entry") {
		s.countIngress(port, l, e.Get("ip-stat-type").Text()+" "+e.Get("ip-stat-units").Text(), e.Get("ip-stat-value").Text())
	}
	s.Count(port, l, rxPauses, row.Get("rx-ppp").Text())
	s.Count(port, l, txPauses, row.Get("tx-ppp").Text())
	for _, e := range rows(row, "pfc_stats") {
		s.Count(port, l, rxPauses+".cos"+e.Get("cos").Text(), e.Get("rx-pause-count").Text())
		s.Count(port, l, txPauses+".cos"+e.Get("cos").Text(), e.Get("tx-pause-count").Text())
	}
	s.setWatchdog(port, row.Get("wd-status").Line(), row.Get("wd-status").Text())
	for _, q := range rows(row, "qosgrp_stats") {
		g := q.Get("eq-qosgrp").Text()
		s.setStormed(port, q.Get("eq-qosgrp-state").Line(), g, q.Get("eq-qosgrp-state").Text())
		for _, e := range rows(q, "qosgrp_stats_entry") {
			s.countQueue(port, l, g, "Shutdown", e.Get("q-shutdown").Text())
			s.countQueue(port, l, g, "Restored", e.Get("q-restored").Text())
		}
	}
}
