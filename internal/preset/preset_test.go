package preset

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/lspproxy/lspproxy/internal/schema"
)

func TestAdapt(t *testing.T) {
	for _, tt := range [][2][]string{
		{{"/opt/clangd-19", "-log=verbose", "--input-mirror-file=/x"}, {"/opt/clangd-19", "--pch-storage=memory", "-log=verbose"}},
		{{`C:\bin\gopls.exe`, "-logfile", "/x", "-remote=auto", "serve"}, {`C:\bin\gopls.exe`, "serve"}},
		{{"clangdx", "-logfile", "/x"}, {"clangdx", "-logfile", "/x"}},
	} {
		if got := For(tt[0]).Adapt(tt[0]); !slices.Equal(got, tt[1]) {
			t.Errorf("%q became %q, want %q", tt[0], got, tt[1])
		}
	}
}

func TestPresetsAreWellFormed(t *testing.T) {
	for _, p := range presets() {
		objects := []string{p.Options, p.Settings}
		for _, v := range p.Variants {
			objects = append(objects, v.Settings)
		}
		for _, object := range objects {
			if object != "" && json.Unmarshal([]byte(object), new(map[string]any)) != nil {
				t.Errorf("%s: not a JSON object: %s", p.Name(), object)
			}
		}
		for method, params := range p.Extensions {
			if schema.Named(params) == nil {
				t.Errorf("%s: %s takes the unknown type %s", p.Name(), method, params)
			}
		}
	}
}
