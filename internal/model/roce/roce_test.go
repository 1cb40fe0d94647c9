package roce

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestMarking(t *testing.T) {
	if ToS(104).DSCP() != 26 || ToS(106).DSCP() != 26 || ToS(26).DSCP() != 6 || DSCP(26).ToS() != 106 {
		t.Error("ToS and DSCP do not convert by two bits")
	}
	for text, want := range map[string]DSCP{"26": 26, "af31": 26, "CS3": 24, "CS6": 48, "ef": 46, "default": 0} {
		if got, err := ParseDSCP(text); got != want || err != nil {
			t.Errorf("ParseDSCP(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "64", "-1", "AF51"} {
		if _, err := ParseDSCP(text); err == nil {
			t.Errorf("ParseDSCP(%q) succeeded", text)
		}
	}
}

func TestPayload(t *testing.T) {
	for link, want := range map[MTU]MTU{300: 0, 1119: 512, 1500: 1024, 2144: 2048, 4096: 2048, 4191: 2048, 4192: 4096, 9000: 4096} {
		if got := link.Payload(); got != want {
			t.Errorf("MTU %d gives %d, want %d", link, got, want)
		}
	}
	if v4, v6 := MaxPayload.Packet(false), MaxPayload.Packet(true); v4 != 4160 || v6 != 4180 {
		t.Errorf("largest packets are %d and %d", v4, v6)
	}
}

func TestGoodput(t *testing.T) {
	for _, c := range []struct {
		payload MTU
		e       Encapsulation
		want    float64
	}{{4096, Encapsulation{}, 392.1}, {1024, Encapsulation{}, 370.3}, {2048, Encapsulation{VLAN: true}, 383.9}, {4096, Encapsulation{IPv6: true}, 390.3}} {
		if got := Goodput(400*Gbps, c.payload, c.e); math.Abs(got-c.want) > 0.06 {
			t.Errorf("Goodput(%d, %+v) = %.2f, want %.1f", c.payload, c.e, got, c.want)
		}
	}
}

func TestLargeSizes(t *testing.T) {
	for text, want := range map[string]Bytes{"2TiB": 2 << 40, "3TB": 3e12, "1536GiB": 3 << 39} {
		if got, err := ParseBytes(text); got != want || err != nil || got.String() != text {
			t.Errorf("ParseBytes(%q) = %d (%[2]s), %v", text, got, err)
		}
	}
}

func TestUnitsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := Bytes(rapid.Int64Range(0, 1<<40).Draw(t, "size"))
		if got, err := ParseBytes(size.String()); got != size || err != nil {
			t.Errorf("%s reads back as %d, %v", size, got, err)
		}
		speed := Speed(rapid.Int64Range(1, 3_200_000).Draw(t, "speed"))
		if got, err := ParseSpeed(speed.String()); got != speed || err != nil {
			t.Errorf("%s reads back as %d, %v", speed, got, err)
		}
		set := PrioritySet(rapid.Uint8().Draw(t, "set"))
		if got, err := ParsePrioritySet(set.String()); got != set || err != nil {
			t.Errorf("%s reads back as %s, %v", set, got, err)
		}
	})
	if _, err := ParseSpeed("400"); err == nil {
		t.Error("a speed without a unit was accepted")
	}
}

// readsBack checks that what parse accepts is read again, the same, from the text that it prints as.
func readsBack[T comparable](t *testing.T, text string, parse func(string) (T, error)) {
	t.Helper()
	if value, err := parse(text); err == nil {
		if again, err := parse(fmt.Sprint(value)); again != value || err != nil {
			t.Errorf("%q gave %v, which reads back as %v, %v", text, value, again, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"150KB", "1.5 TiB", "2.5Gb/s", "af31", "3,4", "none", "MSN4600C"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const exact = 1 << 50 // a float64 rounds what is much larger
		if size, _ := ParseBytes(text); size < exact {
			readsBack(t, text, ParseBytes)
		}
		if speed, _ := ParseSpeed(text); speed < exact {
			readsBack(t, text, ParseSpeed)
		}
		readsBack(t, text, ParseDSCP)
		readsBack(t, text, ParsePrioritySet)
		if asic, known := ASIC(text); known == (asic == "") {
			t.Errorf("%q has the ASIC %q, %v", text, asic, known)
		}
	})
}
