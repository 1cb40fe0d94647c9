package main

import (
	"fmt"

	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
)

// kind is a kind of fault. docs/what-if.md states the same criteria in words.
type kind struct {
	name    string
	answers []string // the rules, beside name, that are right as its cause
	fits    func(*cluster) bool
	// draw returns what to inject, and where.
	draw func(*cluster) (faults []string, at fabric.Place)
	// cable says that either end of the cable is the right place.
	cable bool
}

func anywhere(*cluster) bool       { return true }
func lossless(c *cluster) bool     { return c.design.Profile != design.Lossy }
func spectrumX(c *cluster) bool    { return c.design.Profile == design.SpectrumX }
func dcqcn(c *cluster) bool        { return !spectrumX(c) }
func documented(c *cluster) bool   { return c.documented }
func severalRails(c *cluster) bool { return c.rails > 1 }

type placer func(*cluster) fabric.Place

func host(c *cluster) fabric.Place     { return fabric.Place{Device: oneOf(c.Rand, c.hosts...)} }
func nic(c *cluster) fabric.Place      { return oneOf(c.Rand, c.nics...) }
func trunk(c *cluster) fabric.Place    { return oneOf(c.Rand, c.trunks...) }
func aSwitch(c *cluster) fabric.Place  { return fabric.Place{Device: oneOf(c.Rand, c.switches...)} }
func leaf(c *cluster) fabric.Place     { return fabric.Place{Device: trunk(c).Device} }
func downlink(c *cluster) fabric.Place { return c.farEnd(nic(c)) }

func (c *cluster) farEnd(at fabric.Place) fabric.Place {
	far, _ := c.model.Peer(at)
	return far
}

// at draws one of the faults at one of the places.
func at(faults []string, places ...placer) func(*cluster) ([]string, fabric.Place) {
	return func(c *cluster) ([]string, fabric.Place) {
		return []string{oneOf(c.Rand, faults...)}, oneOf(c.Rand, places...)(c)
	}
}

func of(faults ...string) []string { return faults }

var kinds = []kind{
	{"link-down", of("cable-missing"), anywhere, at(of("link-down"), nic), true},
	{"link-speed", nil, anywhere, at(of("link-speed=2", "link-speed=4"), nic, trunk), true},
	{"link-errors", nil, anywhere, at(of("link-errors=1e-8", "link-errors=1e-7", "link-errors=1e-6"), nic, trunk), true},
	{"link-flap", nil, anywhere, at(of("link-flap=200us", "link-flap=2ms"), nic, trunk), true},
	{"device-missing", nil, severalRails, at(of("device-missing"), nic), false},
	{"pcie-degraded", nil, anywhere, at(of("pcie-degraded=2", "pcie-degraded=4"), nic), false},
	{"gpu-throttled", nil, anywhere, at(of("gpu-throttled=40", "gpu-throttled=70"), host), false},
	{"mtu-mismatch", of("mtu-host"), anywhere, at(of("mtu-mismatch=1500", "mtu-mismatch=4096"), host, nic), false},
	{"mtu-path", nil, anywhere, at(of("mtu-path=1500", "mtu-path=4000"), downlink, trunk), false},
	{"reimaged host", of("qos-trust", "qos-tos"), anywhere, func(c *cluster) ([]string, fabric.Place) {
		return of("qos-trust", "qos-tos", "pfc-off")[:2+c.IntN(2)], host(c)
	}, false},
	{"qos-tos", nil, anywhere, func(c *cluster) ([]string, fabric.Place) {
		return of(oneOf(c.Rand, "qos-tos", fmt.Sprintf("qos-tos=%d", *c.design.Cluster().RoCE.DSCP))), host(c)
	}, false},
	{"qos-trust", nil, anywhere, at(of("qos-trust"), host, nic, aSwitch, downlink, trunk), false},
	{"qos-dscp-map", nil, anywhere, at(of("qos-dscp-map=0", "qos-dscp-map=2"), host, nic, aSwitch, downlink), false},
	{"qos-cnp", nil, dcqcn, func(c *cluster) ([]string, fabric.Place) {
		return of(oneOf(c.Rand, "qos-cnp=0", fmt.Sprintf("qos-cnp=%d", *c.design.Cluster().RoCE.DSCP))), host(c)
	}, false},
	{"pfc-off", of("pfc-mismatch"), lossless, at(of("pfc-off"), host, nic, aSwitch, downlink, trunk), false},
	{"pfc-mismatch", of("pfc-off"), lossless, at(of("pfc-mismatch"), nic, downlink, trunk), false},
	{"pfc-headroom", nil, lossless, at(of("pfc-headroom=4KiB", "pfc-headroom=32KiB"), aSwitch, downlink), false},
	{"ecn-off", nil, anywhere, at(of("ecn-off"), host, nic, aSwitch, downlink), false},
	{"ecn-threshold", nil, anywhere, at(of("ecn-threshold=2KB/8KB/100%", "ecn-threshold=2MB/8MB/10%"), leaf, downlink), false},
	{"ecn-after-pfc", of("ecn-threshold"), lossless, at(of("ecn-after-pfc"), aSwitch, downlink), false},
	{"cc-params", nil, dcqcn, at(of("cc-params=rpg_time_reset:10000", "cc-params=rpg_max_rate:25000", "cc-params=rpg_min_dec_fac:100"), host, nic), false},
	{"spx-cc-off", nil, spectrumX, at(of("spx-cc-off"), host), false},
	{"ar-mismatch", nil, spectrumX, at(of("ar-mismatch"), host, nic, leaf), false},
	{"cable-missing", of("link-down"), documented, at(of("cable-missing"), trunk), true},
	{"rail-crossed", of("cable-miswired"), severalRails, at(of("rail-crossed"), nic), true},
	{"pause-storm", nil, lossless, at(of("pause-storm=50ms", "pause-storm=400ms"), nic), false},
}
