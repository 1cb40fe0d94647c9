package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strconv"

	"rocectl/internal/model/roce"
	"rocectl/internal/twin"
	"rocectl/internal/twin/engine"
	"rocectl/internal/twin/topology"
	"rocectl/internal/twin/workload"
)

// Hosts with a part to play. In two_switch, hosts from firstRemote to victimSender are on the far switch.
const (
	hotReceiver  = 0
	firstRemote  = 9
	victimSender = 10
	maxSenders   = 4096
)

type reference struct {
	Profiles  map[string]profile `json:"dcqcn_profiles"`
	Scenarios []scenario         `json:"scenarios"`
}

type profile struct {
	G                float64 `json:"g"`
	InitialAlpha     float64 `json:"initial_alpha"`
	AlphaTimer       float64 `json:"alpha_timer_us"`
	DecreaseInterval float64 `json:"rate_decrease_interval_us"`
	IncreaseTimer    float64 `json:"increase_timer_us"`
	ByteCounter      int     `json:"byte_counter_bytes"`
	FastRecovery     int     `json:"fast_recovery_steps"`
	RAI              float64 `json:"rai_mbps"`
	RHAI             float64 `json:"rhai_mbps"`
	MinRate          float64 `json:"min_rate_mbps"`
	ClampTarget      bool    `json:"clamp_target_rate"`
	FirstCNPFraction float64 `json:"rate_fraction_on_first_cnp"`
	CNPInterval      float64 `json:"min_time_between_cnps_us"`
}

type scenario struct {
	Name          string  `json:"name"`
	Topology      string  `json:"topology"`
	HostGbps      float64 `json:"host_link_gbps"`
	TrunkGbps     float64 `json:"trunk_gbps"`
	DelayNanos    float64 `json:"link_delay_ns"`
	Senders       int     `json:"senders"`
	SwitchPorts   int     `json:"switch_ports"`
	FlowBytes     int64   `json:"flow_bytes"`
	Flows         []flow  `json:"flows"`
	Payload       int     `json:"payload_bytes"`
	Wire          int     `json:"wire_bytes"`
	Buffer        int64   `json:"buffer_bytes"`
	Headroom      int64   `json:"headroom_bytes_per_port"`
	TrunkHeadroom int64   `json:"trunk_headroom_bytes"`
	Alpha         float64 `json:"pfc_alpha"`
	TrunkAlpha    float64 `json:"trunk_pfc_alpha"`
	ECN           *struct {
		Min         int64   `json:"kmin_bytes"`
		Max         int64   `json:"kmax_bytes"`
		Probability float64 `json:"pmax"`
	} `json:"ecn"`
	Profile string    `json:"dcqcn_profile"`
	Runs    []figures `json:"runs"`
}

type flow struct {
	Src   int     `json:"src"`
	Dst   int     `json:"dst"`
	Bytes int64   `json:"bytes"`
	Start float64 `json:"start_us"`
}

func readReference(path string) (*reference, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var r reference
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(r.Scenarios) == 0 {
		return nil, fmt.Errorf("%s has no scenarios", path)
	}
	return &r, nil
}

func hostName(n int) string { return "h" + strconv.Itoa(n) }

func speed(gbps float64) roce.Speed { return roce.Speed(math.Round(gbps * float64(roce.Gbps))) }

func span(n float64, unit engine.Time) engine.Time { return engine.Time(math.Round(n * float64(unit))) }

