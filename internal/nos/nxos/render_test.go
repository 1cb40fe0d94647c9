package nxos

import (
	"testing"

	"rocectl/internal/fabric"
	"rocectl/internal/nos"
	"rocectl/internal/nos/stanza/stanzatest"
)

func TestRenderReadsBack(t *testing.T) {
	stanzatest.RoundTrips(t, System, func(in nos.Intent) bool {
		return in.ECN.Min.Unit == fabric.InBytes && in.RoCE.Priority != 0 && in.RoCE.Priority != 7 && in.CNP.Priority != 0
	})
}

func TestRenderRefusesInjection(t *testing.T) { stanzatest.RefusesInjection(t, System) }
