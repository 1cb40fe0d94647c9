package remote

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func TestScriptHidesSecrets(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the script is for Linux")
	}
	cmd := exec.Command("sh", "-c", strings.TrimSuffix(Request{}.Script(), "main\n")+"hide_secrets")
	cmd.Stdin = strings.NewReader("NCCL_IB_PKEY=1\nNCCL_OTEL_HEADERS=hunter2\nNCCL_STORE=me:hunter2@store\nNCCL_SINK=a=b;Token=hunter2\n" +
		"# NCCL_A=hunter2\nNCCL_IB_TC=106 # https://wiki/hunter2\nNCCL_IB_HCA==mlx5_0:1\n")
	const want = "NCCL_IB_PKEY=1\nNCCL_STORE=…\nNCCL_SINK=a=…\nNCCL_IB_TC=106 # …\nNCCL_IB_HCA==mlx5_0:1\n"
	if got, err := cmd.CombinedOutput(); err != nil || string(got) != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}
