package render

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rocectl/internal/intent/design"
	"rocectl/internal/judge/fix"
	"rocectl/internal/testkit/testenv"
)

func parseDesign(tb testing.TB, text string) *design.Design {
	tb.Helper()
	d, err := design.Parse("fabric.yaml", strings.NewReader("version: 1\n"+text), nil)
	if err != nil {
		tb.Fatalf("%v in\n%s", err, text)
	}
	return d
}

// machine is a sysfs tree, with testdata/tool standing in for the programs that need a NIC.
// The tests under test/lab have the real dcb and kernel.
type machine struct {
	*testing.T
	root string
}

func newMachine(t *testing.T) machine {
	m := machine{t, t.TempDir()}
	tool, err := filepath.Abs("testdata/tool")
	m.check(err)
	for _, name := range []string{"dcb", "mlnx_qos", "ethtool", "ip", "uname", "sleep"} {
		m.link(tool, "bin/"+name)
	}
	m.write("hostname", "GPU1.example.org")
	m.write("proc/uptime", "30.00 0.00")
	return m
}

func (m machine) check(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m machine) path(name string) string {
	path := filepath.Join(m.root, name)
	m.check(os.MkdirAll(filepath.Dir(path), 0o755))
	return path
}

func (m machine) write(name, text string) {
	m.check(os.WriteFile(m.path(name), []byte(text+"\n"), 0o644))
}
func (m machine) link(to, name string) { m.check(os.Symlink(to, m.path(name))) }

func (m machine) read(name string) string {
	data, err := os.ReadFile(m.path(name))
	if !errors.Is(err, fs.ErrNotExist) {
		m.check(err)
	}
	return strings.TrimSpace(string(data))
}

// wire adds a physical netdev as it leaves the factory.
func (m machine) wire(net string) {
	for name, value := range map[string]string{
		"mtu": "1500", "speed": "400000", "flags": "0x1003", "dcbx": "ieee", "pause": "on", "pfc": "0 0 0 0 0 0 0 0", "app": "",
		"ecn/roce_np/enable/3": "0", "ecn/roce_rp/enable/3": "1", "ecn/roce_np/cnp_dscp": "4", "ecn/roce_np/cnp_802p_prio": "6", "ecn/roce_rp/rpg_ai_rate": "5",
	} {
		m.write("sys/class/net/"+net+"/"+name, value)
	}
}

func (m machine) device(dev, net, pci string) {
	dir := "sys/class/infiniband/" + dev
	m.write("sys/devices/"+pci+"/vendor", "0x15b3")
	m.link("../../../devices/"+pci, dir+"/device")
	m.write(dir+"/ports/1/link_layer", "Ethernet")
	m.write(dir+"/ports/1/state", "4: ACTIVE")
	m.write(dir+"/hca_type", "MT4129")
	m.write(dir+"/ports/1/gids/0", "0000:0000:0000:0000:0000:ffff:0a00:0001")
	m.write(dir+"/ports/1/gid_attrs/ndevs/0", net)
	m.write(dir+"/tc/1/traffic_class", "")
	m.write("sys/kernel/config/rdma_cm/"+dev+"/ports/1/default_roce_tos", "0")
	m.write("sys/kernel/config/rdma_cm/"+dev+"/ports/1/default_roce_mode", "RoCE v2")
}

func (m machine) nic(dev, net, pci string) {
	m.wire(net)
	m.device(dev, net, pci)
}

// run runs a design's script, and returns what it printed and the commands that changed something.
func (m machine) run(text string, tool fix.Tool, wantExit int, args ...string) (output, writes string) {
	m.Helper()
	script, err := Host(parseDesign(m, text), "", tool)
	m.check(err)
	return m.runScript(script, wantExit, args...)
}

