package apply

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"rocectl/internal/model/fabric"
)

// kernel reads and writes the setting that a change names, in the words of Change.Value.
type kernel interface {
	get(fabric.Change) (string, error)
	set(fabric.Change) error
}

const (
	netClass  = "/sys/class/net/"
	rdmaClass = "/sys/class/infiniband/"
	cmFolder  = "/sys/kernel/config/rdma_cm/"

	globalClass = "Global tclass="
)

var errOutOfReach = errors.New("netlink does not reach under --root")

// system is the kernel whose files are under root. Netlink and ethtool reach it only if it is this process's own.
type system struct {
	root string
	own  bool
}

// The words that files have for values, where the two differ.
var (
	bits    = map[string]string{fabric.On: "1", fabric.Off: "0"}
	cmModes = map[string]string{"1": "IB/RoCE v1", "2": "RoCE v2"}
)

// file returns the attribute that holds a setting, and its words. A setting that has no file gives "".
func (s system) file(c fabric.Change) (path string, words map[string]string) {
	hca, number := fabric.SplitPortName(c.Place.Port)
	port, netdev := strconv.Itoa(number), s.root+netClass+c.Netdev
	switch c.Setting {
	case fabric.SettingMTU:
		return netdev + "/mtu", nil
	case fabric.SettingNotify:
		return netdev + "/ecn/roce_np/enable/" + c.Key, bits
	case fabric.SettingReact:
		return netdev + "/ecn/roce_rp/enable/" + c.Key, bits
	case fabric.SettingCNPDSCP:
		return netdev + "/ecn/roce_np/cnp_dscp", nil
	case fabric.SettingCNPPriority:
		return netdev + "/ecn/roce_np/cnp_802p_prio", nil
	case fabric.SettingCCParam:
		if c.Key == "min_time_between_cnps" {
			return netdev + "/ecn/roce_np/" + c.Key, nil
		}
		return netdev + "/ecn/roce_rp/" + c.Key, nil
	case fabric.SettingTrafficClass:
		return s.root + rdmaClass + hca + "/tc/" + port + "/traffic_class", nil
	case fabric.SettingCMToS:
		return s.cmDevice(c) + "/ports/" + port + "/default_roce_tos", nil
	case fabric.SettingCMVersion:
		return s.cmDevice(c) + "/ports/" + port + "/default_roce_mode", cmModes
	}
	return "", nil
}

func (s system) cmDevice(c fabric.Change) string {
	hca, _ := fabric.SplitPortName(c.Place.Port)
	return s.root + cmFolder + hca
}

// openCM makes the folder without which rdma_cm does not show a device's settings, and returns what removes it again.
// The settings outlive the folder. One that is left pins the module (cma_configfs.c), so that a restart of the
// driver stack fails after it has unloaded the NIC's driver. A folder that was there already is someone else's.
func (s system) openCM(c fabric.Change) (closeCM func() error, err error) {
	keep := func() error { return nil }
	if c.Setting != fabric.SettingCMToS && c.Setting != fabric.SettingCMVersion {
		return keep, nil
	}
	err = os.Mkdir(s.cmDevice(c), 0o755)
	if errors.Is(err, fs.ErrExist) {
		return keep, nil
	}
	return func() error { return os.Remove(s.cmDevice(c)) }, err
}

func (s system) get(c fabric.Change) (string, error) {
	path, words := s.file(c)
	switch {
	case path == "" && !s.own:
		return "", errOutOfReach
	case path == "":
		return getLink(c)
	}
	closeCM, err := s.openCM(c)
	if err != nil {
		return "", err
	}
	text, err := readFile(path)
	if err := errors.Join(err, closeCM()); err != nil {
		return "", err
	}
	if c.Setting == fabric.SettingTrafficClass { // rules by address may follow
		_, class, _ := strings.Cut(text, globalClass)
		class, _, _ = strings.Cut(class, "\n")
		return class, nil
	}
	for value, word := range words {
		if word == text {
			return value, nil
		}
	}
	if _, err := strconv.ParseInt(text, 10, 64); err != nil || words != nil {
		return "", fmt.Errorf("%s holds %q", path, text)
	}
	return text, nil
}

func (s system) set(c fabric.Change) error {
	path, words := s.file(c)
	switch {
	case path == "" && !s.own:
		return errOutOfReach
	case path == "":
		return setLink(c)
	case c.Setting == fabric.SettingTrafficClass:
		return setClass(path, c.Value)
	}
	closeCM, err := s.openCM(c)
	if err != nil {
		return err
	}
	err = writeFile(path, cmp.Or(words[c.Value], c.Value))
	return errors.Join(err, closeCM())
}

// setClass forces a ToS, or with -1 stops that. A copy of sysfs keeps what is written, so it is given what the driver would show.
func setClass(path, value string) error {
	text := cmp.Or(value, "-1")
	if err := writeFile(path, text); err != nil {
		return err
	}
	if now, err := readFile(path); err != nil || now != text {
		return err
	}
	if value == fabric.Cleared {
		return os.Truncate(path, 0)
	}
	return writeFile(path, globalClass+value)
}

func readFile(path string) (string, error) {
	data, err := os.ReadFile(path)
	return strings.TrimSpace(string(data)), err
}

// writeFile writes an attribute, which must exist.
func writeFile(path, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text + "\n")
	return errors.Join(err, f.Close())
}
