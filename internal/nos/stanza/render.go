package stanza

import (
	"errors"
	"fmt"

	"rocectl/internal/fabric"
	"rocectl/internal/nos"
	"rocectl/internal/roce"
)

// ECN is the profiles' curve in whole kbytes, the unit that published configs use.
var ECN = fabric.ECN{Min: fabric.ByteThreshold(150 * roce.KiB), Max: fabric.ByteThreshold(1500 * roce.KiB), Probability: 100}

// CheckClasses refuses classes that are out of range, or that would put CNPs in RoCE's queue.
func CheckClasses(in nos.Intent) error {
	switch {
	case max(in.RoCE.DSCP, in.CNP.DSCP) >= roce.DSCPs || max(in.RoCE.Priority, in.CNP.Priority) >= roce.Priorities:
		return errors.New("a DSCP is 0 to 63 and a priority 0 to 7")
	case in.RoCE.DSCP == in.CNP.DSCP || in.RoCE.Priority == in.CNP.Priority:
		return errors.New("CNPs need a DSCP and a priority of their own")
	}
	return nil
}

// CurveText writes a curve's thresholds in the first of the units that gives both exactly.
func CurveText(e fabric.ECN, units ...string) (string, error) {
	if e.Min.Amount < 1 || e.Max.Amount < e.Min.Amount || e.Probability < 1 || e.Probability > 100 {
		return "", fmt.Errorf("ECN %s needs a minimum from 1 up to its maximum, and a probability from 1%% to 100%%", e)
	}
	for _, unit := range units {
		scale := thresholdUnits[unit]
		low, high := e.Min.Amount/scale.Amount, e.Max.Amount/scale.Amount
		if e.Min.Unit == scale.Unit && e.Max.Unit == scale.Unit && low*scale.Amount == e.Min.Amount && high*scale.Amount == e.Max.Amount && high <= maxAmount {
			return fmt.Sprintf("minimum-threshold %d %s maximum-threshold %d %s", low, unit, high, unit), nil
		}
	}
	return "", fmt.Errorf("ECN %s cannot be written in one of the units %v", e, units)
}
