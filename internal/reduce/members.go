package reduce

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/lspproxy/lspproxy/internal/profile"
	"github.com/lspproxy/lspproxy/internal/schema"
	"github.com/lspproxy/lspproxy/testcase"
)

// trimParams removes what the protocol does not require, so that a valid request
// stays valid.
func trimParams(r *reducer) {
	for i := 0; i < len(r.best.Steps) && !r.stopped(); i++ {
		c := r.best
		var t *schema.Type
		if method := schema.Lookup(c.Steps[i].Method); method != nil {
			t = method.Params
		}
		trimValue(r, c.Steps[i].Params, t, func(params any) *testcase.Case {
			d := c.Clone()
			d.Steps[i].Params = params
			return d
		})
	}
}

// trimProfile leaves the capabilities and settings that matter. It spells out an
// empty profile, which claims everything.
func trimProfile(r *reducer) {
	withProfile := func(p testcase.Profile) *testcase.Case {
		d := r.best.Clone()
		d.Profile = p
		return d
	}
	r.try(withProfile(testcase.Profile{Initialize: json.RawMessage(`{"capabilities":{}}`)}))
	trimValue(r, profile.Object(r.best.Profile.Settings), nil, func(settings any) *testcase.Case {
		p := testcase.Profile{Initialize: r.best.Profile.Initialize}
		if len(settings.(map[string]any)) > 0 {
			p.Settings = encode(settings)
		}
		return withProfile(p)
	})
	// The executor supplies the other members that initialize requires.
	required := &schema.Type{Kind: schema.Structure, Properties: []schema.Property{{Name: "capabilities", Type: schema.Named("ClientCapabilities")}}}
	// Once through JSON, every list has the one type that trimValue knows.
	params := profile.Object(encode(profile.Initialize(r.best.Profile.Initialize)))
	trimValue(r, params, required, func(params any) *testcase.Case {
		return withProfile(testcase.Profile{Initialize: encode(params), Settings: r.best.Profile.Settings})
	})
}

func encode(v any) json.RawMessage {
	data, _ := json.Marshal(v) // It was decoded from JSON.
	return data
}

// trimValue removes members and items level by level. Nil is an unknown type.
func trimValue(r *reducer, value any, t *schema.Type, build func(any) *testcase.Case) {
	for depth, deeper := 0, true; deeper && !r.stopped(); depth++ {
		var spare []string
		deeper = false
		walk(value, t, "", depth, func(path string, optional bool) {
			if deeper = true; optional {
				spare = append(spare, path)
			}
		})
		base, before := value, r.best
		var last any
		settle := func() {
			if r.best != before {
				value, before = last, r.best
			}
		}
		bisect(r, spare, func(chosen []string) *testcase.Case {
			settle()
			last = prune(base, "", slices.Sorted(slices.Values(chosen)))
			return build(last)
		})
		settle()
	}
}

func below(path, key string) string { return path + "/" + strconv.Quote(key) }

// walk visits the members and items at a depth in v.
func walk(v any, t *schema.Type, path string, depth int, visit func(path string, optional bool)) {
	t = narrow(t, v)
	enter := func(key string, inner any, t *schema.Type, optional bool) {
		if depth == 0 {
			visit(below(path, key), optional)
		} else {
			walk(inner, t, below(path, key), depth-1, visit)
		}
	}
	switch v := v.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			p := schema.Property{Type: t.Element, Optional: true}
			if i := slices.IndexFunc(t.Properties, func(p schema.Property) bool { return p.Name == key }); i >= 0 {
				p = t.Properties[i]
			}
			enter(key, v[key], p.Type, p.Optional)
		}
	case []any:
		for i, item := range v {
			enter(strconv.Itoa(i), item, t.Element, t.Kind != schema.Tuple)
		}
	}
}

// narrow follows aliases, and picks the member of a union that v has the shape of.
func narrow(t *schema.Type, v any) *schema.Type {
	switch {
	case t == nil:
		return &schema.Type{}
	case t.Kind == schema.Alias:
		return narrow(t.Element, v)
	case t.Kind != schema.Union:
		return t
	}
	object, isObject := v.(map[string]any)
	missing := func(p schema.Property) bool { return !p.Optional && object[p.Name] == nil }
	for _, item := range t.Items {
		item = narrow(item, v)
		if isObject && item.Kind == schema.Structure && !slices.ContainsFunc(item.Properties, missing) || !isObject && item.Kind == schema.Array {
			return item
		}
	}
	return &schema.Type{}
}

// prune returns v without what lies at the sorted paths.
func prune(v any, path string, gone []string) any {
	keeps := func(key string) bool {
		_, found := slices.BinarySearch(gone, below(path, key))
		return !found
	}
	switch v := v.(type) {
	case map[string]any:
		object := map[string]any{}
		for key, member := range v {
			if keeps(key) {
				object[key] = prune(member, below(path, key), gone)
			}
		}
		return object
	case []any:
		list := []any{}
		for i, item := range v {
			if key := strconv.Itoa(i); keeps(key) {
				list = append(list, prune(item, below(path, key), gone))
			}
		}
		return list
	}
	return v
}
