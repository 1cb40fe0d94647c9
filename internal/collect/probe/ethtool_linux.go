package probe

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"unsafe"

	"github.com/safchain/ethtool"
	"golang.org/x/sys/unix"

	"rocectl/internal/model/fabric"
)

// ringCounter matches the statistics of one software ring, of which a NIC has thousands. RDMA passes through none.
var ringCounter = regexp.MustCompile(`^(` + RingCounter + `)`)

func (t *task) linkCounters(netdev string) {
	values, err := ethtool.Stats(netdev)
	t.failed("the statistics of "+netdev, err)
	maps.DeleteFunc(values, func(name string, _ uint64) bool { return ringCounter.MatchString(name) })
	t.sample("ethtool -S "+netdev, values, func(d *fabric.Device) *fabric.List[fabric.Sample] { return &d.Interfaces.At(netdev).Samples })
}

// The structures and numbers of linux/ethtool.h. The ethtool package has no FEC or tunables.
type (
	pauseParam struct{ command, negotiate, rx, tx uint32 }
	fecParam   struct{ command, active, allowed, _ uint32 }
	tunable16  struct {
		command, id, kind, length uint32
		value                     uint16
	}
)

const (
	stormTunable, tunableU16 = 3, 2
	stormAuto, autoMillis    = 0xffff, 100
)

var fecModes = map[uint32]string{1 << 0: "off", 1 << 2: "off", 1 << 3: "rs", 1 << 4: "baser", 1 << 5: "llrs"}

func (t *task) linkSettings(netdev string) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.failed("ethtool settings", err)
		return
	}
	defer unix.Close(socket)
	ask := func(option string, request unsafe.Pointer, store func(*fabric.Interface, string), lacks func(*fabric.Interface, fabric.Status, *fabric.Origin)) {
		source, err := "ethtool "+option+" "+netdev, ethtoolRequest(socket, netdev, request)
		t.failed(source, err)
		t.keep(func(s *sheet) {
			if i := s.device.Interfaces.At(netdev); err == nil {
				store(i, source)
			} else if errors.Is(err, errors.ErrUnsupported) {
				lacks(i, fabric.Unsupported, t.origin(source, "not supported"))
			}
		})
	}

	pause := pauseParam{command: unix.ETHTOOL_GPAUSEPARAM}
	ask("-a", unsafe.Pointer(&pause), func(i *fabric.Interface, source string) {
		i.QoS.GlobalPause.Set(pause.rx|pause.tx != 0, t.origin(source, fmt.Sprintf("rx %d tx %d", pause.rx, pause.tx)))
	}, func(i *fabric.Interface, s fabric.Status, at *fabric.Origin) { i.QoS.GlobalPause.Mark(s, at) })

	fec := fecParam{command: unix.ETHTOOL_GFECPARAM}
	ask("--show-fec", unsafe.Pointer(&fec), func(i *fabric.Interface, source string) {
		if mode := fecModes[fec.active]; mode != "" {
			i.FEC.Set(mode, t.origin(source, "active "+mode))
		}
	}, func(i *fabric.Interface, s fabric.Status, at *fabric.Origin) { i.FEC.Mark(s, at) })

	storm := tunable16{command: unix.ETHTOOL_GTUNABLE, id: stormTunable, kind: tunableU16, length: 2}
	ask("--get-tunable", unsafe.Pointer(&storm), func(i *fabric.Interface, source string) {
		at, millis := t.origin(source, fmt.Sprint("pfc-prevention-tout ", storm.value)), int(storm.value)
		if millis == stormAuto {
			millis = autoMillis
		}
		if i.QoS.Watchdog.Set(millis > 0, at); millis > 0 {
			i.QoS.WatchdogMillis.Set(millis, at)
		}
	}, func(i *fabric.Interface, s fabric.Status, at *fabric.Origin) { i.QoS.Watchdog.Mark(s, at) })
}

func ethtoolRequest(socket int, netdev string, data unsafe.Pointer) error {
	request := struct {
		name [unix.IFNAMSIZ]byte
		data unsafe.Pointer
		_    [16]byte // the rest of struct ifreq's union
	}{data: data}
	copy(request.name[:unix.IFNAMSIZ-1], netdev)
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(socket), unix.SIOCETHTOOL, uintptr(unsafe.Pointer(&request))); errno != 0 {
		return errno
	}
	return nil
}
