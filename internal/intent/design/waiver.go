package design

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"rocectl/internal/model/fabric"
)

// Date is a day, as 2027-02-01.
type Date string

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Date) UnmarshalText(text []byte) error {
	if _, err := time.Parse(time.DateOnly, string(text)); err != nil {
		return fmt.Errorf("%q is not a date: write it as 2027-02-01", text)
	}
	*d = Date(text)
	return nil
}

// Waiver excuses a rule's findings at some places.
type Waiver struct {
	Rule   string `json:"rule" jsonschema:"required" jsonschema_description:"The rule's id."`
	Where  List   `json:"where,omitempty" jsonschema_description:"A hostlist of devices, or of device:port. The default is everywhere."`
	Reason string `json:"reason,omitempty" jsonschema_description:"Why; it is shown with the finding."`
	Until  Date   `json:"until,omitempty" jsonschema:"format=date" jsonschema_description:"The last day on which it holds."`

	ports map[string][]string // by device; "" stands for all its ports
}

func (w *Waiver) index() {
	w.ports = map[string][]string{}
	for _, place := range w.Where {
		device, port, _ := strings.Cut(place, ":")
		w.ports[fabric.ShortName(device)] = append(w.ports[fabric.ShortName(device)], port)
	}
}

// Waiver returns the waiver that covers a rule at a place today, or nil. isPort says whether a name is the place's port.
func (d *Design) Waiver(rule string, at fabric.Place, isPort func(string) bool, now time.Time) *Waiver {
	if d == nil {
		return nil
	}
	for i := range d.Waivers {
		w := &d.Waivers[i]
		if w.Rule != rule || w.Until != "" && string(w.Until) < now.Format(time.DateOnly) {
			continue
		}
		covers := func(port string) bool { return port == "" || isPort(port) }
		if len(w.Where) == 0 || slices.ContainsFunc(w.ports[fabric.ShortName(at.Device)], covers) {
			return w
		}
	}
	return nil
}
