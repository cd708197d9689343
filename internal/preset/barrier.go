package preset

import "github.com/lspproxy/lspproxy/internal/profile"

// AskAbout returns the barrier's parameters for a document's URI.
func (p Preset) AskAbout(uri any) any {
	if p.BarrierParams == "" {
		return map[string]any{"textDocument": map[string]any{"uri": uri}}
	}
	return fill(profile.Object(p.BarrierParams), uri)
}

func fill(template, uri any) any {
	switch t := template.(type) {
	case map[string]any:
		for key := range t {
			t[key] = fill(t[key], uri)
		}
	case []any:
		for i := range t {
			t[i] = fill(t[i], uri)
		}
	case string:
		if t == Document {
			return uri
		}
	}
	return template
}
