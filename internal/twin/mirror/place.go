package mirror

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rocectl/internal/base/hostlist"
	"rocectl/internal/base/spell"
	"rocectl/internal/model/fabric"
)

// find returns the port at a place, or all ports of a device.
func (m *Model) find(at fabric.Place) ([]*port, error) {
	n := m.node(at.Device)
	if n == nil {
		return nil, fmt.Errorf("the twin has no device %q%s", at.Device, hint(at.Device, slices.Sorted(maps.Keys(m.byName))))
	}
	if at.Port == "" {
		return n.ports, nil
	}
	if p := n.port(at.Port); p != nil {
		return []*port{p}, nil
	}
	return nil, fmt.Errorf("%s has no port %q in the twin, only %s to %s", n.Name, at.Port, n.ports[0].Name, n.ports[len(n.ports)-1].Name)
}

func hint(word string, words []string) string {
	if near := spell.Nearest(word, words); near != "" {
		return fmt.Sprintf("; did you mean %s?", near)
	}
	return ""
}

func (m *Model) portsOf(kind fabric.Kind) (ports []*port) {
	for p := range m.ports {
		if kind == "" || p.node.Kind == kind {
			ports = append(ports, p)
		}
	}
	return ports
}

func (m *Model) devices(kind fabric.Kind) (places []fabric.Place) {
	for _, n := range m.nodes {
		if kind == "" || n.Kind == kind {
			places = append(places, n.Place())
		}
	}
	return places
}

// parsePlaces reads "hosts", "switches", or a hostlist of DEVICE or DEVICE:PORT.
func (m *Model) parsePlaces(text string) ([]fabric.Place, error) {
	switch text {
	case "hosts":
		return m.devices(fabric.Host), nil
	case "switches":
		return m.devices(fabric.Switch), nil
	}
	names, err := hostlist.Expand(text)
	if err == nil && len(names) == 0 {
		err = errors.New("nothing follows the @")
	}
	places := make([]fabric.Place, len(names))
	for i, name := range names {
		places[i].Device, places[i].Port, _ = strings.Cut(name, ":")
	}
	return places, err
}
