package joblog

import (
	"regexp"
	"strings"
)

// frameworkMessage matches the start of what PyTorch says of NCCL, or repeats of its last warning.
var frameworkMessage = regexp.MustCompile(`\[Rank \d+\]|Watchdog caught|NCCL error in:|NCCL version |\bnccl\w+Error: |NET/|Got completion |Call to ibv_`)

// ownPart returns a log's line from where its message begins. Whatever comes before is from a writer that ended no line.
func ownPart(text string) string {
	m, found := parseMessage(text)
	if !found {
		if strings.HasPrefix(text, "NCCL") {
			return text
		}
		if at := frameworkMessage.FindStringIndex(text); at != nil {
			return text[at[0]:]
		}
		return text
	}
	level := strings.LastIndex(text[:strings.LastIndex(text, m.text)], "NCCL ")
	header := strings.LastIndex(text[:level], m.host+":"+m.pid+":")
	if m.host == "" || m.glued || m.stuck || header < 0 {
		return text[level:]
	}
	return text[header:]
}
