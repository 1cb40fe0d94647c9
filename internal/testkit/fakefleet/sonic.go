package fakefleet

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"rocectl/internal/model/roce"
)

const lanesPerCage = 8

// sonicPort names a port by its first lane.
func sonicPort(cage, half int) string {
	return fmt.Sprintf("Ethernet%d", lanesPerCage*cage+lanesPerCage/2*max(half, 0))
}

func sonicTranscript(f *Fleet, s *device) []byte {
	t := &transcript{prompt: "admin@" + s.name + ":~$ "}
	t.typed("show runningconfiguration all")
	t.json(sonicConfig(f, s))
	t.typed("show lldp table")
	t.line("Capability codes: (R) Router, (B) Bridge, (O) Other")
	rows := [][]string{{"LocalPort", "RemoteDevice", "RemotePortID", "Capability", "RemotePortDescr"}}
	for _, p := range s.ports {
		rows = append(rows, []string{p.name, p.peer.device.name, p.peer.lldpID(), map[bool]string{true: "O", false: "BR"}[p.peer.isNIC()], p.peer.interfaceName()})
	}
	t.table(rows)
	t.line("%s\nTotal entries displayed:  %d", strings.Repeat("-", 50), len(s.ports))
	t.sampled(func(sample int) {
		t.typed("show pfc counters")
		sonicPauses(t, f, s, "Port Rx", func(p *port) uint64 { return p.reading(sample).count(rxPauses) })
		t.line("")
		sonicPauses(t, f, s, "Port Tx", func(p *port) uint64 { return p.reading(sample).count(txPauses) })
	})
	return t.Bytes()
}

// sonicConfig merges the rendered tables into those that the platform has already.
func sonicConfig(f *Fleet, s *device) object {
	var tables map[string]map[string]map[string]string
	_, rendered, _ := strings.Cut(s.config, "'END'\n")
	_ = json.NewDecoder(strings.NewReader(rendered)).Decode(&tables) // the sonic package's own tests read it
	all := object{}
	put := func(table, key, field, value string) {
		if tables[table] == nil {
			tables[table] = map[string]map[string]string{}
		}
		if tables[table][key] == nil {
			tables[table][key] = map[string]string{}
		}
		tables[table][key][field] = value
	}
	put("DEVICE_METADATA", "localhost", "hwsku", "ACS-SN5600")
	put("DEVICE_METADATA", "localhost", "buffer_model", "dynamic")
	for _, p := range s.ports {
		put("PORT", p.name, "admin_status", "up")
		put("PORT", p.name, "speed", strconv.Itoa(int(p.speed)))
		put("CABLE_LENGTH", "AZURE", p.name, "40m")
		put("BUFFER_PG", fmt.Sprintf("%s|%d", p.name, f.RoCE.Priority), "profile", "NULL")
	}
	for name, table := range tables {
		all[name] = table
	}
	return all
}

func sonicPauses(t *transcript, f *Fleet, s *device, title string, frames func(*port) uint64) {
	const width = 14
	row := func(first string, cell func(roce.Priority) string) {
		fmt.Fprintf(t, "%11s", first)
		for priority := range roce.Priority(roce.Priorities) {
			fmt.Fprintf(t, "  %*s", width, cell(priority))
		}
		t.line("")
	}
	row(title, func(priority roce.Priority) string { return fmt.Sprintf("PFC%d", priority) })
	row(strings.Repeat("-", 11), func(roce.Priority) string { return strings.Repeat("-", width) })
	for _, p := range s.ports {
		row(p.name, func(priority roce.Priority) string {
			if priority != f.RoCE.Priority {
				return "0"
			}
			return message.NewPrinter(language.English).Sprint(frames(p))
		})
	}
}
