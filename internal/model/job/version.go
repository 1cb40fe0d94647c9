package job

import (
	"fmt"
	"slices"
)

// Version is an NCCL release.
type Version [3]int

// The releases that changed what rules depend on.
var (
	ChoosesGID      = Version{2, 21, 0} // before it, the default GID index is 0
	FindsPeerMemory = Version{2, 23, 4} // before it, a loaded nvidia_peermem can be missed
	SkipsEmptyGIDs  = Version{2, 26, 2} // before it, a GID slot of another namespace stops the scan
)

// ParseVersion reads "2.21.5", with any suffix. Parts that are missing are 0.
func ParseVersion(s string) Version {
	var v Version
	_, _ = fmt.Sscanf(s, "%d.%d.%d", &v[0], &v[1], &v[2])
	return v
}

// Before reports whether v is older than other.
func (v Version) Before(other Version) bool { return slices.Compare(v[:], other[:]) < 0 }

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }

// Older reports whether the member is known to run a release before v.
func (m *Member) Older(v Version) bool { return m.Version.Has() && m.Version.Value.Before(v) }
