package eos

import (
	"testing"

	"rocectl/internal/fabric"
	"rocectl/internal/nos"
	"rocectl/internal/nos/stanza/stanzatest"
)

func TestRenderReadsBack(t *testing.T) {
	stanzatest.RoundTrips(t, System, func(in nos.Intent) bool {
		return !in.Adaptive && in.MTU <= 9214 && in.ECN.Min.Unit != fabric.InPercent && defaultClass(in.CNP.Priority) > defaultClass(in.RoCE.Priority)
	})
}

func TestRenderRefusesInjection(t *testing.T) { stanzatest.RefusesInjection(t, System) }
