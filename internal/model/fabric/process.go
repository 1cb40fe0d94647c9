package fabric

import (
	"net/netip"

	"rocectl/internal/model/roce"
)

// Keys of Device.Processes that stand for settings rather than for one running process.
const (
	Shell    = "shell"     // an environment dump or ulimit, taken to be what jobs on the device inherit
	ConfFile = "nccl.conf" // the variables of an nccl.conf
)

// Process is one rank of a job.
type Process struct {
	Job     Fact[string] `json:"job,omitzero"` // processes with no job are compared with each other
	Rank    Fact[int]    `json:"rank,omitzero"`
	Ranks   Fact[int]    `json:"ranks,omitzero"`
	Version Fact[string] `json:"nccl_version,omitzero"` // "2.21.5"
	// Nodes counts the hosts of its largest communicator.
	Nodes Fact[int] `json:"nodes,omitzero"`
	// Run is the same for the processes that a log shows to have run together, as by a common communicator.
	// It is unknown where the log cannot tell them from the processes of another file.
	Run Fact[string] `json:"run,omitzero"`

	Env Facts[string, string] `json:"env,omitzero"` // only names that pass JobVariable, with values from HideSecret
	// EnvListed says that Env is whole: a variable that it lacks is not set.
	EnvListed Fact[bool]       `json:"env_listed,omitzero"`
	Memlock   Fact[roce.Bytes] `json:"memlock,omitzero"` // roce.Unlimited if there is none, or CAP_IPC_LOCK lifts it

	Network Fact[string]     `json:"network,omitzero"` // as NCCL logs it: IB, IBext, Socket, OFI
	Ports   Fact[[]string]   `json:"ports,omitzero"`   // the RDMA ports that it logged, in NCCL's order
	Sockets Fact[[]string]   `json:"sockets,omitzero"` // the netdevs of the Socket network
	Address Fact[netip.Addr] `json:"address,omitzero"` // of its bootstrap socket, by which peers name it
	Events  List[Event]      `json:"events,omitzero"`
}
