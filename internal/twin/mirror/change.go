package mirror

import (
	"errors"
	"fmt"
	"strings"

	"rocectl/internal/model/fabric"
)

// errNotSimulated means that the twin's packets do not depend on a setting or a fault.
var errNotSimulated = errors.New("the twin does not simulate it")

// Apply makes a change. A place without a port stands for all of its device's.
func (m *Model) Apply(c fabric.Change) error {
	ports, err := m.find(c.Place)
	if c.Setting == fabric.SettingEnv && c.Place.Device == "" { // of a job whose hosts are unknown
		ports, err = m.portsOf(fabric.Host), nil
	}
	for _, p := range ports {
		if err == nil {
			err = p.set(c.Setting, c.Key, c.Value)
		}
	}
	return err
}

func (p *port) set(setting fabric.Setting, key, value string) error {
	s, exists := setters[setting]
	switch {
	case !exists:
		return fmt.Errorf("%s: %w%s", setting, errNotSimulated, hint(string(setting), settingNames()))
	case s.only != "" && s.only != p.node.Kind:
		return fmt.Errorf("%s of the %s %s: %w", setting, p.node.Kind, p.node.Name, errNotSimulated)
	}
	if err := s.set(p, key, value); err != nil {
		return fmt.Errorf("%s: %w", setting, err)
	}
	return nil
}

// ParseChanges reads "SETTING[.KEY]=VALUE[@WHERE]". Without WHERE it is for every device that has the setting.
func (m *Model) ParseChanges(text string) ([]fabric.Change, error) {
	assignment, where, placed := strings.Cut(strings.TrimSpace(text), "@")
	name, value, assigned := strings.Cut(assignment, "=")
	setting, key, _ := strings.Cut(name, ".")
	s, exists := setters[fabric.Setting(setting)]
	switch {
	case !assigned:
		return nil, errors.New("expected SETTING=VALUE[@WHERE]")
	case !exists:
		return nil, fmt.Errorf("the twin has no setting %q%s; it has %s", setting, strings.TrimSuffix(hint(setting, settingNames()), "?"), strings.Join(settingNames(), ", "))
	}
	places := m.devices(s.only)
	if placed {
		var err error
		if places, err = m.parsePlaces(where); err != nil {
			return nil, err
		}
	}
	changes := make([]fabric.Change, len(places))
	for i, at := range places {
		changes[i] = fabric.Change{Place: at, Setting: fabric.Setting(setting), Key: key, Value: value}
	}
	return changes, nil
}
