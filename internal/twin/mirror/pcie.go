package mirror

import (
	"fmt"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// settlePCIe gives a NIC whose PCIe link is unknown one that keeps up with its wire.
func (b *builder) settlePCIe(p *port, rail int) {
	for bus := 0xa0 + rail; !p.HCA.PCI.Has(); bus++ {
		if address := fmt.Sprintf("%04x:%02x:00.0", bus>>8, bus&0xff); p.node.PCI[address] == nil {
			p.HCA.PCI = known(fabric.PCIAddress(address))
		}
	}
	if f := p.node.PCI.At(string(p.HCA.PCI.Value)); f.Speed.Value <= 0 || f.Width.Value <= 0 {
		f.Class, f.Speed, f.Width = known(fabric.PCINetwork), known(8.0), known(16)
		for pcieRate(f) < p.Wire.Speed.Value {
			f.Speed.Value *= 2
		}
		f.MaxSpeed, f.MaxWidth = f.Speed, f.Width
		b.assume("pcie", "keeps up with the link", FromDefault, p.Place())
	}
	if b.designed {
		p.retrainPCIe()
	}
}

// pciePath returns the NIC's function and the bridges above it whose links are known.
func (p *port) pciePath() []*fabric.PCIFunction {
	const deepest = 16
	var path []*fabric.PCIFunction
	f := p.node.PCI[string(p.HCA.PCI.Value)]
	for depth := 0; f != nil && depth < deepest; f, depth = p.node.PCI[string(f.Parent.Value)], depth+1 {
		if f.Speed.Value > 0 && f.Width.Value > 0 {
			path = append(path, f)
		}
	}
	return path
}

func (p *port) retrainPCIe() {
	for _, f := range p.pciePath() {
		f.Speed, f.Width = known(max(f.Speed.Value, f.MaxSpeed.Value)), known(max(f.Width.Value, f.MaxWidth.Value))
	}
}

// pcieRate is the payload that a link carries in 256-byte packets, each with 24 bytes of framing.
func pcieRate(f *fabric.PCIFunction) roce.Speed {
	coding := 128.0 / 130
	if f.Speed.Value <= 5 {
		coding = 0.8
	}
	return roce.Speed(f.Speed.Value * float64(f.Width.Value) * coding * 256 / 280 * float64(roce.Gbps))
}

// hostRate is what the NIC's PCIe path can carry, or 0 if that keeps up with the wire.
func (p *port) hostRate() (rate roce.Speed) {
	limit := p.Wire.Speed.Value
	for _, f := range p.pciePath() {
		if own := max(pcieRate(f), 1); own < limit {
			rate, limit = own, own
		}
	}
	return rate
}
