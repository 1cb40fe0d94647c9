package junos

import (
	"fmt"
	"strings"
	"testing"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/read/nos"
	"rocectl/internal/testkit/nostest"
)

func percentCurve(low, high int64, probability int) fabric.ECN {
	return fabric.ECN{
		Min: fabric.Threshold{Amount: low, Unit: fabric.InPercent}, Max: fabric.Threshold{Amount: high, Unit: fabric.InPercent}, Probability: probability,
	}
}

func TestRenderedConfigReadsBack(t *testing.T) {
	for seed := range 200 {
		in := nostest.Intents(true, "et-0/0/1", "et-0/0/2:1", "ae3").Example(seed)
		in.ECN = percentCurve(in.ECN.Min.Amount%50, 51+in.ECN.Max.Amount%50, in.ECN.Probability)
		in.MTU = min(in.MTU, maxMTU)
		text, err := System.Render(in)
		if err != nil {
			t.Fatal(err)
		}
		pfc := only(in.Lossless, roce.SetOf(in.RoCE.Priority))
		// Without its host name the text is only part of a config, and no default is known.
		for _, text := range []string{text, strings.Replace(text, "set system host-name", "#", 1)} {
			s := nostest.Read(t, System, "", text)
			nostest.Equal(t, s.Kinds(), "")
			for _, port := range in.Ports {
				s.Expect(port, in.RoCE.DSCP, fmt.Sprintf("priority=%d queue=4 pfc=%s watchdog=%v ecn=%s mtu=%d", in.RoCE.Priority, pfc, in.Lossless, in.ECN, in.MTU))
				s.Expect(port, in.CNP.DSCP, fmt.Sprintf("priority=%d queue=3 strict=true lossless=false", in.CNP.Priority))
				nostest.Equal(t, s.At(port).Wire.QoS.AdaptiveRouting.Value, in.Adaptive)
			}
		}
	}
}

func TestRenderRefuses(t *testing.T) {
	good := nostest.Plain("et-0/0/1")
	good.ECN = percentCurve(55, 90, 100)
	nostest.Refuses(t, System, good, map[string]func(*nos.Intent){
		"MTU of 9216": func(in *nos.Intent) { in.MTU = 9216 },
		"percentages": func(in *nos.Intent) { in.ECN.Min = fabric.ByteThreshold(roce.MiB) },
		"below":       func(in *nos.Intent) { in.ECN.Min = in.ECN.Max },
	})
}
