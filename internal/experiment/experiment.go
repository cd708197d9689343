// Package experiment compares strategies: it runs arms × servers × trials, each on
// one core for the same time, and sums them up in a table and in plots.
//
// It only runs lspproxy's own commands, so each figure can be checked by hand.
// A finished trial is one small file, and those files alone resume an experiment.
package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/lspproxy/lspproxy/internal/filelock"
)

// Options describe an experiment.
type Options struct {
	// Program is the path of lspproxy.
	Program string
	// Paths are the recordings. Each server takes those in its languages.
	Paths   []string
	Servers [][]string
	// Arms are names from [Arms]. Empty means all.
	Arms   []string
	Trials int
	Time   time.Duration
	// Jobs is how many trials run at once, each on a core of its own.
	Jobs int
	Out  string
	Log  *slog.Logger
}

// An experiment is the state that its trials share.
type experiment struct {
	Options
	mu sync.Mutex
	// crashes holds each minimisation, by server and signature.
	crashes map[[2]string]func() (Crash, error)
}

// A slot is a trial that the options call for.
type slot struct {
	server *server
	arm    arm
	number int
}

func (s slot) String() string { return fmt.Sprintf("%s/%s-%d", s.server.name, s.arm.name, s.number) }

// Run runs the trials that Out does not hold yet, and writes the table and the
// plots from all that it holds. When ctx ends, it sums up those that are finished.
func Run(ctx context.Context, opts Options) (Results, error) {
	e := &experiment{Options: opts, crashes: map[[2]string]func() (Crash, error){}}
	arms, cores, err := e.check()
	if err != nil {
		return Results{}, err
	}
	servers, err := e.readInputs(ctx)
	if err != nil {
		return Results{}, err
	}
	lock, err := e.lock()
	if err != nil {
		return Results{}, err
	}
	defer lock.Close()
	todo, err := e.remaining(servers, arms)
	if err != nil {
		return Results{}, err
	}
	for _, s := range servers {
		if err := s.writeFiles(filepath.Join(e.Out, "work", s.name, "files")); err != nil {
			return Results{}, err
		}
	}
	err = e.runAll(ctx, todo, cores)
	results, writeErr := sumUp(e.Out)
	return results, cmp.Or(err, writeErr)
}

func (e *experiment) check() (arms []arm, cores []int, err error) {
	cores = usableCores()
	switch {
	case len(e.Paths) == 0:
		return nil, nil, errors.New("an experiment needs the PATH of some recordings")
	case len(e.Servers) == 0 || slices.ContainsFunc(e.Servers, func(command []string) bool { return len(command) == 0 }):
		return nil, nil, errors.New("an experiment needs a server after each --")
	case e.Trials < 1 || e.Time < time.Second:
		return nil, nil, errors.New("an experiment needs at least one trial of at least 1s")
	case e.Jobs < 0 || e.Jobs > len(cores):
		return nil, nil, fmt.Errorf("each job needs a core of its own: --jobs must be from 1 to %d", len(cores))
	}
	arms, err = armsNamed(e.Arms)
	return arms, cores[:cmp.Or(e.Jobs, len(cores))], err
}

func (e *experiment) lock() (*os.File, error) {
	entries, _ := os.ReadDir(e.Out)
	if len(entries) > 0 && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == trialsDir }) {
		return nil, fmt.Errorf("%s holds other files, and no experiment: name a new folder with --out", e.Out)
	}
	for _, dir := range []string{trialsDir, "work"} {
		if err := os.MkdirAll(filepath.Join(e.Out, dir), 0o700); err != nil {
			return nil, err
		}
	}
	// The campaigns are large, and hold the recordings' source code.
	if err := os.WriteFile(filepath.Join(e.Out, "work", ".gitignore"), []byte("*\n"), 0o600); err != nil {
		return nil, err
	}
	if err := os.WriteFile(e.settings(), nil, 0o600); err != nil {
		return nil, err
	}
	lock, err := filelock.Try(filepath.Join(e.Out, "work", ".lock"))
	if errors.Is(err, filelock.ErrHeld) {
		err = fmt.Errorf("another experiment is running in %s: stop it, or name another folder with --out", e.Out)
	}
	return lock, err
}

// remaining lists every first trial before any second, so that an experiment that
// is cut short still compares all its arms.
func (e *experiment) remaining(servers []*server, arms []arm) (todo []slot, err error) {
	done, err := readTrials(e.Out)
	if err != nil {
		return nil, err
	}
	for _, t := range done {
		if t.Seconds != e.Time.Seconds() {
			return nil, fmt.Errorf("%s holds trials of %gs: give the same --time, or name another folder with --out", e.Out, t.Seconds)
		}
		if slices.ContainsFunc(servers, func(s *server) bool { return s.name == t.Server && s.setup != t.Setup }) {
			return nil, fmt.Errorf("%s holds trials of %s with another build, arguments or inputs: give the same, or name another folder with --out", e.Out, t.Server)
		}
		for _, c := range t.Crashes {
			e.crashes[[2]string{t.Server, c.Found}] = func() (Crash, error) { return c, nil } //nolint:unparam // The map's other values can fail.
		}
	}
	for number := 1; number <= e.Trials; number++ {
		for _, a := range arms {
			for _, s := range servers {
				if !slices.ContainsFunc(done, func(t Trial) bool { return t.Server == s.name && t.Arm == a.name && t.Number == number }) {
					todo = append(todo, slot{s, a, number})
				}
			}
		}
	}
	return todo, nil
}

// runAll goes on after a trial that fails, because the others take hours.
func (e *experiment) runAll(ctx context.Context, todo []slot, cores []int) error {
	next := make(chan slot, len(todo))
	for _, s := range todo {
		next <- s
	}
	close(next)
	var jobs sync.WaitGroup
	var failures []error
	left := len(todo)
	for _, core := range cores {
		jobs.Go(func() {
			for s := range next {
				t, err := e.runTrial(ctx, s, core)
				if ctx.Err() != nil {
					return
				}
				e.mu.Lock()
				if left--; err != nil {
					failures = append(failures, fmt.Errorf("%s: %w", s, err))
					e.Log.Warn(fmt.Sprintf("%s failed; %d left", s, left))
				} else {
					e.Log.Info(fmt.Sprintf("%s: coverage %d, crash locations %d; %d left", s, t.Coverage, t.locations(), left))
				}
				e.mu.Unlock()
			}
		})
	}
	jobs.Wait()
	if ctx.Err() != nil {
		e.Log.Warn(fmt.Sprintf("stopped with %d trials left: the same command goes on", left))
	}
	return errors.Join(failures...)
}
