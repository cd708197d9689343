package coverage

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/executor/internal/counters"
)

func openCounters(_ context.Context, s server) (Source, error) {
	// A Go program holds all its counters itself, so it need not be run.
	program, files := s.program, []string{s.program}
	if !counters.InGo(program) {
		target := s.nativeTarget()
		program, files = target.Program, append([]string{target.Program}, target.Libraries...)
	}
	files, err := narrow(files, s.Modules)
	if err != nil {
		return nil, err
	}
	source, err := counters.Open(program, files)
	if err != nil {
		return nil, err
	}
	return source, nil
}

// narrow returns the files whose names match a pattern, or all without patterns.
func narrow(files, patterns []string) ([]string, error) {
	if len(patterns) == 0 {
		return files, nil
	}
	var names, chosen []string
	for _, path := range files {
		name := filepath.Base(path)
		names = append(names, name)
		if slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := filepath.Match(pattern, name) // A bad pattern matches nothing.
			return matched
		}) {
			chosen = append(chosen, path)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("--cover-module %s matches none of the server's files: choose among %s",
			strings.Join(patterns, ","), strings.Join(names, ", "))
	}
	return chosen, nil
}
