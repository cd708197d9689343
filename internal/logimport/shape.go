package logimport

import (
	"slices"

	"github.com/lspproxy/lspproxy/internal/reply"
	"github.com/lspproxy/lspproxy/internal/schema"
)

// answers reports whether a response could be the one to a method. It settles
// which request is meant when two have the same id.
func answers(method string, response *message) bool {
	known := schema.Lookup(method)
	return response.Error != nil || known == nil || known.Result == nil || fits(known.Result, reply.Decode(response.Result), 6)
}

// fits checks kinds and required members down to some depth, and of a list only
// the first item.
func fits(t *schema.Type, value any, depth int) bool {
	if depth == 0 {
		return true
	}
	object, isObject := value.(map[string]any)
	list, isList := value.([]any)
	switch t.Kind {
	case schema.Alias:
		return fits(t.Element, value, depth-1)
	case schema.Union:
		return slices.ContainsFunc(t.Items, func(item *schema.Type) bool { return fits(item, value, depth-1) })
	case schema.Array:
		return isList && (len(list) == 0 || fits(t.Element, list[0], depth-1))
	case schema.Tuple:
		return isList
	case schema.Map:
		return isObject
	case schema.Structure:
		return isObject && !slices.ContainsFunc(t.Properties, func(p schema.Property) bool {
			_, has := object[p.Name]
			return !has && !p.Optional
		})
	}
	return !isObject && !isList && (value == nil) == (t.Name == "null")
}
