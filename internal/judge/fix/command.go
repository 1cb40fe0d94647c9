package fix

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rocectl/internal/base/shell"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// Tool is the program that sets a host's QoS.
type Tool string

// The tools.
const (
	DCB     Tool = "dcb"
	MlnxQoS Tool = "mlnx_qos"
)

// Script words changes to one host as shell commands, in order, looping over ports that take the same values.
func Script(changes []fabric.Change, tool Tool) string {
	var forms []string
	targets := map[string][]string{}
	for _, c := range changes {
		form, target := CommandForm(c, tool)
		if targets[form] == nil {
			forms = append(forms, form)
		}
		if !slices.Contains(targets[form], target) {
			targets[form] = append(targets[form], target)
		}
	}
	var lines []string
	for len(forms) > 0 {
		words, n := targets[forms[0]], 1
		if len(words) == 1 {
			lines, forms = append(lines, strings.ReplaceAll(forms[0], Slot, words[0])), forms[1:]
			continue
		}
		for n < len(forms) && slices.Equal(targets[forms[n]], words) {
			n++
		}
		body := strings.ReplaceAll(strings.Join(forms[:n], "; "), Slot, `"$i"`)
		lines, forms = append(lines, fmt.Sprintf("for i in %s; do\n  %s; done", strings.Join(words, " "), body)), forms[n:]
	}
	return strings.Join(lines, "\n")
}

// Slot marks where a command names its netdev or RDMA device. Quote never lets it through bare.
const Slot = "\x00"

// CommandForm returns a change's command, and the shell word for its slot.
func CommandForm(c fabric.Change, tool Tool) (form, target string) {
	hca, number := fabric.SplitPortName(c.Place.Port)
	device, port, key, value := shell.Quote(hca), strconv.Itoa(max(number, 1)), shell.Quote(c.Key), shell.Quote(c.Value)
	switch {
	case number > 0:
	case c.Netdev != "":
		device = `"$(ls /sys/class/net/` + shell.Quote(c.Netdev) + `/device/infiniband)"`
	default:
		device = "DEVICE"
	}
	switch c.Setting {
	case fabric.SettingTrafficClass:
		return write(cmp.Or(c.Value, "-1"), "/sys/class/infiniband/"+Slot+"/tc/"+port+"/traffic_class"), device
	case fabric.SettingCMToS, fabric.SettingCMVersion:
		file, text := CMFile(c)
		return writeCM(text, port+"/"+file), device
	case fabric.SettingSysctl:
		return "sysctl -w " + shell.Quote(c.Key+"="+c.Value), ""
	case fabric.SettingEnv:
		if c.Value == fabric.Cleared {
			return "unset " + key, ""
		}
		return "export " + key + "=" + value, ""
	}
	switch {
	case c.Netdev != "":
		target = shell.Quote(c.Netdev)
	case number > 0:
		target = `"$(ls /sys/class/infiniband/` + device + `/device/net)"`
	default:
		target = "NETDEV"
	}
	return netdevCommand(c, tool), target
}

var cmModes = map[string]string{"1": "IB/RoCE v1", "2": "RoCE v2"}

// CMFile returns the file of rdma_cm that holds a setting, and the text for it. Other settings have none.
func CMFile(c fabric.Change) (file, text string) {
	switch c.Setting {
	case fabric.SettingCMToS:
		return "default_roce_tos", c.Value
	case fabric.SettingCMVersion:
		return "default_roce_mode", cmModes[c.Value]
	}
	return "", ""
}

func write(value, path string) string { return "echo " + shell.Quote(value) + " > " + path }

// writeCM writes a port's rdma_cm setting, and removes the device's folder if it had to make it: one that is left pins the module.
func writeCM(value, file string) string {
	return "(d=/sys/kernel/config/rdma_cm/" + Slot + `; [ -d "$d" ] || { mkdir "$d" && trap 'rmdir "$d"' EXIT; }; ` + write(value, `"$d"/ports/`+file) + ")"
}

func netdevCommand(c fabric.Change, tool Tool) string {
	key, value, ecn := shell.Quote(c.Key), shell.Quote(c.Value), "/sys/class/net/"+Slot+"/ecn/"
	bit := map[string]string{fabric.On: "1", fabric.Off: "0"}[c.Value]
	switch c.Setting {
	case fabric.SettingMTU:
		return "ip link set dev " + Slot + " mtu " + value
	case fabric.SettingGlobalPause:
		return "ethtool -A " + Slot + " rx " + value + " tx " + value
	case fabric.SettingNotify:
		return write(bit, ecn+"roce_np/enable/"+key)
	case fabric.SettingReact:
		return write(bit, ecn+"roce_rp/enable/"+key)
	case fabric.SettingCNPDSCP:
		return write(c.Value, ecn+"roce_np/cnp_dscp")
	case fabric.SettingCNPPriority:
		return write(c.Value, ecn+"roce_np/cnp_802p_prio")
	case fabric.SettingCCParam:
		if c.Key == "min_time_between_cnps" {
			return write(c.Value, ecn+"roce_np/"+key)
		}
		return write(c.Value, ecn+"roce_rp/"+key)
	case fabric.SettingWatchdog:
		return "ethtool --set-tunable " + Slot + " pfc-prevention-tout " + map[string]string{fabric.On: "65535", fabric.Off: "0"}[c.Value]
	}
	if tool == MlnxQoS {
		return mlnxQoSCommand(c)
	}
	return dcbCommand(c)
}

func mlnxQoSCommand(c fabric.Change) string {
	command := "mlnx_qos -i " + Slot
	switch c.Setting {
	case fabric.SettingTrust:
		return command + " --trust " + shell.Quote(c.Value)
	case fabric.SettingDSCPMap:
		return command + " --dscp2prio " + shell.Quote("set,"+c.Key+","+c.Value)
	case fabric.SettingPFC:
		return command + " --pfc " + strings.Join(perPriority(c.Value, func(_ roce.Priority, on bool) string {
			if on {
				return "1"
			}
			return "0"
		}), ",")
	case fabric.SettingDCBX:
		return command + " --dcbx os"
	}
	return noCommand(c)
}

func dcbCommand(c fabric.Change) string {
	switch c.Setting {
	case fabric.SettingTrust: // DCB has no trust setting on these NICs: any DSCP entry selects dscp, and none pcp
		if c.Value == string(fabric.TrustDSCP) {
			return "dcb app replace dev " + Slot + " dscp-prio 0:0"
		}
		return "dcb app flush dev " + Slot + " dscp-prio"
	case fabric.SettingDSCPMap:
		return "dcb app replace dev " + Slot + " dscp-prio " + shell.Quote(c.Key+":"+c.Value)
	case fabric.SettingPFC:
		on := perPriority(c.Value, func(p roce.Priority, on bool) string {
			if on {
				return fmt.Sprintf(" %d:on", p)
			}
			return ""
		})
		return "dcb pfc set dev " + Slot + " prio-pfc all:off" + strings.Join(on, "")
	case fabric.SettingDCBX:
		return "dcb dcbx set dev " + Slot + " host ieee"
	}
	return noCommand(c)
}

func perPriority(value string, word func(roce.Priority, bool) string) []string {
	set, _ := roce.ParsePrioritySet(value) // written by PrioritySet.String
	var words []string
	for p := range roce.Priority(roce.Priorities) {
		words = append(words, word(p, set.Has(p)))
	}
	return words
}

func noCommand(c fabric.Change) string {
	return "echo " + shell.Quote("set "+c.Name()+" to "+c.Value+" with the vendor's tools on") + " " + Slot
}
