package oracle

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/reply"
)

// Canonical returns a result in a form that is equal in any two processes that
// mean the same: without its workspace's folder, its opaque members, the order of
// its items, and the difference between nothing and an empty list.
func Canonical(result []byte, folder string) string {
	return canonical(reply.Decode([]byte(strings.ReplaceAll(string(result), folder, ""))))
}

func canonical(v any) string {
	var parts []string
	switch v := v.(type) {
	case nil:
		return ""
	case []any:
		ordered := true
		for _, item := range v {
			_, isObject := item.(map[string]any)
			parts, ordered = append(parts, canonical(item)), ordered && !isObject
		}
		if !ordered {
			slices.Sort(parts)
		}
		return enclose("[", parts, "]")
	case map[string]any:
		for key, member := range v {
			_, isList := member.([]any)
			if value := canonical(member); value != "" && key != "resultId" && (key != "data" || isList) {
				parts = append(parts, canonical(key)+":"+value)
			}
		}
		slices.Sort(parts)
		return enclose("{", parts, "}")
	}
	data, _ := json.Marshal(v) // It was decoded from JSON.
	return string(data)
}

func enclose(open string, parts []string, end string) string {
	if len(parts) == 0 {
		return ""
	}
	return open + strings.Join(parts, ",") + end
}
