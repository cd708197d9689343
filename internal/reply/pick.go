// Package reply reads what servers send back: the values that references pick,
// and the places and edits that a reply points at.
package reply

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/lspproxy/lspproxy/testcase"
)

// Decode returns the JSON value in data with its numbers as written, or nil.
func Decode(data []byte) any {
	var v any
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	if dec.Decode(&v) != nil {
		return nil
	}
	return v
}

// Pick lists the candidates of a testcase.Ref in a decoded result.
func Pick(result any, pick string) []any {
	if pick == "" {
		return items(result)
	}
	var found []any
	eachObject(result, func(object map[string]any) (descend bool) {
		member, ok := object[pick]
		if _, named := member.(string); pick == "command" && named {
			command := map[string]any{"command": member}
			if arguments, ok := object["arguments"]; ok {
				command["arguments"] = arguments
			}
			found = append(found, command)
			return false
		}
		if ok && member != nil && pick != "command" {
			found = append(found, member)
		}
		return true
	})
	return found
}

// Choose returns the value that ref takes from its candidates, or nil.
func Choose(candidates []any, ref testcase.Ref) any {
	if len(candidates) == 0 {
		return nil
	}
	chosen := candidates[ref.Index%len(candidates)]
	if ref.Member == "" {
		return chosen
	}
	object, _ := chosen.(map[string]any)
	return object[ref.Member]
}

func items(result any) []any {
	switch r := result.(type) {
	case []any:
		return r
	case map[string]any:
		if list, ok := r["items"]; ok {
			return items(list)
		}
		return []any{r}
	}
	return nil
}

// eachObject visits the objects in v, outermost first and in a fixed order.
func eachObject(v any, visit func(map[string]any) (descend bool)) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			eachObject(item, visit)
		}
	case map[string]any:
		if visit(v) {
			for _, key := range slices.Sorted(maps.Keys(v)) {
				eachObject(v[key], visit)
			}
		}
	}
}
