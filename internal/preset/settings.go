package preset

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/profile"
)

// Configure returns a case's settings as the server may see them.
func (p Preset) Configure(settings map[string]any) map[string]any {
	return profile.Merge(p.defuse(settings), profile.Object(p.Settings))
}

// Initialize returns a case's parameters for initialize as the server may see
// them. The settings are those that Configure returned.
func (p Preset) Initialize(params, settings map[string]any) map[string]any {
	params = profile.Merge(p.defuse(params), map[string]any{"capabilities": profile.Object(p.Capabilities)})
	options := profile.Object(p.Options)
	if section, ok := settings[p.Section].(map[string]any); ok && p.Section != "" {
		options = profile.Merge(section, options)
	}
	if len(options) == 0 {
		return params
	}
	return profile.Merge(params, map[string]any{"initializationOptions": options})
}

// Refusal says why a message must not be sent to this server, if it must not. It
// catches the settings that come in raw bytes or in a second initialize.
func (p Preset) Refusal(method string, params []byte) string {
	configures := method == "initialize" || method == "workspace/didChangeConfiguration"
	if configures && p.namesProgram(profile.Object(params)) {
		return "its settings can name a program"
	}
	return p.Skipped[method]
}

func (p Preset) namesProgram(params map[string]any) bool {
	return !reflect.DeepEqual(p.defuse(params), params)
}

// defuse goes by a key's last part, in any letter case and at any depth, because
// servers accept many spellings: gopls reads "x.y.env" as "env".
func (p Preset) defuse(object map[string]any) map[string]any {
	out := make(map[string]any, len(object))
	for key, value := range object {
		last := key[strings.LastIndexByte(key, '.')+1:]
		if slices.ContainsFunc(p.UnsafeKeys, func(unsafe string) bool { return strings.EqualFold(unsafe, last) }) {
			if value = p.harmlessPart(value); value == nil {
				continue
			}
		} else if inner, ok := value.(map[string]any); ok {
			value = p.defuse(inner)
		}
		out[key] = value
	}
	return out
}

// harmlessPart returns what may stay of an unsafe key's value, or nil.
func (p Preset) harmlessPart(value any) any {
	if p.Harmless == "" {
		return nil
	}
	pattern := regexp.MustCompile(`^(?:` + p.Harmless + `)$`)
	harmful := func(prefix string, item any) bool {
		text, ok := item.(string)
		return !ok || !pattern.MatchString(prefix+text)
	}
	switch value := value.(type) {
	case []any:
		return slices.DeleteFunc(slices.Clone(value), func(item any) bool { return harmful("", item) })
	case map[string]any:
		kept := maps.Clone(value)
		maps.DeleteFunc(kept, func(name string, item any) bool { return harmful(name+"=", item) })
		return kept
	}
	return nil
}