func (m machine) runScript(script string, wantExit int, args ...string) (output, writes string) {
	m.Helper()
	// The driver prints a class with a prefix, which a plain file must be given.
	script = strings.NewReplacer("/proc/", m.root+"/proc/", "/sys/", m.root+"/sys/", "{ echo 106 > /sys/class", "{ echo Global tclass=106 > "+m.root+"/sys/class").Replace(script)
	m.write("host.sh", script)
	m.write("writes", "")
	cmd := exec.CommandContext(m.Context(), testenv.Program(m, "sh"), append([]string{"host.sh"}, args...)...)
	cmd.Dir, cmd.Env = m.root, append(os.Environ(), "MACHINE="+m.root, "PATH="+m.path("bin")+":"+os.Getenv("PATH"))
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != wantExit {
		m.Fatalf("%v, want exit %d:\n%s", err, wantExit, printed)
	}
	return string(printed), m.read("writes")
}

func (m machine) want(got, want string) {
	m.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		m.Errorf("(-want +got)\n%s", diff)
	}
}

func (m machine) wantIn(got string, parts ...string) {
	m.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			m.Errorf("no %q in\n%s", part, got)
		}
	}
}

func TestHostScriptWritesOnlyWhatDiffers(t *testing.T) {
	const text = "profile: lossless\nmtu: 9000\nqos: {dcqcn: {rpg_ai_rate: 50}}\nhosts:\n- {names: 'gpu[1-20]', rails: mlx5_0}\n"
	const changes = `mlx5_0/1 eth0: mtu 1500 -> 9000
mlx5_0/1 eth0: dcbx firmware -> host
mlx5_0/1 eth0: global-pause on -> off
mlx5_0/1 eth0: pfc none -> 3
mlx5_0/1 eth0: trust pcp -> dscp
mlx5_0/1 eth0: dscp-map.26 none -> 3
mlx5_0/1 eth0: dscp-map.48 none -> 6
mlx5_0/1 eth0: ecn-notify.3 off -> on
mlx5_0/1 eth0: cnp-dscp 4 -> 48
mlx5_0/1 eth0: cc-param.rpg_ai_rate 5 -> 50
mlx5_0/1 eth0: traffic-class unset -> 106
mlx5_0/1 eth0: cm-tos 0 -> 106
`
	for tool, repair := range map[fix.Tool]string{fix.DCB: "dcb app replace dev eth0 dscp-prio 26:3", fix.MlnxQoS: "mlnx_qos -i eth0 --dscp2prio set,26,3"} {
		t.Run(string(tool), func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			m.nic("mlx5_0", "eth0", "0000:18:00.0")
			m.nic("mlx5_1", "eth1", "0000:19:00.0")

			output, writes := m.run(text, tool, 0, "--dry-run")
			m.want(output+writes+m.read("sys/class/net/eth0/ecn/roce_np/cnp_dscp"), changes+"12 to change, 0 failed\n4")
			output, _ = m.run(text, tool, 0)
			m.want(output, changes+"12 changed, 0 failed\n")
			m.want(m.read("sys/class/net/eth0/pfc")+", "+m.read("sys/class/net/eth1/pfc"), "0 0 0 1 0 0 0 0, 0 0 0 0 0 0 0 0")
			output, writes = m.run(text, tool, 0)
			m.want(output+writes, "0 changed, 0 failed\n")

			m.write("sys/class/infiniband/mlx5_0/tc/1/traffic_class", "Global tclass=104") // the same DSCP
			m.write("sys/class/net/eth0/app", "26 3\n26 5\n48 6")
			output, writes = m.run(text, tool, 0)
			m.want(output+writes, "mlx5_0/1 eth0: dscp-map.26 3,5 -> 3\n1 changed, 0 failed\n"+repair)
		})
	}
}

// netdevsSet lists those whose MTU the script changes.
func netdevsSet(output string) string {
	var nets []string
	for _, m := range regexp.MustCompile(`(\S+): mtu 1500 ->`).FindAllStringSubmatch(output, -1) {
		nets = append(nets, m[1])
	}
	return strings.Join(nets, " ")
}