// settings states the ns-3 model's habits in the twin's ordinary parameters.
func (s scenario) settings(profiles map[string]profile) (topology.Settings, error) {
	set, err := topology.Lossless.Settings()
	if err != nil {
		return set, err
	}
	set.Framing = engine.Framing{
		Header: roce.Bytes(cmp.Or(s.Wire, s.Payload+48) - s.Payload), Link: 14, Ack: 60, CNP: 60, Pause: 43,
		Grain: engine.Nanosecond, HoldPause: true,
	}
	sw, nic := &set.Switch, &set.NIC
	sw.Buffer, sw.Headroom, sw.PauseAlpha = roce.Bytes(s.Buffer), roce.Bytes(s.Headroom), s.Alpha
	sw.Reserved, sw.ResumeOffset, sw.ECN = 4096, 3072, topology.ECN{}
	if e := s.ECN; e != nil {
		sw.ECN = topology.ECN{Priorities: sw.PFC, Min: roce.Bytes(e.Min), Max: roce.Bytes(e.Max), Probability: 100 * e.Probability, OnDequeue: true}
	}
	nic.MTU, nic.AckEvery, nic.UrgentAcks, nic.EchoMarks = roce.MTU(s.Payload), 1, true, true
	nic.FixedPacing = true
	// The model has no retransmission timer. This one fires only where it would have waited for ever.
	nic.EarlyTimeout, nic.Timeout = 0, engine.Second
	if s.Profile == "" {
		nic.Control = engine.NoControl
		return set, nil
	}
	p, known := profiles[s.Profile]
	if !known {
		return set, fmt.Errorf("there is no DCQCN profile %q", s.Profile)
	}
	nic.CNPInterval, nic.MLX5 = span(p.CNPInterval, engine.Microsecond), p.mlx5(s.HostGbps)
	return set, nil
}

func (p profile) mlx5(lineGbps float64) engine.MLX5 {
	m := engine.MLX5{
		DCETCPG: 1024 * (1 - p.G), DCETCPRTT: p.AlphaTimer, InitialAlphaValue: 1024 * p.InitialAlpha,
		RateReduceMonitorPeriod: p.DecreaseInterval, RPGGd: 11, RPGMinRate: p.MinRate,
		RateToSetOnFirstCNP: p.FirstCNPFraction * lineGbps * 1000, ClampTgtRateAfterTimeInc: 1,
		RPGTimeReset: p.IncreaseTimer, RPGByteReset: p.ByteCounter / 64, RPGThreshold: p.FastRecovery,
		RPGAIRate: p.RAI, RPGHAIRate: p.RHAI,
	}
	if p.ClampTarget {
		m.ClampTgtRate = 1
	}
	return m
}

func (s scenario) experiment(profiles map[string]profile) (twin.Experiment, error) {
	settings, err := s.settings(profiles)
	if err != nil {
		return twin.Experiment{}, err
	}
	b, flows := topology.NewBuilder(settings), s.Flows
	switch {
	case s.Topology == "two_switch":
		s.cableTwoSwitches(b)
	case s.Topology == "star" && max(s.Senders, s.SwitchPorts) <= maxSenders:
		for host := range max(s.Senders+1, s.SwitchPorts) {
			b.Attach(hostName(host), "y", speed(s.HostGbps), span(s.DelayNanos, engine.Nanosecond))
			if host != hotReceiver && host <= s.Senders && len(s.Flows) == 0 {
				flows = append(flows, flow{Src: host, Dst: hotReceiver, Bytes: s.FlowBytes})
			}
		}
	default:
		return twin.Experiment{}, fmt.Errorf("the topology must be two_switch, or a star of at most %d senders", maxSenders)
	}
	job := workload.Job{Kind: workload.Flows}
	for _, f := range flows {
		job.Flows = append(job.Flows, workload.Flow{
			From: engine.End{Node: hostName(f.Src)}, To: engine.End{Node: hostName(f.Dst)},
			Bytes: roce.Bytes(f.Bytes), Start: span(f.Start, engine.Microsecond),
		})
	}
	return twin.Experiment{Network: b.Network(), Jobs: []workload.Job{job}}, nil
}

func (s scenario) cableTwoSwitches(b *topology.Builder) {
	delay := span(s.DelayNanos, engine.Nanosecond)
	for host := range victimSender + 1 {
		sw := "y"
		if host >= firstRemote {
			sw = "x"
		}
		b.Attach(hostName(host), sw, speed(s.HostGbps), delay)
	}
	b.Trunk("x", "y", speed(s.TrunkGbps), delay)
	network := b.Network()
	trunk := network.Links[len(network.Links)-1]
	for _, end := range []engine.End{trunk.A, trunk.B} {
		port := network.Port(end)
		port.Headroom, port.PauseAlpha = roce.Bytes(s.TrunkHeadroom), cmp.Or(s.TrunkAlpha, s.Alpha)
	}
}
