package breakpoints

import (
	"slices"
	"testing"

	"github.com/lspproxy/lspproxy/executor/internal/modules"
)

func TestInterpreted(t *testing.T) {
	for program, want := range map[string]bool{
		"/usr/bin/python3.11": true, "/opt/node": true, "/jdk/bin/java": true, "/bin/dash": true,
		"/usr/bin/clangd-19": false, "/bin/lua-language-server": false, "/bin/ruff": false,
	} {
		if got := (Target{Program: program}).Interpreted(); got != want {
			t.Errorf("%s: Interpreted() = %t", program, got)
		}
	}
}

func TestOwnLibraries(t *testing.T) {
	target := Target{Program: "/none/server", Libraries: []string{
		"/none/lib/librustc_driver-1a.so", "/none/lib/libclang-cpp.so.20", "/none/lib/libLLVM-20.so",
		"/none/lib/libstdc++.so.6", "/none/lib/libc.so.6", "/none/lib/libabsl_base.so", "/usr/lib64/libindirect.so.1",
	}}
	want := []string{"/none/lib/libclang-cpp.so.20", "/none/lib/librustc_driver-1a.so", "/none/server"}
	if got := target.covered(modules.Filter{}); !slices.Equal(got, want) {
		t.Errorf("covered = %q, want %q", got, want)
	}
}
