package probe

import (
	"errors"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"rocectl/internal/model/fabric"
)

const (
	rdmaClass    = "/sys/class/infiniband/"
	netClass     = "/sys/class/net/"
	pciDevices   = "/sys/bus/pci/devices/"
	hostnameFile = "/proc/sys/kernel/hostname"

	maxFile = 8 << 20 // bytes; a process's environment and memory map are the longest
)

var errTooLong = errors.New("it is over the limit of 8 MiB")

// readText returns an attribute without the space around it.
func readText(path string) (string, error) { return readTextAt(unix.AT_FDCWD, path) }

// readTextAt takes three system calls, where os.ReadFile takes ten: a host has thousands of GID slots.
func readTextAt(folder int, name string) (string, error) {
	fd, err := unix.Openat(folder, name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer unix.Close(fd)
	var page [4096]byte // the most that sysfs gives
	n, err := unix.Read(fd, page[:])
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(string(page[:n])), nil
}

// listFolder returns a folder's names in natural order, or none if it cannot be read.
func listFolder(path string) []string {
	folder, names := openFolder(path)
	if folder != nil {
		folder.Close()
	}
	slices.SortFunc(names, fabric.CompareNames)
	return names
}

// openFolder returns nil if the folder cannot be opened.
func openFolder(path string) (*os.File, []string) {
	folder, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, nil
	}
	names, _ := folder.Readdirnames(0) // as many as there were before an error
	return folder, names
}

// eachFile reads every file of a folder, in no order.
func eachFile(path string, take func(name, value string, err error)) {
	folder, names := openFolder(path)
	if folder == nil {
		return
	}
	defer folder.Close()
	fd := int(folder.Fd())
	for _, name := range names {
		value, err := readTextAt(fd, name)
		take(name, value, err)
	}
}
