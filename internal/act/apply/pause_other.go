//go:build !linux

package apply

import "errors"

func getPause(string) (string, error) { return "", errors.ErrUnsupported }

func setPause(_, _ string) error { return errors.ErrUnsupported }
