package breakpoints

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lspproxy/lspproxy/executor/internal/image"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
)

// inspectionPatience bounds the wait for a command that neither reads nor ends.
const inspectionPatience = 10 * time.Second

// plumbing is the programs that wrappers use to pass a stream on unchanged.
const plumbing = "tee cat pv dd"

// Inspect runs the command once, fenced in and without input, to see which
// program is the server, and which libraries that loads. The server is the one
// that reads the input, and failing that what the first process ends up as.
func Inspect(ctx context.Context, command []string) (Target, error) {
	spec, cleanUp, err := launch.Trial(command)
	if err != nil {
		return Target{}, err
	}
	defer cleanUp()
	in := &inspection{progress: make(chan struct{}, 1)}
	spec.Tracer = in
	p, err := launch.Start(spec)
	if err != nil {
		return Target{}, err
	}
	defer p.Close()
	input, err := p.Stdin.Stat()
	if err != nil {
		return Target{}, err
	}
	p.Starve()
	for limit, over := time.After(inspectionPatience), false; ; {
		select {
		case <-ctx.Done():
			return Target{}, ctx.Err()
		case <-in.progress:
		case <-p.Done():
			over = true
		case <-limit:
			over = true
		}
		target, sure := in.server(input)
		switch {
		case over && target.Program == "":
			return target, fmt.Errorf("%s cannot be traced: check that it is readable", command[0])
		case over, sure:
			return target, nil
		}
	}
}

// inspection notes each program that is executed, and the pipes that it reads.
type inspection struct {
	progress chan struct{}

	mu       sync.Mutex
	root     Target
	readings []reading
}

type reading struct {
	reader   *process
	target   Target
	from, to os.FileInfo // the pipe, and the reader's standard output if it has one
}

func (in *inspection) Attach(launcher int) error             { return trace(launcher, in, unix.PTRACE_SYSCALL) }
func (in *inspection) RestoreMaps(text string) string        { return text }
func (in *inspection) trapped(thread, uint64) (uint64, bool) { return 0, false }
func (in *inspection) absorbs(int, unix.Signal) bool         { return false }
func (in *inspection) left(*process)                         {}

func (in *inspection) executed(th thread) interest {
	th.target.Program, _ = os.Readlink(fmt.Sprintf("/proc/%d/exe", th.tid))
	in.noteRoot(th)
	return enter
}

func (in *inspection) entered(th thread) {
	th.target.Libraries = th.newLibraries()
	in.noteRoot(th)
}

func (in *inspection) noteRoot(th thread) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if th.root {
		in.root = th.target
	}
}

func (th thread) newLibraries() (paths []string) {
	for _, m := range image.CodeMappings(th.tid) {
		if strings.HasPrefix(m.Path, "/") && m.Path != th.target.Program && !slices.Contains(th.target.Libraries, m.Path) {
			paths = append(paths, m.Path)
		}
	}
	return slices.Compact(paths)
}

func (in *inspection) called(th thread) {
	var regs unix.PtraceRegs
	if unix.PtraceGetRegs(th.tid, &regs) != nil || !slices.Contains([]uint64{unix.SYS_READ, unix.SYS_READV, unix.SYS_SPLICE}, regs.Orig_rax) {
		return
	}
	from, err := os.Stat(fmt.Sprintf("/proc/%d/fd/%d", th.tid, int32(regs.Rdi)))
	if err != nil || from.Mode()&os.ModeNamedPipe == 0 {
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if slices.ContainsFunc(in.readings, func(r reading) bool { return r.reader == th.process && os.SameFile(r.from, from) }) {
		return
	}
	r := reading{reader: th.process, target: th.target, from: from}
	r.target.Plugins = th.newLibraries()
	r.to, _ = os.Stat(fmt.Sprintf("/proc/%d/fd/1", th.tid))
	in.readings = append(in.readings, r)
	select {
	case in.progress <- struct{}{}:
	default:
	}
}

// server follows the input through any plumbing to its reader.
func (in *inspection) server(input os.FileInfo) (target Target, sure bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for range in.readings { // No chain is longer, unless it is a loop.
		i := slices.IndexFunc(in.readings, func(r reading) bool { return os.SameFile(r.from, input) })
		if i < 0 {
			break
		}
		r := in.readings[i]
		if !slices.Contains(strings.Fields(plumbing), filepath.Base(r.target.Program)) {
			return r.target, r.target.Program != ""
		}
		input = r.to
	}
	return in.root, false
}