func TestHostScriptFindsRails(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.nic("mlx5_0", "eth0", "0000:18:00.0")
	m.nic("mlx5_1", "eth1", "0000:19:00.0")
	m.nic("mlx5_10", "eth10", "0000:19:00.1")
	m.write("sys/devices/0000:19:00.1/physfn", "")
	m.nic("mlx5_2", "ib0", "0000:1a:00.0")
	m.write("sys/class/infiniband/mlx5_2/ports/1/link_layer", "InfiniBand")
	m.device("mlx5_bond_0", "bond0", "0000:1b:00.0")
	m.write("sys/class/net/bond0/mtu", "1500")
	for _, net := range []string{"eth3", "eth4"} {
		m.wire(net)
		m.link("../"+net, "sys/class/net/bond0/lower_"+net)
	}
	for rails, want := range map[string]string{
		"rails: mlx5_1": "eth1", "rails: mlx5_0/1": "eth0", "rails: eth1": "eth1", "rails: '0000:18:00.0,19:00.0'": "eth0 eth1",
		"rails: eth4": "bond0", "speed: 400G": "eth0 eth1 bond0",
	} {
		output, _ := m.run("mtu: 9000\nhosts:\n- {names: gpu1, "+rails+"}\n", fix.DCB, 0, "--dry-run")
		m.want(rails+" "+netdevsSet(output), rails+" "+want)
	}
	_, writes := m.run("profile: lossless\nmtu: 9000\nhosts:\n- {names: gpu1, rails: mlx5_bond_0}\n", fix.DCB, 0)
	m.wantIn(writes, "ip link set dev bond0 mtu 9000", "dcb pfc set dev eth3 ", "dcb pfc set dev eth4 ")
}

func TestHostScriptReportsFailuresAndGoesOn(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	for _, n := range []string{"0", "1", "2"} {
		m.nic("mlx5_"+n, "eth"+n, "0000:18:00."+n)
	}
	m.write("sys/class/net/eth0/deaf", "")
	m.check(os.Remove(m.path("sys/class/net/eth1/pfc")))
	m.check(os.RemoveAll(m.path("sys/class/infiniband/mlx5_2/tc")))
	output, _ := m.run("profile: lossless\nhosts:\n- {names: gpu1, rails: 'mlx5_[9,0-2]'}\n", fix.DCB, 1)
	m.wantIn(output, "mlx5_9: no such RoCE port", "eth0: pfc is none after writing 3", "eth1: cannot read pfc",
		"mlx5_2/1: left alone, as they cannot be read here: traffic-class\n")
	m.want(m.read("sys/class/net/eth1/pause"), "on")
	m.want(m.read("sys/class/infiniband/mlx5_0/tc/1/traffic_class")+m.read("sys/class/net/eth2/pfc"), "0 0 0 1 0 0 0 0")
}

func TestHostScriptChoosesItsGroup(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.nic("mlx5_0", "eth0", "0000:18:00.0")
	const text = "hosts:\n- {names: 'esac,gpu[2-30]', mtu: 9000}\n- {names: gpu1, mtu: 4200}\n- {names: login}\n"
	for host, want := range map[string]string{"gpu1": "-> 4200", "GPU30.example.org": "-> 9000", "login": "0 to change", "gpu31": "gpu31 is not in the design"} {
		m.write("hostname", host)
		output, _ := m.run(text, fix.DCB, 0, "--dry-run")
		m.wantIn(output, want)
	}
}

func TestHostScriptTakesNamesAsText(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.nic("mlx5_0", "eth0", "0000:18:00.0")
	d := parseDesign(t, "mtu: 9000\nhosts:\n- {names: gpu1}\n")
	d.Hosts[0].Names = append(d.Hosts[0].Names, "$(touch ran)")
	d.Host("gpu1").Rails = []string{"$(touch ran)", "a';touch ran;'", "*"}
	script, err := Host(d, "", fix.DCB)
	m.check(err)
	output, _ := m.runScript(script, 1)
	m.wantIn(output, "$(touch ran): no such RoCE port", "0 changed, 3 failed")
	if _, err := os.Stat(m.path("ran")); err == nil {
		t.Error("a name was run")
	}
}
