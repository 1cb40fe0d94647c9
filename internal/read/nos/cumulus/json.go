package cumulus

import (
	"errors"
	"slices"
	"strings"

	"rocectl/internal/read/block"
)

func readJSON(b *block.Block) (understood, isJSON bool) {
	root, err := b.JSON()
	if root == nil {
		return false, false
	}
	var harm *damage
	if bad, ok := errors.AsType[*block.JSONError](err); ok {
		harm = &damage{bad.Line, bad.Reason}
	}
	if readConfig(b, jsonConfig(root), harm) {
		return true, true
	}
	if readLLDPD(b, root) || looksLikeState(root) && readState(b, plantJSON(root)) {
		harm.report(b)
		return true, true
	}
	return false, err == nil
}

// jsonConfig reads "nv config show -o json", and the REST API's root.
func jsonConfig(root *block.Node) []statement {
	isConfig := func(n *block.Node) bool {
		return n.Get("set") != nil || n.Get("qos", "roce", "mode") != nil || n.Get("qos", "roce", "enable") != nil ||
			n.Get("qos", "roce", "state") != nil || slices.ContainsFunc(n.Get("interface").All(), hasPortKey)
	}
	if !isConfig(root) && (!root.Array || !slices.ContainsFunc(root.All(), isConfig)) {
		return nil
	}
	// The API lists a profile that is not configured as an empty object.
	return slices.DeleteFunc(unwrap(flattenJSON(nil, root)), func(s statement) bool {
		return slices.Equal(s.words, []string{"qos", "roce"}) || len(s.words) > 0 && s.words[len(s.words)-1] == "pfc-watchdog"
	})
}

func hasPortKey(n *block.Node) bool { return strings.HasPrefix(n.Key, "swp") }

func flattenJSON(path []string, n *block.Node) []statement {
	if n.Key != "" {
		path = append(slices.Clip(path), n.Key)
	}
	if n.Value != "" {
		path = append(slices.Clip(path), n.Value)
	}
	if len(n.Children) == 0 {
		return []statement{{words: path, line: n.Line()}}
	}
	var statements []statement
	for _, child := range n.Children {
		statements = append(statements, flattenJSON(path, child)...)
	}
	return statements
}
