// Package profile builds and combines the JSON objects with which an editor
// describes itself.
package profile

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/lspproxy/lspproxy/internal/reply"
	"github.com/lspproxy/lspproxy/internal/schema"
)

// Object decodes a JSON object. Anything else gives an empty one.
func Object[T ~string | ~[]byte](data T) map[string]any {
	if object, ok := reply.Decode([]byte(data)).(map[string]any); ok {
		return object
	}
	return map[string]any{}
}

// Merge returns base with the members of over, object by object.
func Merge(base, over map[string]any) map[string]any {
	out := make(map[string]any, len(base)+len(over))
	maps.Copy(out, base)
	for key, value := range over {
		inner, isObject := value.(map[string]any)
		if old, wasObject := out[key].(map[string]any); isObject && wasObject {
			value = Merge(old, inner)
		}
		out[key] = value
	}
	return out
}

// Section returns the value at a dotted path, or nil. The empty path is the
// whole object.
func Section(object map[string]any, path string) any {
	if path == "" {
		return object
	}
	if value, ok := object[path]; ok {
		return value
	}
	first, rest, _ := strings.Cut(path, ".")
	if inner, ok := object[first].(map[string]any); ok {
		return Section(inner, rest)
	}
	return nil
}

// Initialize returns a profile's parameters for initialize. Without any, they
// are those of an editor that supports everything in the protocol.
func Initialize(recorded json.RawMessage) map[string]any {
	if len(recorded) > 0 {
		return Object(recorded)
	}
	capabilities, _ := everything(schema.Named("ClientCapabilities")).(map[string]any)
	return map[string]any{
		"clientInfo":   map[string]any{"name": "lspproxy"},
		"capabilities": Merge(capabilities, Object(unlisted)),
	}
}

// unlisted holds the capabilities whose values the meta-model leaves open.
const unlisted = `{
	"general": {"positionEncodings": ["utf-16"], "markdown": {"parser": "marked"}, "regularExpressions": {"engine": "ECMAScript"}},
	"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}},
	"textDocument": {
		"codeAction": {"resolveSupport": {"properties": ["edit"]}},
		"completion": {"completionItem": {"resolveSupport": {"properties": ["documentation", "detail"]}}},
		"semanticTokens": {
			"requests": {"range": true, "full": {"delta": true}},
			"tokenTypes": ["namespace", "type", "class", "enum", "interface", "struct", "typeParameter", "parameter",
				"variable", "property", "enumMember", "event", "function", "method", "macro", "keyword", "modifier",
				"comment", "string", "number", "regexp", "operator", "decorator", "label"],
			"tokenModifiers": ["declaration", "definition", "readonly", "static", "deprecated", "abstract", "async",
				"modification", "documentation", "defaultLibrary"]
		}
	}
}`

// everything returns the value of t that claims the most, or nil if there is none.
func everything(t *schema.Type) any {
	switch t.Kind {
	case schema.Structure:
		object := map[string]any{}
		for _, p := range t.Properties {
			// Statically declared methods can be fuzzed from the first case.
			if value := everything(p.Type); value != nil && p.Name != "dynamicRegistration" {
				object[p.Name] = value
			}
		}
		return object
	case schema.Array:
		if t.Element.Kind == schema.Enum {
			return t.Element.Values
		}
		return []any{}
	case schema.Union:
		return everything(t.Items[0])
	case schema.Base:
		if t.Name == "boolean" {
			return true
		}
	}
	return nil
}
