package reply

import (
	"encoding/json"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// Every mutant carries its parent's items, so they are few and small.
	maxItemsPerReply = 2
	maxItemSize      = 2 << 10
)

// ranges are the members of an item that say where it is, the most exact first.
var ranges = []string{"selectionRange", "range"}

// Items keeps some of a reply about path, for a server that cannot be asked live.
// rootURI is how the reply names the workspace.
func (o *Observer) Items(method, path, rootURI string, data []byte) {
	all := items(Decode(data))
	for _, item := range all[:min(len(all), maxItemsPerReply)] {
		object, _ := item.(map[string]any)
		encoded, _ := json.Marshal(item) // It was decoded from JSON.
		var at protocol.Range
		for _, member := range slices.Backward(ranges) {
			if value, ok := object[member]; ok {
				inner, _ := json.Marshal(value)
				at = read[protocol.Range](inner)
			}
		}
		if spans := o.span(path, at, ""); len(spans) > 0 && len(encoded) <= maxItemSize {
			value := strings.ReplaceAll(string(encoded), rootURI, testcase.RootURI)
			o.found[testcase.Item] = append(o.found[testcase.Item], testcase.Observation{Kind: testcase.Item, Spans: spans, Method: method, Value: []byte(value)})
		}
	}
}

// Saved returns what a reference to a reply of the method can fall back on, or nil.
// An item is put where its text now is.
func Saved(observed []testcase.Observation, method string, ref testcase.Ref) any {
	var candidates []any
	for _, o := range observed {
		if o.Kind != testcase.Item || o.Method != method {
			continue
		}
		object, _ := Decode(o.Value).(map[string]any)
		span := o.Spans[0]
		for member := range object {
			if slices.Contains(ranges, member) {
				object[member] = map[string]any{
					"start": testcase.Place{Path: span.Path, Offset: span.Start}, "end": testcase.Place{Path: span.Path, Offset: span.End},
				}
			}
		}
		if object != nil {
			candidates = append(candidates, Pick(object, ref.Pick)...)
		}
	}
	return Choose(candidates, ref)
}
