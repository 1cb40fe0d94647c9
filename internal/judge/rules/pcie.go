package rules

import (
	"slices"

	"rocectl/internal/base/shell"
	"rocectl/internal/intent/baseline"
	"rocectl/internal/judge/fix"
	"rocectl/internal/model/fabric"
)

// maxPCIDepth bounds the walk to the root complex, so that a loop in bad evidence ends.
const maxPCIDepth = 16

// pciPath returns the addresses from a port's physical function up to the root, as far as they are known.
func pciPath(port *fabric.Port) []string {
	functions := port.Device.Host().PCI
	at := string(port.PCI().Value)
	if f := functions[at]; f != nil && f.PF.Has() {
		at = string(f.PF.Value)
	}
	var path []string
	for ; functions[at] != nil && len(path) < maxPCIDepth; at = string(functions[at].Parent.Value) {
		path = append(path, at)
	}
	return path
}

// pciGbps is a link's rate before encoding and headers; 0 if unknown.
func pciGbps(f *fabric.PCIFunction) float64 { return f.Speed.Value * float64(f.Width.Value) }

func belowItsBest(f *fabric.PCIFunction) bool {
	return pciGbps(f) > 0 && (f.Speed.Value < f.MaxSpeed.Value || f.Width.Value < f.MaxWidth.Value)
}

// narrowest returns the slowest link on a port's PCIe path; of equals, the nearest to the NIC.
func narrowest(port *fabric.Port) (address string, link *fabric.PCIFunction) {
	// sysfs gives a NIC's own link under its RDMA device or netdev, which stands in for an address that is unknown.
	for _, at := range append(pciPath(port), port.HCAName(), port.WireName) {
		if f := port.Device.Host().PCI[at]; f != nil && pciGbps(f) > 0 && (link == nil || pciGbps(f) < pciGbps(link)) {
			address, link = at, f
		}
	}
	return address, link
}

var pciRate = &baseline.Setting[float64]{
	Read: func(_ *baseline.Baseline, port *fabric.Port) fabric.Fact[float64] {
		if _, link := narrowest(port); link != nil {
			return fabric.Known(pciGbps(link), link.Width.Origin)
		}
		return fabric.Fact[float64]{}
	},
	Better: func(a, b float64) bool { return a > b },
}

var pcieDegraded = &Rule{
	ID: "pcie-degraded", Severity: Error, Summary: "has a NIC behind a degraded PCIe link",
	Topic: "PCIe", Clear: "every NIC's PCIe path is at full speed and width",
	Doc: `A NIC cannot move more than the narrowest PCIe link between it and memory, and it pauses the network when it falls behind.
That link is judged if it runs below its own best speed or width. It is an error if it is narrower than on most peers, or has lost lanes and cannot carry the port's rate.
A card in a slower slot on every host is a warning, and silent if the link still carries the port's rate. A chip that does no RDMA is not judged.`,
	Signature: Storm, Explains: ofCongestion,
	Over: hostPorts, Gate: true,
	Usual: &Usual{
		Behind: []Symptom{Slow}, Subject: "a host", Test: ask(fix.NeedPCI),
		Cure: fix.Advice("if a NIC's LnkSta is below its LnkCap, reseat the card").Disrupting(fix.Reboot),
	},
	Check: func(p *Pass) {
		for _, port := range p.live {
			if port.Device.Kind == fabric.Switch {
				continue
			}
			address, link := narrowest(port)
			if !p.has(port, link != nil, fix.NeedPCI) || !belowItsBest(link) {
				continue
			}
			want := pciRate.Want(p.Baseline, port)
			odd, uniform := want.Value > pciGbps(link), want.Value == pciGbps(link) && want.Firm()
			limits := pciGbps(link) < port.Speed().Value.Gbps()
			if odd || limits || !port.Speed().Has() {
				degraded(p.report(port, "PCIe runs below its best"), address, link).suspect(!uniform).
					errorIf(odd && want.Firm() || limits && !uniform && link.Width.Value < link.MaxWidth.Value)
			}
		}
		for _, d := range p.hosts { // lspci alone does not say which function is which port
			if slices.ContainsFunc(d.Ports(), func(port *fabric.Port) bool { return port.PCI().Has() }) {
				continue
			}
			for _, address := range d.PCI.Names() {
				if f := d.PCI[address]; f.Class.Value == fabric.PCINetwork && mayDoRDMA(f) && belowItsBest(f) {
					degraded(p.reportAt(d.Place(), "a network card's PCIe runs below its best"), address, f).warning().suspect(true)
				}
			}
		}
	},
}

