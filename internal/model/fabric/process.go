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

// EventKind says what a log line reports.
type EventKind string

// The kinds of event. The comments name the fields of Event that each may fill.
const (
	EventCompletion EventKind = "completion"      // a failed work request: Status, Vendor, Port, Peer, LocalGID, RemoteGID
	EventConnect    EventKind = "connect-failed"  // ibv_modify_qp failed: Errno, Port, GIDIndex, LocalGID, RemoteGID
	EventRegister   EventKind = "register-failed" // memory registration, or making a queue, failed: Errno
	EventOpenDevice EventKind = "open-failed"     // an RDMA device could not be opened: Port holds the device
	EventGIDRead    EventKind = "gid-read-failed" // scanning the GID table failed: Errno
	EventNoVerbs    EventKind = "no-verbs"        // libibverbs could not be loaded
	EventNoDevice   EventKind = "no-device"       // no RDMA device was found
	EventPortDown   EventKind = "port-down"       // an asynchronous port error: Port
	EventGIDChange  EventKind = "gid-change"      // an asynchronous GID table change: Port
	EventNoGDR      EventKind = "gpudirect-off"   // GPUDirect is disabled for a device: Port holds the device
	EventGDR        EventKind = "gpudirect-on"    // GPUDirect is in use, for Port if that is known
	EventChannel    EventKind = "channel"         // a ring or tree crosses the network: Device, and Port if that is known
	EventQueuePair  EventKind = "queue-pair"      // a connection was made: Device, Port, GIDIndex, LocalGID, MTU
	EventGPUQueues  EventKind = "gpu-initiated"   // the GPU drives its own queue pairs (GIN GDAKI)
	EventTimeout    EventKind = "timeout"         // a framework's watchdog gave up on a collective
	EventError      EventKind = "error"           // any other fatal NCCL error, whatever its transport
)

// Event is a log line that bears on the network. A reader keeps the first of each like kind, and counts the rest.
type Event struct {
	Kind      EventKind  `json:"kind"`
	Count     int        `json:"count,omitzero"`
	Port      string     `json:"port,omitzero"`   // "mlx5_1/1", or "mlx5_1" if the line gives no number
	Device    *int       `json:"device,omitzero"` // an index into Process.Ports
	Status    int        `json:"status,omitzero"`
	Vendor    int        `json:"vendor,omitzero"`
	Errno     int        `json:"errno,omitzero"` // Linux's numbering
	Peer      netip.Addr `json:"peer,omitzero"`  // the peer's bootstrap address, not its RoCE one
	LocalGID  netip.Addr `json:"local_gid,omitzero"`
	RemoteGID netip.Addr `json:"remote_gid,omitzero"`
	GIDIndex  *int       `json:"gid_index,omitzero"`
	MTU       roce.MTU   `json:"mtu,omitzero"` // payload bytes
	Origin    *Origin    `json:"origin"`
}
