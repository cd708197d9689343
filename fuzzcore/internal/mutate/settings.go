package mutate

import (
	"encoding/json"
	"maps"
	"slices"

	"go.lsp.dev/protocol"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/choose"
	"github.com/lspproxy/lspproxy/internal/profile"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

func encode(object map[string]any) json.RawMessage {
	data, _ := json.Marshal(object) // It was decoded from JSON.
	return data
}

// reconfigure starts the server in one of its preset's variants, or changes its
// settings while it runs.
func reconfigure(d *draft) bool {
	settings := profile.Object(d.Case.Profile.Settings)
	turn, variants := d.turn, d.Preset.Variants
	if len(variants) == 0 || turn >= len(variants) && d.chance(0.2) {
		return d.changeSettings(d.flip(settings))
	}
	variant := variants[turn%len(variants)]
	settings = profile.Merge(settings, profile.Object(variant.Settings))
	if variant.Settings != "" && turn >= len(variants) && d.chance(0.3) {
		return d.changeSettings(settings)
	}
	d.Case.Profile.Settings = encode(settings)
	for _, name := range slices.Sorted(maps.Keys(variant.Files)) {
		if name == d.path {
			return false
		}
		d.Case.Files = slices.DeleteFunc(d.Case.Files, func(f testcase.File) bool { return f.Path == name })
		d.Case.Files = append(d.Case.Files, testcase.File{Path: name, Text: variant.Files[name]})
	}
	// Idioms use more of what a variant turns on, and without headers they run fast.
	if book := d.phrasebook(d.source.Lang, d.parser); len(book.anywhere) > 0 && (turn < len(variants) || d.chance(0.3)) {
		return d.startAfresh(book.some(d.r, 4), 0)
	}
	d.Case.Observed = nil
	return d.finish()
}

func variantCount(m *Mutator, _ *syntax.Language) int { return len(m.Preset.Variants) }

func (d *draft) changeSettings(settings map[string]any) bool {
	d.ask(requestsPerChange / 3)
	d.notify(protocol.MethodWorkspaceDidChangeConfiguration, map[string]any{"settings": settings})
	return paste(d)
}

// flip inverts some of an object's switches and drops a few of its parts. Strings
// stay, because they can name programs.
func (d *draft) flip(object map[string]any) map[string]any {
	out := make(map[string]any, len(object))
	for _, key := range slices.Sorted(maps.Keys(object)) {
		switch value := object[key].(type) {
		case bool:
			out[key] = value != d.chance(0.2)
		case map[string]any:
			if !d.chance(0.04) {
				out[key] = d.flip(value)
			}
		default:
			out[key] = value
		}
	}
	return out
}

// varyProfile hands the document to another editor: a recorded one, one that
// supports everything, or this one with other capabilities or another encoding.
func varyProfile(d *draft) bool {
	from := choose.One(d.r, []json.RawMessage{d.Case.Profile.Initialize, d.donor().Profile.Initialize, nil})
	params := profile.Initialize(from)
	capabilities, _ := params["capabilities"].(map[string]any)
	if d.chance(0.5) {
		capabilities = d.flip(capabilities)
	}
	encodings := []any{string(choose.One(d.r, []text.Encoding{text.UTF8, text.UTF16, text.UTF32}))}
	params["capabilities"] = profile.Merge(capabilities, map[string]any{
		"general":        map[string]any{"positionEncodings": append(encodings, string(text.UTF16))},
		"offsetEncoding": encodings,
	})
	d.Case.Profile.Initialize = encode(params)
	return paste(d)
}
