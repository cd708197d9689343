package schema

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/protocol"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func TestTableIsCurrent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "table.txt")
	if out, err := exec.Command("go", "run", "./gen", path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if want, _ := os.ReadFile(path); string(want) != strings.ReplaceAll(tableText, "\r", "") {
		t.Error("table.txt is stale: run go generate")
	}
}

func TestMethods(t *testing.T) {
	var names []string
	for _, m := range ClientMethods() {
		names = append(names, m.Name)
	}
	if len(names) != 75 || !slices.IsSorted(names) || slices.Contains(names, "window/logMessage") {
		t.Errorf("got %d client methods: %v", len(names), names)
	}
	hover := Lookup("textDocument/hover")
	if hover.Notification || hover.Capability != "hoverProvider" || hover.Params != Named("HoverParams") || hover.Result.Name != "(Hover|null)" {
		t.Errorf("hover = %+v", hover)
	}
	if got := *Lookup("exit"); got != (Method{Name: "exit", Notification: true}) {
		t.Errorf("exit = %+v", got)
	}
	if got := Lookup("typeHierarchy/subtypes").Capability; got != "typeHierarchyProvider" {
		t.Errorf("subtypes is advertised by %q", got)
	}
	if Lookup("window/logMessage") == nil || Lookup("nope") != nil || Named("Nope") != nil {
		t.Error("look-up by name is wrong")
	}
}

// valid checks a value against a type without the generator's help.
func valid(t *Type, v any) bool {
	object, isObject := v.(map[string]any)
	array, isArray := v.([]any)
	switch t.Kind {
	case Structure:
		present := 0
		for _, p := range t.Properties {
			member, ok := object[p.Name]
			if ok && valid(p.Type, member) {
				present++
			} else if !p.Optional {
				return false
			}
		}
		return isObject && present == len(object)
	case Alias:
		return valid(t.Element, v)
	case Enum, Literal:
		return slices.Contains(t.Values, v) || t.Open && valid(t.Element, v)
	case Union:
		return slices.ContainsFunc(t.Items, func(item *Type) bool { return valid(item, v) })
	case Array:
		return isArray && !slices.ContainsFunc(array, func(e any) bool { return !valid(t.Element, e) })
	case Tuple:
		return slices.EqualFunc(t.Items, array, valid)
	case Map:
		for key, member := range object {
			if !valid(t.Key, key) || !valid(t.Element, member) {
				return false
			}
		}
		return isObject
	}
	switch v := v.(type) {
	case string:
		return t.Name == "string" || t.Name == "DocumentUri" || t.Name == "URI"
	case int:
		return v <= math.MaxInt32 && (t.Name == "integer" && v >= math.MinInt32 || t.Name == "uinteger" && v >= 0)
	case float64:
		return t.Name == "decimal"
	case bool:
		return t.Name == "boolean"
	}
	return v == nil && t.Name == "null"
}

func TestEveryTypeGivesValidSmallRepeatableValues(t *testing.T) {
	for name, typ := range load().types {
		for seed := range uint64(30) {
			v := Generate(seeded(seed), typ, nil)
			data, err := json.Marshal(v)
			if err != nil || !valid(typ, v) || len(data) > 16<<10 {
				t.Fatalf("%s, seed %d: %v: %s", name, seed, err, data)
			}
			if !reflect.DeepEqual(v, Generate(seeded(seed), typ, nil)) {
				t.Fatalf("%s, seed %d: two runs differ", name, seed)
			}
		}
	}
}

func TestParamsDecodeWithProtocolTypes(t *testing.T) {
	goTypes := map[string]reflect.Type{"CancelParams": reflect.TypeFor[protocol.CancelParams]()}
	for method := range reflect.TypeFor[protocol.Server]().Methods() {
		if f := method.Type; f.NumIn() == 2 {
			goTypes[f.In(1).Elem().Name()] = f.In(1).Elem()
		}
	}
	r := seeded(1)
	for _, m := range ClientMethods() {
		if m.Params == nil {
			continue
		}
		for range 100 {
			data, _ := json.Marshal(Generate(r, m.Params, nil))
			if err := protocol.Unmarshal(data, reflect.New(goTypes[m.Params.Name]).Interface()); err != nil {
				t.Errorf("%s: %v: %s", m.Name, err, data)
				break
			}
		}
	}
}

func TestFill(t *testing.T) {
	type hole struct{ names []string } // not comparable, as a caller's type may be
	var asked []Site
	got := Generate(seeded(1), Named("HoverParams"), func(at Site) (any, bool) {
		asked = append(asked, at)
		if at.Type == "Position" || at.Type == "DocumentUri" {
			return hole{[]string{at.Type}}, true
		}
		return Omit, true
	})
	want := map[string]any{
		"textDocument": map[string]any{"uri": hole{[]string{"DocumentUri"}}},
		"position":     hole{[]string{"Position"}},
	}
	wantAsked := []Site{
		{Type: "HoverParams"},
		{"TextDocumentIdentifier", "HoverParams", "textDocument", false},
		{"DocumentUri", "TextDocumentIdentifier", "uri", false},
		{"Position", "HoverParams", "position", false},
		{"ProgressToken", "HoverParams", "workDoneToken", true},
	}
	if !reflect.DeepEqual(got, want) || !slices.Equal(asked, wantAsked) {
		t.Errorf("got %v after asking %v", got, asked)
	}
}

func TestVariety(t *testing.T) {
	r := seeded(1)
	const runs = 2000
	var optional, custom, extreme, elements int
	for range runs {
		context := Generate(r, Named("CodeActionContext"), func(at Site) (any, bool) {
			if at == (Site{Type: "Diagnostic", Owner: "CodeActionContext", Property: "diagnostics"}) {
				elements++
			}
			return nil, false
		})
		if context.(map[string]any)["only"] != nil {
			optional++
		}
		if kind := Named("CodeActionKind"); !slices.Contains(kind.Values, Generate(r, kind, nil)) {
			custom++
		}
		if Generate(r, Named("uinteger"), nil).(int) > 100 {
			extreme++
		}
	}
	if optional < runs/3 || optional > runs*2/3 || elements < runs || min(custom, extreme) == 0 || max(custom, extreme) > runs/8 {
		t.Errorf("in %d runs: %d optional, %d elements, %d custom, %d extreme", runs, optional, elements, custom, extreme)
	}
}

func BenchmarkGenerate(b *testing.B) {
	for _, method := range []string{"hover", "completion", "codeAction"} {
		b.Run(method, func(b *testing.B) {
			r, params := seeded(1), Lookup("textDocument/"+method).Params
			for b.Loop() {
				Generate(r, params, nil)
			}
		})
	}
}
