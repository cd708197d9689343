package executor

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/shim"
)

// environment returns the server's environment: the user's, with every place
// that programs write to moved inside the fence.
func (t *Target) environment(s *scratch) []string {
	cacheDir := t.opts.CacheDir
	home, tmp := filepath.Join(s.dir, "home"), filepath.Join(s.dir, "tmp")
	forced := map[string]string{
		"HOME": home, "USERPROFILE": home, "PWD": s.workspace,
		"TMPDIR": tmp, "TMP": tmp, "TEMP": tmp, "GOTMPDIR": tmp, "XDG_RUNTIME_DIR": tmp,
		"XDG_CONFIG_HOME": filepath.Join(home, ".config"),
		"XDG_DATA_HOME":   filepath.Join(home, ".local", "share"),
		"XDG_STATE_HOME":  filepath.Join(home, ".local", "state"),
		"XDG_CACHE_HOME":  cacheDir,
		"GOCACHE":         filepath.Join(cacheDir, "go-build"),
		"GOPLSCACHE":      filepath.Join(cacheDir, "gopls"),
		// Without a network, downloads should fail at once.
		"GOPROXY": "off", "CARGO_NET_OFFLINE": "true", "RUSTUP_AUTO_INSTALL": "0",
		// LLVM's symbolizer takes seconds for each crash; we look symbols up ourselves.
		"LLVM_DISABLE_SYMBOLIZATION": "1",
		"RUST_BACKTRACE":             "1",
		// `python -m SERVER` would import a case's json.py in place of the library's.
		"PYTHONSAFEPATH": "1",
		// A wrapper script may find a shim, which must not record the campaign.
		shim.Ancestry: "campaign",
	}
	maps.Copy(forced, t.preset.Env)
	if runtime.NumCPU() == 1 && os.Getenv("GOMAXPROCS") == "" {
		// With one processor, a Go server that blocks on its input leaves its other
		// goroutines waiting for the runtime's monitor, up to 20 ms each time.
		forced["GOMAXPROCS"] = "2"
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return forced[name] != "" || strings.HasPrefix(name, "LSPPROXY_") || strings.HasPrefix(name, "NATS_") // A hub's credentials.
	})
	for name, value := range forced {
		env = append(env, name+"="+value)
	}
	return append(env, toolchainHomes()...)
}

// toolchainHomes names the toolchains and module caches that would otherwise be
// looked for in the scratch home.
func toolchainHomes() []string {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	config, _ := os.UserConfigDir()
	var env []string
	for name, location := range map[string]string{
		"GOPATH":         filepath.Join(home, "go"),
		"GOENV":          filepath.Join(config, "go", "env"),
		"RUSTUP_HOME":    filepath.Join(home, ".rustup"),
		"CARGO_HOME":     filepath.Join(home, ".cargo"),
		"PYTHONUSERBASE": filepath.Join(home, ".local"),
	} {
		if _, err := os.Stat(location); err == nil && os.Getenv(name) == "" {
			env = append(env, name+"="+location)
		}
	}
	return env
}
