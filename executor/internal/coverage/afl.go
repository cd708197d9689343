package coverage

import (
	"context"
	"slices"

	"github.com/lspproxy/lspproxy/executor/internal/afl"
	"github.com/lspproxy/lspproxy/executor/internal/breakpoints"
	"github.com/lspproxy/lspproxy/executor/internal/image"
)

func openAFL(ctx context.Context, s server) (Source, error) {
	target := breakpoints.Target{Program: s.program}
	if isWrapper(s.program) || afl.Inspect(s.program).Instrumented {
		target = s.nativeTarget()
	}
	source, err := afl.Open(ctx, s.command, target.Program, slices.Concat(target.Libraries, target.Plugins))
	if err != nil {
		return nil, err
	}
	if len(s.Modules) > 0 {
		s.Log.Warn("--cover-module does not narrow an AFL++ build: rebuild it with AFL_LLVM_ALLOWLIST")
	}
	return source, nil
}

// isWrapper reports whether only running the program can tell what the server is.
func isWrapper(program string) bool {
	f, err := image.Open(program)
	if err != nil {
		return true
	}
	f.Close()
	return breakpoints.Target{Program: program}.Interpreted()
}

// nativeTarget falls back on the program as named, without libraries, where it
// cannot be traced. An interpreter counts if the user has named its modules.
func (s server) nativeTarget() breakpoints.Target {
	if target, err := s.target(); err == nil && (!target.Interpreted() || len(s.Modules) > 0) {
		return target
	}
	return breakpoints.Target{Program: s.program}
}
