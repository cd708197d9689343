package afl

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
)

const (
	// MaxInput is the size of AFL++'s buffer, which harnesses are compiled with.
	MaxInput = 1 << 20
	// In shared memory, a case follows its length.
	lengthBytes = 4
)

// ErrTooLarge is returned for an input of more than MaxInput bytes.
var ErrTooLarge = errors.New("the case is larger than the 1 MiB that an AFL++ harness takes")

// A Run says what a harness did with an input.
type Run struct {
	// Stdout is the first 8 MiB. It can hold stray text, as well as frames.
	Stdout []byte
	// Stderr is both ends of the log, and Maps the text of /proc/PID/maps.
	Stderr, Maps string
	// Exit is zero too when a persistent harness has finished the case and lives on.
	Exit launch.Exit
	// Hung is set if the limit passed. The harness was then sent SIGABRT.
	Hung bool
	// CPU is the processor time. For the first 10 ms, the time that passed stands in.
	CPU time.Duration
}

// A Harness runs inputs under a fork server, which it replaces when that dies.
// It is not safe for concurrent use.
type Harness struct {
	spec   launch.Spec
	probe  *probe
	shared *segment
	stdin  *os.File    // shares its offset with the harness
	server *forkServer // nil until it is next needed
}

// StartHarness starts a harness without coverage. An argument "@@" stands for a
// file that holds the input.
func StartHarness(spec launch.Spec) (*Harness, error) {
	program, err := launch.Program(spec.Command)
	if err != nil {
		return nil, err
	}
	return startHarness(spec, Inspect(program), nil)
}

// StartHarness starts a harness whose edges count in the source.
func (s *Source) StartHarness(spec launch.Spec) (*Harness, error) {
	return startHarness(spec, s.kind, s)
}

func startHarness(spec launch.Spec, kind Build, source *Source) (_ *Harness, err error) {
	if kind.LibFuzzer {
		return nil, fmt.Errorf("%s is linked with libFuzzer, which runs only its own inputs: rebuild it with afl-clang-fast -fsanitize=fuzzer", spec.Command[0])
	}
	h := &Harness{}
	if h.probe, err = newProbe(source); err != nil {
		return nil, err
	}
	if h.shared, err = newSegment(lengthBytes + MaxInput); err == nil {
		h.stdin, err = newMemoryFile()
	}
	if err == nil {
		h.spec = h.adapt(spec, kind)
		err = h.start(context.Background())
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

func (h *Harness) adapt(spec launch.Spec, kind Build) launch.Spec {
	spec.Env = append(h.probe.environment(spec.Env), fmt.Sprint(envInput, "=", h.shared.id))
	if kind.Persistent {
		spec.Env = append(spec.Env, envPersistent+"=1")
	}
	if kind.Deferred {
		spec.Env = append(spec.Env, envDeferred+"=1")
	}
	spec.Command = slices.Clone(spec.Command)
	if i := slices.Index(spec.Command, "@@"); i > 0 {
		spec.Command[i] = "/dev/stdin"
	}
	if kind.Driver && len(spec.Command) == 1 {
		spec.Command = append(spec.Command, "-") // Or it prints its usage among the replies.
	}
	return spec
}

func (h *Harness) start(ctx context.Context) (err error) {
	if s := h.probe.source; s != nil {
		if err := s.unchanged(); err != nil {
			return err
		}
	}
	h.server, err = startForkServer(ctx, h.spec, h.stdin)
	h.probe.discard() // What ran before the fork is no case's doing.
	return err
}

// Run runs one input. An error means that it could not be run; what the harness
// did is in the result. The harness stays usable after either.
func (h *Harness) Run(ctx context.Context, input []byte, limit time.Duration) (Run, error) {
	if len(input) > MaxInput {
		return Run{}, ErrTooLarge
	}
	if h.server == nil {
		if err := h.start(ctx); err != nil {
			return Run{}, err
		}
	}
	f := h.server
	if err := h.place(input); err != nil {
		return Run{}, fmt.Errorf("cannot hand the case to %s: %w", h.spec.Command[0], err)
	}
	result, err := f.run(ctx, limit)
	if err != nil {
		// The memory limit takes the fork server along with its child.
		f.process.Kill()
		result.Exit, h.server = f.process.Exit(), nil
		defer f.close()
		if ctx.Err() != nil {
			return Run{}, ctx.Err()
		}
	}
	f.fetch()
	result.Stdout, result.Stderr, result.Maps = f.stdout.take(), string(f.stderr.take()), f.maps
	return result, nil
}

func (h *Harness) place(input []byte) error {
	if h.server.sharedInput {
		binary.LittleEndian.PutUint32(h.shared.data, uint32(len(input)))
		copy(h.shared.data[lengthBytes:], input)
		return nil
	}
	_, writeErr := h.stdin.WriteAt(input, 0)
	_, seekErr := h.stdin.Seek(0, io.SeekStart)
	return errors.Join(writeErr, seekErr, h.stdin.Truncate(int64(len(input))))
}

// Collect returns the new features of the last run. Call it after every run, or
// the counts of several add up. Without coverage it returns nothing.
func (h *Harness) Collect() []feature.Feature { return h.probe.Collect() }

// Close ends the harness and all its processes.
func (h *Harness) Close() {
	if h.server != nil {
		h.server.close()
	}
	h.probe.close()
	h.shared.close()
	h.stdin.Close()
	h.server, h.shared = nil, nil
}
