package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rocectl/internal/base/phrase"
	"rocectl/internal/collect/remote"
)

// reasonPrefix begins the reason of every node that preflight drains. No other node is counted or resumed.
const reasonPrefix = "rocectl: "

// Cap is the most nodes that preflight may keep drained: a number, or a percentage of the cluster.
type Cap struct {
	N       int
	Percent bool
}

// UnmarshalText reads "8" or "5%".
func (c *Cap) UnmarshalText(text []byte) error {
	digits, percent := strings.CutSuffix(string(text), "%")
	n, err := strconv.Atoi(digits)
	if err != nil || n < 0 || percent && n > 100 {
		return errors.New("give a number of nodes, or a percentage such as 5%")
	}
	*c = Cap{n, percent}
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (c Cap) MarshalText() ([]byte, error) {
	if c.Percent {
		return fmt.Appendf(nil, "%d%%", c.N), nil
	}
	return fmt.Append(nil, c.N), nil
}

// of rounds a percentage up, so that a small cluster can drain a node too.
func (c Cap) of(nodes int) int {
	if c.Percent {
		return (c.N*nodes + 99) / 100
	}
	return c.N
}

// Action is what became of a node in Slurm.
type Action string

// The actions.
const (
	Drained   Action = "drained"
	Resumed   Action = "resumed"
	Capped    Action = "capped" // it stays in service, as too many are drained
	LeftAlone Action = "left-alone"
	Failed    Action = "failed"
)

// Drain is an action, and that in words.
type Drain struct {
	Action Action `json:"action"`
	Text   string `json:"text"`
}

// Slurm drains and resumes one node through scontrol.
type Slurm struct {
	Node   string
	Cap    Cap
	Resume bool
}

// Follow drains the node if it failed, and resumes it if it passed and preflight had drained it. It is nil if there is nothing to say.
func (s Slurm) Follow(ctx context.Context, v *Verdict) *Drain {
	if v.Status == Unknown || v.Status == Pass && !s.Resume {
		return nil
	}
	done, err := s.follow(ctx, v)
	if err != nil {
		return &Drain{Failed, "Slurm was not updated: " + err.Error()}
	}
	return done
}

func (s Slurm) follow(ctx context.Context, v *Verdict) (*Drain, error) {
	if err := remote.CheckHost(s.Node); err != nil {
		return nil, err
	}
	nodes, err := showNodes(ctx, s.Node)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(nodes, func(n node) bool { return n.name == s.Node })
	if i < 0 {
		return nil, fmt.Errorf("scontrol does not show the node %s", s.Node)
	}
	switch n := nodes[i]; {
	case v.Status == Pass:
		return s.resume(ctx, n, v)
	case n.isOurs() && n.reason == drainReason(v):
		return &Drain{Drained, "still drained"}, nil
	case n.isOurs():
		return &Drain{Drained, "still drained"}, s.update(ctx, "State=DRAIN", "Reason="+drainReason(v))
	case n.outOfService(): // a new reason would make it ours to resume
		return &Drain{LeftAlone, "already out of service: " + cmp.Or(n.reason, n.state)}, nil
	}
	return s.drain(ctx, v)
}

func drainReason(v *Verdict) string {
	return reasonPrefix + strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' || r == '"' { // scontrol takes quotes apart
			return '?'
		}
		return r
	}, v.Reason)
}

// drain counts before and after. Nodes that fail together all see room at first, so one that then finds
// the cap exceeded steps back; the last to stay has seen all the others.
func (s Slurm) drain(ctx context.Context, v *Verdict) (*Drain, error) {
	drained, limit, err := s.count(ctx)
	capped := &Drain{Capped, fmt.Sprintf("not drained: the cap of %s is reached", phrase.Count(limit, "node"))}
	if err != nil || drained >= limit {
		return capped, err
	}
	if err := s.update(ctx, "State=DRAIN", "Reason="+drainReason(v)); err != nil {
		return nil, err
	}
	if drained, limit, err = s.count(ctx); err == nil && drained > limit {
		return capped, s.update(ctx, "State=RESUME")
	}
	return &Drain{Drained, "drained"}, nil
}

func (s Slurm) count(ctx context.Context) (drained, limit int, err error) {
	nodes, err := showNodes(ctx)
	for _, n := range nodes {
		if n.has("DRAIN") && strings.HasPrefix(n.reason, reasonPrefix) {
			drained++
		}
	}
	return drained, s.Cap.of(len(nodes)), err
}

func (s Slurm) resume(ctx context.Context, n node, v *Verdict) (*Drain, error) {
	if !n.isOurs() {
		return nil, nil
	}
	for _, id := range v.Unchecked {
		if strings.Contains(n.reason, string(id)) {
			return &Drain{LeftAlone, fmt.Sprintf("still drained: %s could not be checked", id)}, nil
		}
	}
	return &Drain{Resumed, "resumed"}, s.update(ctx, "State=RESUME")
}

func (s Slurm) update(ctx context.Context, settings ...string) error {
	_, err := remote.Slurm(ctx, "scontrol", append([]string{"update", "NodeName=" + s.Node}, settings...)...)
	return err
}

type node struct{ name, state, reason string }

func (n node) has(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(n.state, word) })
}

// heldOtherwise reports a state that RESUME would end too, such as a pending reboot. POWERED_DOWN is none.
func (n node) heldOtherwise() bool {
	return strings.HasPrefix(n.state, "DOWN") || n.has("FAIL", "REBOOT")
}

func (n node) outOfService() bool { return n.has("DRAIN") || n.heldOtherwise() }

func (n node) isOurs() bool {
	return n.has("DRAIN") && !n.heldOtherwise() && strings.HasPrefix(n.reason, reasonPrefix)
}

func showNodes(ctx context.Context, names ...string) ([]node, error) {
	out, err := remote.Slurm(ctx, "scontrol", append([]string{"--all", "show", "node"}, names...)...)
	return parseNodes(out), err
}

// signature is the "[user@time]" that scontrol prints after a reason.
var signature = regexp.MustCompile(` \[[^\[\]]*@[^\[\]]*\]$`)

func parseNodes(text string) (nodes []node) {
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		word, _, _ := strings.Cut(value, " ")
		switch last := len(nodes) - 1; {
		case strings.HasPrefix(line, "NodeName="):
			nodes = append(nodes, node{name: word})
		case last < 0:
		case key == "State" && nodes[last].state == "":
			nodes[last].state = word
		case key == "Reason" && nodes[last].reason == "":
			nodes[last].reason = signature.ReplaceAllString(value, "")
		}
	}
	return nodes
}