func mayDoRDMA(f *fabric.PCIFunction) bool { return f.RDMA.Value || !f.RDMA.Has() }

func degraded(h *Hit, address string, link *fabric.PCIFunction) *Hit {
	if _, isAddress := fabric.ParsePCIAddress(address); isAddress {
		h.next("sudo lspci -vv -s %s", shell.Quote(address))
	} else {
		h.next("%s", fix.NeedPCI)
	}
	return h.detail("%s at %g GT/s x%d, of %g GT/s x%d", address, link.Speed.Value, link.Width.Value, link.MaxSpeed.Value, link.MaxWidth.Value).
		because(link.Speed.Origin, link.Width.Origin, link.MaxWidth.Origin).
		advise(fix.Advice("power the node off, reseat the card or its riser, and check the slot's BIOS settings").Disrupting(fix.Reboot))
}

var pcieACS = &Rule{
	ID: "pcie-acs", Severity: Warning, Summary: "redirects GPUDirect traffic with PCIe ACS",
	Topic: "ACS", Clear: "no PCIe switch on a NIC's path redirects",
	Doc: `Access Control Services send peer-to-peer traffic up to the root complex, which slows GPUDirect RDMA or fails it with completion status 4.
Bridges of PCIe switches on a NIC's path are judged, or all with a GPU or a NIC below them if the path is unknown; root ports are not.
It is a warning, as virtual machines need ACS and work with it through ATS.`,
	Signature: Protection, Explains: []Symptom{Slow, Hang},
	Over: everyHost,
	Usual: &Usual{
		Behind: []Symptom{Protection}, Subject: "a host", Test: ask(fix.NeedPCI),
		Cure: fix.Advice("if the job works with NCCL_NET_GDR_LEVEL=0, disable ACS on the PCIe switches").Disrupting(fix.LiveQPs),
	},
	Check: func(p *Pass) {
		for _, d := range p.hosts {
			var path []string
			for _, port := range d.Ports() {
				if up := pciPath(port); len(up) > 1 && p.Role(port).Carries() {
					path = append(path, up[1:]...)
				}
			}
			if path == nil {
				path = d.Host().PCI.Names()
			}
			p.redirects(d, path)
		}
	},
}

func (p *Pass) redirects(d *fabric.Device, addresses []string) {
	var h *Hit
	known := false
	for _, address := range addresses {
		f := d.Host().PCI[address]
		known = known || !f.Redirects.Unknown()
		endpoint, offPath := f.Class.Has() && f.Class.Value != fabric.PCIBridge, f.Serves.Has() && !f.Serves.Value
		if !f.Redirects.Value || f.RootPort.Value || endpoint || offPath {
			continue
		}
		if h == nil {
			h = p.reportAt(d.Place(), "ACS redirection is on at a PCIe switch").next("run the job with NCCL_NET_GDR_LEVEL=0: if it then works, ACS is the cause").
				advise(restartWith(" as a test: it avoids GPUDirect", "NCCL_NET_GDR_LEVEL=0"),
					fix.Advice("on bare metal, disable ACS in the BIOS or, until the next boot, on each bridge").Disrupting(fix.LiveQPs).
						Run(`for i in $(lspci -D -d ::0604 | cut -d' ' -f1); do setpci -s "$i" ECAP_ACS+0x6.w=0000; done`))
		}
		h.because(f.Redirects.Origin)
	}
	if known {
		p.sawHost(d)
	} else if len(d.Ports()) > 0 {
		p.lackHost(d, fix.NeedPCI)
	}
}
