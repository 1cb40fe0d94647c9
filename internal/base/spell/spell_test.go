package spell

import "testing"

func TestNearest(t *testing.T) {
	known := []string{"version", "profile", "hosts", "mtu"}
	for word, want := range map[string]string{"profil": "profile", "MTU": "mtu", "host": "hosts", "vresion": "version"} {
		if got := Nearest(word, known); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}
