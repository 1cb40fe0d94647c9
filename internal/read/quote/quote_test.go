package quote

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"rocectl/internal/model/fabric"
)

func TestLine(t *testing.T) {
	for _, c := range []struct{ line, want string }{
		{line: "mlx5_0 port 1 ==> enp24s0f0np0 (Up)"},
		{line: "mlx5_0\t1\t3\t0000:0000:0000:0000:0000:ffff:0a00:0001\t10.0.0.1\tv2\teth0"},
		{line: "NET/IB: Got completion from peer 10.0.0.2<4000> with status=12 vendor err 129 (Recv)"},
		{line: "set forwarding-options enhanced-hash-key ecmp-dlb flowlet"},
		{line: "wombat7 is down"},
		{"numbat7 is down", "… is down"},
		{"mtu 9000 hunter2 Xk29fjQ8 up", "mtu 9000 … up"},
		{"from https://me:123456@10.0.0.1/ port 1", "from … port 1"},
		{"id=a81f3c09d27be645 up", "id=… up"},
		{"snmp-server community public", "snmp-server community …"},
		{"user admin password 7 123456 role admin", "user admin password … role admin"},
		{"API_KEY=123456 up", "… up"},
	} {
		if got := Line(c.line, "wombat7"); got != cmp.Or(c.want, c.line) {
			t.Errorf("%q gave %q", c.line, got)
		}
	}
}

func TestMessageKeepsPlainWordsButThoseOfTheLine(t *testing.T) {
	const message = "the walrus cannot parse opensesame"
	if got := Message(message + " Xk29fjQ8"); got != message+" …" {
		t.Errorf("got %q", got)
	}
	if got := Echo(message, "mtu opensesame"); got != "the walrus cannot parse …" {
		t.Errorf("got %q", got)
	}
}

func TestNoSecretWordIsListed(t *testing.T) {
	for _, word := range secretWords {
		if isHarmless(word) {
			t.Errorf("%s would announce nothing", word)
		}
	}
}

func TestCommand(t *testing.T) {
	if got := Command(strings.Fields("tool --token abc -i eth0 --password")); !slices.Equal(got, []string{"tool", "-i", "eth0"}) {
		t.Errorf("got %q", got)
	}
}

// TestGuardStopsACarelessReader stores a secret in every way that a reader could.
func TestGuardStopsACarelessReader(t *testing.T) {
	const secret = "Xk29fjQ8Lm4Zp7Rw"
	at := func(text string) *fabric.Origin { return &fabric.Origin{Source: "a.txt", Text: text} }
	d := &fabric.Device{Name: "wombat7", Kind: fabric.Host}
	d.Hostname.Set("wombat7", at(secret+" wombat7 up"))
	p := d.Processes.At("1")
	p.Network.Set("IB "+secret, at("Using network IB "+secret))
	p.Version.Set(secret, at("version Bearer "+secret))
	p.Env.Set("HF", secret, at("HF="+secret))
	p.Env.Set("NCCL_IB_HCA", "=mlx5_0 JWT="+secret, at("NCCL_IB_HCA==mlx5_0 JWT="+secret))
	d.Interfaces.At("eth0 " + secret)
	e := &fabric.Evidence{Devices: []*fabric.Device{d}}
	e.Problems = []*fabric.Problem{{Kind: fabric.Damaged, Message: "cannot parse " + secret}}

	Guard(e)
	var snapshot strings.Builder
	if err := e.Write(&snapshot); err != nil || strings.Contains(snapshot.String(), secret) {
		t.Errorf("%v: %s", err, &snapshot)
	}
	for _, kept := range []string{"… wombat7 up", "Using network IB …", "NCCL_IB_HCA==mlx5_0 …", "cannot parse …"} {
		if !strings.Contains(snapshot.String(), kept) {
			t.Errorf("%q is lost: %s", kept, &snapshot)
		}
	}
}

func FuzzLine(f *testing.F) {
	f.Add("user admin password 7 é\xff https://a:b@c 0x", "admin")
	f.Fuzz(func(t *testing.T, line, name string) {
		const secret = "Xk29fjQ8Lm4Zp7Rw"
		if got := Line(line+" "+secret+" "+line, name); strings.Contains(got, secret) && !strings.Contains(name+line, secret) {
			t.Errorf("got %q", got)
		}
	})
}
