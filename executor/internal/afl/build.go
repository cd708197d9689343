package afl

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/image"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
)

// What AFL++'s runtime reads from the environment.
const (
	envMap        = "__AFL_SHM_ID"
	envInput      = "__AFL_SHM_FUZZ_ID"
	envPersistent = "__AFL_PERSISTENT"
	envDeferred   = "__AFL_DEFER_FORKSRV"
	envMapSize    = "AFL_MAP_SIZE"
)

const (
	// classicEdges is the size of a map whose program does not tell.
	classicEdges = 1 << 16
	// maxEdges is ten times what clangd needs.
	maxEdges = 32 << 20
	// startTimeout is generous, as a program that misses it ends the campaign.
	startTimeout = time.Minute
	// firstEdgeTimeout is how long a program may run before it hits any edge.
	firstEdgeTimeout = 10 * time.Second
	// maxBanner bounds what a wrapper prints before the size of the map.
	maxBanner = 64 << 10
)

// A Build says what a program's file shows of fuzzing. Stripping changes nothing.
type Build struct {
	// Instrumented is set if it holds AFL++'s runtime.
	Instrumented bool
	// Persistent and Deferred are set if it uses __AFL_LOOP and __AFL_INIT.
	Persistent, Deferred bool
	// Driver and LibFuzzer are set if its LLVMFuzzerTestOneInput is linked with
	// AFL++'s driver, or with libFuzzer itself.
	Driver, LibFuzzer bool
}

// Harness reports whether the program takes a whole case as one buffer. One that
// just reads its input to the end looks like a stdio server, and works as either.
func (b Build) Harness() bool { return b.Persistent || b.Deferred || b.Driver || b.LibFuzzer }

// Inspect reads the program at path without running it. A script, or any other
// file that is not native code, gives the zero Build.
func Inspect(path string) Build {
	f, err := image.Open(path)
	if err != nil {
		return Build{}
	}
	defer f.Close()
	if f.IsGo() {
		return Build{} // A Go program that embeds this package holds all the marks.
	}
	var b Build
	marks := map[string]*bool{envMap + "\x00": &b.Instrumented, "libFuzzer: deadly signal": &b.LibFuzzer}
	if search(f, ".rodata", marks); !b.Instrumented {
		return b
	}
	marks = map[string]*bool{
		"##SIG_AFL_PERSISTENT##":         &b.Persistent,
		"##SIG_AFL_DEFER_FORKSRV##":      &b.Deferred,
		"This binary is built for afl++": &b.Driver,
	}
	search(f, ".rodata", marks)
	search(f, ".data", marks)
	return b
}

// search sets the flag of each mark that a section holds, in bounded memory.
func search(f *image.File, section string, marks map[string]*bool) {
	const chunk, longestMark = 1 << 20, 64
	s := f.Section(section)
	if s == nil {
		return
	}
	data, buffer := io.NewSectionReader(f, int64(s.Offset), int64(s.FileSize)), make([]byte, chunk+longestMark)
	for offset, more := int64(0), true; more; offset += chunk {
		n, err := data.ReadAt(buffer, offset)
		for mark, found := range marks {
			*found = *found || bytes.Contains(buffer[:n], []byte(mark))
		}
		more = err == nil
	}
}

// countEdges has the program print the size of its map, which it does before
// main. Only the running program knows what its libraries add.
func countEdges(ctx context.Context, command []string) (int, error) {
	spec, cleanUp, err := launch.Trial(command)
	if err != nil {
		return 0, err
	}
	defer cleanUp()
	spec.Setenv("AFL_DUMP_MAP_SIZE", "1")
	p, err := launch.Start(spec)
	if err != nil {
		return 0, err
	}
	defer p.Close()
	p.Stdin.Close()
	limited, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	defer context.AfterFunc(limited, p.Kill)()
	go func() { _, _ = io.Copy(io.Discard, p.Stderr) }()
	output, _ := io.ReadAll(io.LimitReader(p.Stdout, maxBanner)) // Silence is an answer too.
	output = bytes.TrimSpace(output)
	edges, err := strconv.Atoi(string(output[bytes.LastIndexByte(output, '\n')+1:]))
	switch {
	case ctx.Err() != nil:
		return 0, ctx.Err()
	case err != nil || edges <= 0:
		return classicEdges, nil
	case edges > maxEdges:
		return 0, fmt.Errorf("%s has %d edges, and the limit is %d: instrument less of it with AFL_LLVM_ALLOWLIST", command[0], edges, maxEdges)
	}
	return edges, nil
}

// checkCounts runs the command without input, until it hits an edge.
func (s *Source) checkCounts(ctx context.Context, command []string) error {
	trial := &Source{program: s.program, edges: s.edges, ledger: feature.NewLedger(s.edges * buckets)}
	spec, cleanUp, err := launch.Trial(command)
	if err != nil {
		return err
	}
	defer cleanUp()
	p, probe, err := trial.Start(spec)
	if err != nil {
		return err
	}
	defer p.Close()
	p.Starve()
	limit := time.After(firstEdgeTimeout)
	for last := false; len(probe.Collect()) == 0; {
		if last {
			return fmt.Errorf("%s was linked by AFL++, but %w: compile it with afl-clang-fast too, "+
				"and let any wrapper pass on its environment, or use --coverage breakpoints", s.program.Path, feature.ErrEmpty)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(tick):
		case <-p.Done():
			last = true
		case <-limit:
			last = true
		}
	}
	return nil
}

// identify covers the libraries too, because their edges are numbered first.
func identify(program string, libraries []string) (id image.Identity, build string, err error) {
	hash := sha256.New()
	for _, path := range append([]string{program}, libraries...) {
		f, err := image.Open(path)
		if err != nil {
			return id, "", err
		}
		part, err := f.BuildID()
		instrumented := f.Section("__sancov_guards") != nil
		f.Close()
		if err != nil {
			return id, "", err
		}
		if path == program {
			id = f.Identity
		} else if !instrumented {
			continue
		}
		fmt.Fprintln(hash, part)
	}
	return id, fmt.Sprintf("%x", hash.Sum(nil)[:16]), nil
}
