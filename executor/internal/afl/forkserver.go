package afl

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/lspproxy/lspproxy/executor/internal/launch"
)

const (
	// The fork server reads orders from the first descriptor, and reports on the second.
	ordersFD, reportsFD = 198, 199
	// Output is fetched each tick and not at each write, which would cost two
	// context switches. A wide pipe holds a tick's worth at 100 MB/s.
	tick      = 10 * time.Millisecond
	pipeBytes = 1 << 20
	// abortGrace is how long a child may take to print its stack, or to die.
	abortGrace = 3 * time.Second
)

// A forkServer is one running copy of a harness.
type forkServer struct {
	process         *launch.Process
	orders, reports *os.File
	sharedInput     bool
	maps            string

	stdout, stderr capture
	buffer         []byte
	// killed is 1 if the last child may have been killed after it stopped, so
	// that the fork server must reap it and not wake it.
	killed uint32
}

func startForkServer(ctx context.Context, spec launch.Spec, input *os.File) (*forkServer, error) {
	f := &forkServer{
		buffer: make([]byte, pipeBytes),
		stdout: capture{headBytes: maxStdout}, stderr: capture{headBytes: stderrEnd, tailBytes: stderrEnd},
	}
	theirOrders, orders, err1 := os.Pipe()
	reports, theirReports, err2 := os.Pipe()
	f.orders, f.reports = orders, reports
	spec.Files = map[int]*os.File{0: input, ordersFD: theirOrders, reportsFD: theirReports}
	err := errors.Join(err1, err2)
	if err == nil {
		f.process, err = launch.Start(spec)
	}
	theirOrders.Close()
	theirReports.Close()
	if err == nil {
		widen(f.process.Stdout, pipeBytes)
		widen(f.process.Stderr, pipeBytes)
		err = f.greet(ctx, spec.Command[0])
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *forkServer) greet(ctx context.Context, program string) error {
	hello, err := f.await(ctx, startTimeout)
	if err == nil {
		err = f.reports.SetReadDeadline(time.Now().Add(startTimeout))
	}
	if err == nil {
		f.sharedInput, err = handshake(hello, f.reports, f.orders)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	f.fetch()
	f.stdout.take()
	said := f.stderr.take()
	switch {
	case err == nil:
		f.maps = forkServerMaps(f.process)
		return nil
	case errors.Is(err, io.EOF):
		err = errors.New("it ended first")
	}
	if len(said) > 0 {
		said = fmt.Appendf(nil, ". Its last words:\n%s", said[max(0, len(said)-2000):])
	}
	return fmt.Errorf("%s did not start a fork server: %w. Check that it was built with afl-clang-fast and reaches __AFL_INIT%s", program, err, said)
}

// await returns the next report, and meanwhile keeps the output flowing.
func (f *forkServer) await(ctx context.Context, limit time.Duration) (uint32, error) {
	var word [4]byte // A write this small arrives whole.
	for deadline := time.Now().Add(limit); ctx.Err() == nil; f.fetch() {
		_ = f.reports.SetReadDeadline(time.Now().Add(tick)) // Pipes have deadlines.
		_, err := io.ReadFull(f.reports, word[:])
		if !errors.Is(err, os.ErrDeadlineExceeded) || time.Now().After(deadline) {
			return binary.LittleEndian.Uint32(word[:]), err
		}
	}
	return 0, ctx.Err()
}

// fetch empties the pipes. One read does, as the buffer is as wide as they are.
func (f *forkServer) fetch() {
	f.stdout.add(readReady(f.process.Stdout, f.buffer))
	f.stderr.add(readReady(f.process.Stderr, f.buffer))
}

// run runs the case that is in place. After an error the fork server is of no
// more use, and the result has no Exit.
func (f *forkServer) run(ctx context.Context, limit time.Duration) (result Run, err error) {
	if _, err := f.orders.Write(binary.LittleEndian.AppendUint32(nil, f.killed)); err != nil {
		return result, err
	}
	f.killed = 0
	child, err := f.await(ctx, startTimeout)
	if err != nil {
		return result, err
	}
	started := time.Now()
	status, err := f.await(ctx, 0)
	result.CPU = time.Since(started)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		// Asking the kernel costs as much as a short case, so only long ones do.
		before := f.process.CPU()
		status, err = f.await(ctx, limit-result.CPU)
		result.CPU = min(time.Since(started), min(result.CPU, tick)+f.process.CPU()-before)
	}
	if result.Hung = errors.Is(err, os.ErrDeadlineExceeded); result.Hung {
		status, err = f.interrupt(ctx, child)
	}
	if err != nil {
		return result, err
	}
	var stopped bool
	result.Exit, stopped = decodeStatus(status)
	if result.Hung && stopped {
		// It finished just in time, and now has a signal pending.
		signalChild(f.process, child, false)
		result.Hung = false
	}
	return result, nil
}

// interrupt ends a child that hangs, with its stack if it will print one.
func (f *forkServer) interrupt(ctx context.Context, child uint32) (status uint32, err error) {
	f.killed = 1
	for _, abort := range []bool{true, false} {
		signalChild(f.process, child, abort)
		if status, err = f.await(ctx, abortGrace); !errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
	}
	return status, err
}

func (f *forkServer) close() {
	if f.process != nil {
		f.process.Close()
	}
	f.orders.Close()
	f.reports.Close()
}
