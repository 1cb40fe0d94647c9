package render

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"rocectl/internal/base/shell"
	"rocectl/internal/intent/design"
)

// EnvFormat is a way to write environment variables.
type EnvFormat string

// The formats.
const (
	Shell      EnvFormat = "shell"
	NCCLConf   EnvFormat = "conf"
	Kubernetes EnvFormat = "kubernetes"
)

type variable struct{ name, value, why string }

// rdmaName matches a rail that is surely an RDMA device: one with a port, or named as a driver or rdma-core names it.
var rdmaName = regexp.MustCompile(`^([\w.-]+/\d+|(mlx\d_|bnxt_re|ionic_|irdma|rxe|roce[opsPx]\d)\w*)$`)

// NCCL returns the variables that a job needs under the design. Where host groups differ in them, host chooses one.
func NCCL(d *design.Design, host string, format EnvFormat) (string, error) {
	groups, err := hostGroups(d, host)
	if err != nil {
		return "", err
	}
	variables := ncclVariables(groups[0].Expect)
	for _, g := range groups[1:] {
		if !slices.Equal(ncclVariables(g.Expect), variables) {
			return "", fmt.Errorf("%s and %s need different NCCL settings: choose with --host", groups[0].names[0], g.names[0])
		}
	}
	if !slices.ContainsFunc(variables, func(v variable) bool { return v.value != "" }) {
		return "", errors.New("the design states nothing for NCCL: that takes qos.roce.dscp, a profile other than direct, or rails named as RDMA devices")
	}
	var out strings.Builder
	out.WriteString("# Leave NCCL_IB_GID_INDEX unset: from 2.21.5 NCCL finds the IPv4 RoCE v2 entry of each NIC.\n")
	if format == Kubernetes {
		out.WriteString("env:\n")
	}
	for _, v := range variables {
		fmt.Fprintf(&out, "# %s\n", v.why)
		switch {
		case v.value == "":
		case format == Kubernetes:
			fmt.Fprintf(&out, "- name: %s\n  value: %q\n", v.name, v.value)
		case format == NCCLConf: // NCCL takes quotes literally
			fmt.Fprintf(&out, "%s=%s\n", v.name, v.value)
		default:
			fmt.Fprintf(&out, "export %s=%s\n", v.name, shell.Quote(v.value))
		}
	}
	return out.String(), nil
}

func ncclVariables(e *design.Expect) []variable {
	var all []variable
	devices := e.Devices
	if len(devices) == 0 {
		devices = e.Rails
	}
	if len(e.Devices) == 0 && slices.ContainsFunc(e.Rails, func(rail string) bool { return !rdmaName.MatchString(rail) }) {
		all = append(all, variable{why: "NCCL_IB_HCA is not set, as it takes RDMA devices and the rails may be netdevs or PCI addresses. Give the group `devices`."})
	} else if len(devices) > 0 {
		list := strings.ReplaceAll(strings.Join(devices, ","), "/", ":")
		all = append(all, variable{"NCCL_IB_HCA", "=" + list, `The rails. Without the leading "=", mlx5_1 would also select mlx5_10.`})
	}
	if dscp := e.RoCE.DSCP; dscp != nil {
		all = append(all, variable{"NCCL_IB_TC", fmt.Sprint(uint8(dscp.ToS())), fmt.Sprintf("DSCP %d as a ToS byte. A host's forced traffic class overrides it.", *dscp)})
	}
	if e.Adaptive != nil && *e.Adaptive {
		all = append(all, variable{"NCCL_IB_ADAPTIVE_ROUTING", "1", "The fabric routes packet by packet, so data may arrive out of order."})
	}
	return all
}
