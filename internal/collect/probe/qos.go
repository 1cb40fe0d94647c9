package probe

import (
	"errors"
	"fmt"

	"rocectl/internal/collect/dcb"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

func (t *task) dcb(netdev, driver string) {
	conn, err := dcb.Dial()
	if err != nil {
		t.failed("DCB settings", err)
		return
	}
	defer conn.Close()
	at := func(part, format string, args ...any) *fabric.Origin {
		return t.origin("dcb "+part+" "+netdev, fmt.Sprintf(format, args...))
	}
	settings, err := conn.Settings(netdev)
	t.failed("the DCB settings of "+netdev, err)
	if errors.Is(err, errors.ErrUnsupported) {
		t.keep(func(s *sheet) { lacksDCB(&s.device.Interfaces.At(netdev).QoS, at("app", "not supported")) })
	}
	if err != nil {
		return
	}
	t.keep(func(s *sheet) { storeDCB(s.device.Interfaces.At(netdev), settings, driver, at) })

	mode, err := conn.Mode(netdev)
	if t.failed("the DCBX mode of "+netdev, err); err == nil {
		t.keep(func(s *sheet) {
			byFirmware := mode&dcb.Host == 0
			s.device.Interfaces.At(netdev).QoS.FirmwareQoS.Set(byFirmware, at("dcbx", "mode %#x, run by firmware: %t", uint8(mode), byFirmware))
		})
	}
}

func lacksDCB(q *fabric.QoS, at *fabric.Origin) {
	q.Trust.Mark(fabric.Unsupported, at)
	q.DSCP.Mark(fabric.Unsupported, at)
	q.PFC.Mark(fabric.Unsupported, at)
	q.FirmwareQoS.Mark(fabric.Unsupported, at)
	q.BufferTotal.Mark(fabric.Unsupported, at)
}

func storeDCB(i *fabric.Interface, s dcb.Settings, driver string, at func(part, format string, args ...any) *fabric.Origin) {
	q := &i.QoS
	if table, trusted := s.Apps.DSCP(); trusted {
		from := at("app", "dscp-prio %s", table)
		q.Trust.Set(fabric.TrustDSCP, from)
		q.DSCP.Set(table, from)
	} else {
		q.Trust.Set(fabric.TrustPCP, at("app", "no DSCP entry, so trust pcp"))
	}
	if pfc := s.PFC; pfc != nil {
		from := at("pfc", "lossless priorities %s, delay %d", pfc.Enabled, pfc.Delay)
		q.PFC.Set(pfc.Enabled, from)
		q.PFCCapacity.Set(int(pfc.Capacity), from)
		if driver == mlx5 && pfc.Delay > 0 {
			i.CableMetres.Set(int(pfc.Delay), from)
		}
	}
	if ets := s.ETS; ets != nil {
		queues, shares := at("ets", "prio-tc %d", ets.Queue), at("ets", "tsa %d bw %d", ets.Algorithm, ets.Weight)
		for n := range roce.Priorities {
			q.Queues.Set(roce.Priority(n), ets.Queue[n], queues)
			switch ets.Algorithm[n] {
			case dcb.Strict, dcb.Vendor:
				q.Schedule.Set(roce.Queue(n), fabric.Schedule{Strict: ets.Algorithm[n] == dcb.Strict}, shares)
			case dcb.Weighted:
				q.Schedule.Set(roce.Queue(n), fabric.Schedule{Weight: int(ets.Weight[n])}, shares)
			}
		}
	}
	if buffer := s.Buffer; buffer != nil {
		use, sizes := at("buffer", "prio-buffer %d", buffer.OfPriority), at("buffer", "sizes %d of %d", buffer.Size, buffer.Total)
		q.BufferTotal.Set(roce.Bytes(buffer.Total), sizes)
		for n := range roce.Priorities {
			q.Buffers.Set(roce.Priority(n), int(buffer.OfPriority[n]), use)
			q.BufferSizes.Set(n, roce.Bytes(buffer.Size[n]), sizes)
		}
	}
}
