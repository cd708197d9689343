package doctor

import (
	"bytes"
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/shim"
)

// advise says what another build would give.
func advise(command []string, mode string, p preset.Preset) []string {
	advice := []string{}
	if path, err := shim.LookPath(command[0]); err == nil {
		advice = append(advice, buildAdvice(path, mode == "afl" || mode == "counters")...)
	}
	if p.Name() == "" {
		advice = append(advice, "It has no preset. If it waits before it analyses a change, turn that off in the editor that you record.")
	}
	return advice
}

func buildAdvice(path string, instrumented bool) (advice []string) {
	add := func(needed bool, words string) {
		if needed {
			advice = append(advice, words)
		}
	}
	if info, err := buildinfo.ReadFile(path); err == nil {
		add(!instrumented, fmt.Sprintf("For hit counts, and no runtime noise: go build -cover -covermode=count -coverpkg=%s/... %s", info.Main.Path, info.Path))
		add(!slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool { return s.Key == "-race" }), "To find data races too, add -race.")
		return advice
	}
	program, err := elf.Open(path)
	if err != nil {
		return nil // A script has no build.
	}
	defer program.Close()
	data, _ := os.ReadFile(path) // It has just been opened.
	has := func(marker string) bool { return bytes.Contains(data, []byte(marker)) }
	switch {
	case has("NODE_OPTIONS") || has("Py_BytesMain") || has("JLI_Launch"):
		return nil // The server is what this interpreter runs.
	case has("RUST_BACKTRACE"):
		add(!instrumented, `For hit counts: RUSTFLAGS="-Cinstrument-coverage" cargo build --release`)
		add(true, "To turn silent errors into panics, add -Cdebug-assertions -Coverflow-checks to RUSTFLAGS.")
	default:
		add(!instrumented, "For hit counts, build with CC=afl-clang-fast CXX=afl-clang-fast++, or with clang -fsanitize=fuzzer-no-link.")
		add(!has("__asan_init"), "To find memory errors that do not crash, add -fsanitize=address,undefined, and leave assertions on.")
	}
	add(program.Section(".symtab") == nil, "It is stripped, so stacks may show offsets. Build with -g, or install its debug symbols.")
	return advice
}
