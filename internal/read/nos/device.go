package nos

import (
	"errors"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/read/block"
)

// SetModel records a switch's model, and its ASIC if the model tells that.
func SetModel(d *fabric.Device, model string, at *fabric.Origin) {
	d.Model.Set(model, at)
	if asic, ok := roce.ASIC(model); ok {
		d.ASIC.Set(asic, at)
	}
}

// ReportDamage lists the place at which a block's JSON breaks off, if err says that it does.
func ReportDamage(b *block.Block, err error) {
	if harm, damaged := errors.AsType[*block.JSONError](err); damaged {
		b.Problem(fabric.Damaged, harm.Line, "%s", harm.Reason)
	}
}
