package fakefleet

import (
	"fmt"

	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
	"rocectl/internal/read/nos"
	"rocectl/internal/read/nos/cumulus"
	"rocectl/internal/read/nos/eos"
	"rocectl/internal/read/nos/junos"
	"rocectl/internal/read/nos/nxos"
	"rocectl/internal/read/nos/onyx"
	"rocectl/internal/read/nos/sonic"
)

// system is a switch system, and how a fleet's switch of that kind presents itself.
type system struct {
	nos.System
	description string
	ecn         fabric.ECN
	portName    func(cage, half int) string
	transcript  func(*Fleet, *device) []byte
}

var cumulusLinux = &system{
	cumulus.System, "Cumulus Linux version 5.15.0 running on Nvidia SN5600", design.DefaultECN,
	naming("swp%d", 1, "", "s0", "s1"), cumulusTranscript,
}

var systems = []*system{
	cumulusLinux,
	{
		eos.System, "Arista Networks EOS version 4.33.1F running on an Arista Networks DCS-7060X6-64PE", design.DefaultECN,
		naming("Ethernet%d", 1, "/1", "/1", "/5"), eosTranscript,
	},
	{nxos.System, "Cisco Nexus Operating System (NX-OS) Software 10.5(2)", design.DefaultECN, naming("Ethernet1/%d", 1, "", "/1", "/2"), nxosTranscript},
	{junos.System, "Juniper Networks, Inc. qfx5240-64od Ethernet Switch", junos.System.ECN, naming("et-0/0/%d", 0, "", ":0", ":1"), junosTranscript},
	{sonic.System, "SONiC Software Version: SONiC.202411 - HwSku: ACS-SN5600", design.DefaultECN, sonicPort, sonicTranscript},
	{onyx.System, "Nvidia Onyx 3.10.4606", design.DefaultECN, naming("Eth1/%d", 1, "", "/1", "/2"), onyxTranscript},
}

// naming names ports by their cage, with one ending for a whole cage and one for each half.
func naming(format string, firstCage int, endings ...string) func(cage, half int) string {
	return func(cage, half int) string { return fmt.Sprintf(format, firstCage+cage) + endings[half-whole] }
}
