package probe

import (
	"encoding/binary"
	"errors"
	"fmt"
	"testing"

	"golang.org/x/sys/unix"
)

// kernelWith answers as a NIC does that has many ring counters, and one of the port last. It gains grown once it is asked.
func kernelWith(count, grown int) func([]byte) error {
	order := binary.NativeEndian
	return func(request []byte) error {
		switch order.Uint32(request) {
		case unix.ETHTOOL_GSSET_INFO:
			order.PutUint32(request[16:], uint32(count))
			count += grown
		case unix.ETHTOOL_GSTRINGS:
			order.PutUint32(request[8:], uint32(count))
			for i := range count - 1 {
				copy(request[12+32*i:], fmt.Sprintf("rx%d_packets", i))
			}
			copy(request[12+32*(count-1):], "rx_prio3_pause")
		case unix.ETHTOOL_GSTATS:
			order.PutUint32(request[4:], uint32(count))
			order.PutUint64(request[8+8*(count-1):], 77)
		}
		return nil
	}
}

func TestANICWithVeryManyCounters(t *testing.T) {
	values, err := readStatistics(kernelWith(80_000, 0))
	if err != nil || len(values) != 1 || values["rx_prio3_pause"] != 77 {
		t.Errorf("got %d values, %v", len(values), err)
	}
	if _, err := readStatistics(kernelWith(1000, 317)); !errors.Is(err, errStatisticsChanged) {
		t.Errorf("with a channel added meanwhile: %v", err)
	}
}
