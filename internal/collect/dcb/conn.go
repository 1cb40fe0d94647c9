package dcb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"syscall"

	"github.com/mdlayher/netlink"
)

// Numbers from linux/rtnetlink.h and linux/dcbnl.h.
const (
	familyRoute                         = 0
	typeGet, typeSet netlink.HeaderType = 78, 79

	cmdSet, cmdGet, cmdGetMode, cmdSetMode, cmdDelete = 20, 21, 22, 23, 27

	attrNetdev, attrIEEE, attrMode         = 1, 13, 14
	attrETS, attrPFC, attrApps, attrBuffer = 1, 2, 3, 10 // within attrIEEE
	attrApp                                = 1           // within attrApps

	headerSize = 4 // struct dcbmsg
)

// Conn is a connection to the kernel.
type Conn struct{ netlink *netlink.Conn }

// Dial opens a connection. It fails on any system but Linux.
func Dial() (*Conn, error) {
	c, err := netlink.Dial(familyRoute, nil)
	if err != nil {
		return nil, err
	}
	return &Conn{c}, nil
}

// Close ends the connection.
func (c *Conn) Close() error { return c.netlink.Close() }

// Settings returns what netdev is set to.
func (c *Conn) Settings(netdev string) (Settings, error) {
	data, err := c.ask(typeGet, cmdGet, netdev, attrIEEE, nil)
	if err != nil {
		return Settings{}, err
	}
	return decodeSettings(data)
}

// Mode returns who runs DCBX on netdev.
func (c *Conn) Mode(netdev string) (Mode, error) {
	data, err := c.ask(typeGet, cmdGetMode, netdev, attrMode, nil)
	if err != nil {
		return 0, err
	}
	return Mode(data[0]), nil
}

// SetMode changes who runs DCBX.
func (c *Conn) SetMode(netdev string, m Mode) error {
	status, err := c.ask(typeSet, cmdSetMode, netdev, attrMode, func(e *netlink.AttributeEncoder) { e.Uint8(attrMode, uint8(m)) })
	if err == nil && status[0] != 0 {
		return fmt.Errorf("dcb %s: the driver refused DCBX mode %#x", netdev, uint8(m))
	}
	return err
}

// SetPFC replaces all of PFC, so start from what Settings gave. On mlx5 a changed Enabled takes the link down and up.
func (c *Conn) SetPFC(netdev string, pfc PFC) error {
	return c.change(cmdSet, netdev, structure(attrPFC, pfc))
}

// AddApps adds entries, beside any others for the same protocol. It stops at one that exists, with fs.ErrExist.
func (c *Conn) AddApps(netdev string, apps ...App) error {
	return c.change(cmdSet, netdev, table(apps))
}

// DeleteApps removes entries. It stops at one that does not exist, with fs.ErrNotExist.
// mlx5 sends a code point whose entry in force is removed to priority 0, so add its new entry first.
func (c *Conn) DeleteApps(netdev string, apps ...App) error {
	return c.change(cmdDelete, netdev, table(apps))
}

type attributes = func(*netlink.AttributeEncoder) error

func structure[T PFC | App](kind uint16, value T) attributes {
	return func(e *netlink.AttributeEncoder) error {
		e.Do(kind, func() ([]byte, error) { return binary.Append(nil, binary.NativeEndian, value) })
		return nil
	}
}

func table(apps []App) attributes {
	return func(e *netlink.AttributeEncoder) error {
		e.Nested(attrApps, func(e *netlink.AttributeEncoder) (err error) {
			for _, app := range apps {
				err = errors.Join(err, structure(attrApp, app)(e))
			}
			return err
		})
		return nil
	}
}

// change sends new settings. The driver's refusal is no netlink error: it comes as the low byte of a negative errno.
func (c *Conn) change(command uint8, netdev string, settings attributes) error {
	status, err := c.ask(typeSet, command, netdev, attrIEEE, func(e *netlink.AttributeEncoder) { e.Nested(attrIEEE, settings) })
	if err == nil && status[0] != 0 {
		return fmt.Errorf("dcb %s: the driver refused: %w", netdev, syscall.Errno(-status[0]))
	}
	return err
}

// ask makes a request, and returns one attribute of the answer, which is never empty.
func (c *Conn) ask(kind netlink.HeaderType, command uint8, netdev string, want uint16, more func(*netlink.AttributeEncoder)) ([]byte, error) {
	e := netlink.NewAttributeEncoder()
	e.String(attrNetdev, netdev)
	if more != nil {
		more(e)
	}
	body, err := e.Encode()
	if err != nil {
		return nil, err
	}
	answers, err := c.netlink.Execute(netlink.Message{
		Header: netlink.Header{Type: kind, Flags: netlink.Request}, Data: append([]byte{0, command, 0, 0}, body...),
	})
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	if err != nil {
		return nil, fmt.Errorf("dcb %s: %w", netdev, err)
	}
	for _, answer := range answers {
		d, err := netlink.NewAttributeDecoder(answer.Data[min(headerSize, len(answer.Data)):])
		for err == nil && d.Next() {
			if data := d.Bytes(); d.Type() == want && len(data) > 0 {
				return data, nil
			}
		}
	}
	return nil, fmt.Errorf("dcb %s: the kernel's answer lacks attribute %d", netdev, want)
}

func decodeSettings(data []byte) (s Settings, err error) {
	d, err := netlink.NewAttributeDecoder(data)
	if err != nil {
		return s, err
	}
	for d.Next() {
		switch d.Type() {
		case attrPFC:
			s.PFC = decode[PFC](d)
		case attrETS:
			s.ETS = decode[ETS](d)
		case attrBuffer:
			s.Buffer = decode[Buffer](d)
		case attrApps:
			d.Nested(func(d *netlink.AttributeDecoder) error {
				for d.Next() {
					if d.Type() == attrApp {
						s.Apps = append(s.Apps, *decode[App](d))
					}
				}
				return nil
			})
		}
	}
	return s, d.Err()
}

func decode[T PFC | ETS | Buffer | App](d *netlink.AttributeDecoder) *T {
	value := new(T)
	d.Do(func(data []byte) error {
		_, err := binary.Decode(data, binary.NativeEndian, value)
		return err
	})
	return value
}
