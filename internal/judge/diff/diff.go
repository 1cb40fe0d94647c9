// Package diff lists the settings that differ between two snapshots, or between two hosts.
package diff

import (
	"slices"

	"rocectl/internal/model/fabric"
)

// Difference is a change, with the value that it replaced.
type Difference struct {
	fabric.Change
	Old       string         `json:"old"`
	OldOrigin *fabric.Origin `json:"old_origin"`
	Origin    *fabric.Origin `json:"origin"`
}

// Diff is what differs between a first side and a second.
type Diff struct {
	Changes []Difference   `json:"changes"`
	Removed []fabric.Place `json:"removed"` // devices and ports that only the first side has
	Added   []fabric.Place `json:"added"`
	// Compared counts the settings known on both sides, and OneSided those known on one, which are no change.
	Compared int `json:"compared"`
	OneSided int `json:"one_sided"`
}

func newDiff() *Diff {
	return &Diff{Changes: []Difference{}, Removed: []fabric.Place{}, Added: []fabric.Place{}}
}

// Snapshots compares each device with itself. Two snapshots of one device each, under two names, are two hosts.
func Snapshots(a, b *fabric.Snapshot) *Diff {
	if len(a.Devices) == 1 && len(b.Devices) == 1 && b.Device(a.Devices[0].Name) == nil {
		return Hosts(a.Devices[0], b.Devices[0])
	}
	d := newDiff()
	for _, old := range a.Devices {
		if now := b.Device(old.Name); now != nil {
			d.devices(old, now, true)
		} else {
			d.Removed = append(d.Removed, old.Place())
		}
	}
	for _, now := range b.Devices {
		if a.Device(now.Name) == nil {
			d.Added = append(d.Added, now.Place())
		}
	}
	return d
}

// Hosts compares two devices port by port. What is each one's own, such as addresses and neighbours, is left out.
func Hosts(a, b *fabric.Device) *Diff {
	d := newDiff()
	d.devices(a, b, false)
	return d
}

func (d *Diff) devices(a, b *fabric.Device, same bool) {
	d.settings(b.Place(), ofDevice(a), ofDevice(b))
	for _, old := range a.Ports() {
		now := b.Port(old.Name)
		if now == nil {
			d.Removed = append(d.Removed, old.Place())
			continue
		}
		d.settings(now.Place(), ofPort(old, same), ofPort(now, same))
		for i := 1; i < min(len(old.Cables()), len(now.Cables())); i++ { // a bond's further members
			at := now.Place()
			at.Port = now.Cables()[i].WireName
			d.settings(at, ofWire(old.Cables()[i], same), ofWire(now.Cables()[i], same))
		}
	}
	for _, now := range b.Ports() {
		if a.Port(now.Name) == nil {
			d.Added = append(d.Added, now.Place())
		}
	}
}

func (d *Diff) settings(at fabric.Place, a, b sheet) {
	start := len(d.Changes)
	for name, old := range a {
		now, known := b[name]
		if !known {
			d.OneSided++
			continue
		}
		if d.Compared++; old.text != now.text {
			change := fabric.Change{Place: at, Setting: name.setting, Key: name.key, Value: now.text}
			d.Changes = append(d.Changes, Difference{change, old.text, old.origin, now.origin})
		}
	}
	for name := range b {
		if _, known := a[name]; !known {
			d.OneSided++
		}
	}
	slices.SortFunc(d.Changes[start:], func(x, y Difference) int { return fabric.CompareNames(x.Name(), y.Name()) })
}
