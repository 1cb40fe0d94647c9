package fabric_test

import (
	"cmp"
	"strings"
	"testing"

	"rocectl/internal/model/fabric"
)

func TestHideSecret(t *testing.T) {
	for value, want := range map[string]string{
		"https://me:hunter2@store/x": "…", "me:hun@ter=2@store:6379": "…", "store/x?sig=hunter2": "…", "redis://hunter2@store": "…",
		"host=a;Password=hunter2": "host=…", `{"api_key": "hunter2"}`: "…", "Bearer hunter2": "…", "106 # see https://wiki/hunter2": "106 # see …",
		"=mlx5_0:1,mlx5_1:1": "", "mlx5_?": "", "eth0.100@eth0": "", "[fd00::1]:2000": "", "allreduce:tree;ring": "", "/home/a@b/topo.xml": "",
	} {
		if got, want := fabric.HideSecret(value), cmp.Or(want, value); got != want {
			t.Errorf("%q became %q, want %q", value, got, want)
		}
	}
}

func FuzzHideSecret(f *testing.F) {
	f.Add("106 # ", "/x?a=b")
	f.Fuzz(func(t *testing.T, before, after string) {
		if got := fabric.HideSecret(before + "me:hunter2@" + after); strings.Count(got, "hunter2") > strings.Count(before, "hunter2") {
			t.Errorf("the password is in %q", got)
		}
	})
}
