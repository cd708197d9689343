package version

import (
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
)

func TestEveryKindOfBuildHasAVersion(t *testing.T) {
	const checkout = "vcs.revision=0123456789abcdef vcs.time=2026-03-04T05:06:07Z"
	for _, tt := range []struct{ kind, module, settings, want string }{
		{"a tag", "v1.2.0", checkout, "1.2.0 (2026-03-04, go1.26, SYSTEM, with grammars)"},
		{"go install of a tag", "v1.2.0-rc.1", "CGO_ENABLED=0", "1.2.0-rc.1 (go1.26, SYSTEM, without grammars)"},
		{"go install of a commit", "v1.2.1-0.20260304050607-0123456789ab", "", next + "-dev+0123456789ab (2026-03-04, go1.26, SYSTEM, with grammars)"},
		{"a changed checkout", "v0.0.0-20260304050607-0123456789ab+dirty", "", next + "-dev+0123456789ab.dirty (2026-03-04, go1.26, SYSTEM, with grammars)"},
		{"a workspace", "(devel)", checkout, next + "-dev+0123456789ab (2026-03-04, go1.26, SYSTEM, with grammars)"},
		{"sources without git", "(devel)", "", next + "-dev (go1.26, SYSTEM, with grammars)"},
	} {
		info := &debug.BuildInfo{GoVersion: "go1.26", Main: debug.Module{Version: tt.module}}
		for setting := range strings.FieldsSeq(tt.settings) {
			key, value, _ := strings.Cut(setting, "=")
			info.Settings = append(info.Settings, debug.BuildSetting{Key: key, Value: value})
		}
		if got := describe(info); got != strings.Replace(tt.want, "SYSTEM", runtime.GOOS+"/"+runtime.GOARCH, 1) {
			t.Errorf("%s: got %s, want %s", tt.kind, got, tt.want)
		}
	}
}
