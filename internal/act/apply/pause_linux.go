package apply

import (
	"fmt"
	"slices"

	"github.com/safchain/ethtool"

	"rocectl/internal/model/fabric"
)

// pauseWords names the states of global pause: bit 0 is receiving, and bit 1 sending.
var pauseWords = []string{fabric.Off, "rx", "tx", fabric.On}

func getPause(netdev string) (string, error) {
	tool, err := ethtool.NewEthtool()
	if err != nil {
		return "", err
	}
	defer tool.Close()
	pause, err := tool.GetPause(netdev)
	return pauseWords[min(pause.RxPause, 1)|min(pause.TxPause, 1)<<1], err
}

func setPause(netdev, value string) error {
	state := slices.Index(pauseWords, value)
	if state < 0 {
		return fmt.Errorf("%q is no state of global pause", value)
	}
	tool, err := ethtool.NewEthtool()
	if err != nil {
		return err
	}
	defer tool.Close()
	pause, err := tool.GetPause(netdev)
	if err == nil {
		pause.RxPause, pause.TxPause = uint32(state&1), uint32(state>>1)
		_, err = tool.SetPause(netdev, pause)
	}
	return err
}
