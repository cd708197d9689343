package crashtest

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/testserver"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/testcase"
)

func TestMain(m *testing.M) {
	testserver.ServeIfAsked()
	os.Exit(m.Run())
}

func open(t *testing.T, opts executor.Options) *executor.Target {
	t.Helper()
	target, err := executor.Open(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(target.Close)
	return target
}

func replay(t *testing.T, opts executor.Options, c *testcase.Case) *executor.Result {
	t.Helper()
	result, err := open(t, opts).Replay(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func (c Crash) options(t *testing.T) executor.Options {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("these failures are known on Linux x86-64")
	}
	opts := executor.Options{Command: c.Command(t), CacheDir: t.TempDir(), HangTimeout: time.Minute}
	if c.Outcome == string(executor.Hang) {
		opts.HangTimeout = 2 * time.Second
	}
	return opts
}

func TestEachRealFaultHasOneSignatureOfItsOwn(t *testing.T) {
	faults, signatures := map[string]string{}, map[string]string{}
	for _, c := range All(t) {
		t.Run(c.Name, func(t *testing.T) {
			// The two inlay cases are one fault.
			fault, _, _ := strings.Cut(c.Name, "-")
			opts := c.options(t)
			for range 2 {
				got := replay(t, opts, c.Case())
				if string(got.Outcome) != c.Outcome || got.Stack == "" {
					t.Fatalf("got %s, %q with the stack %q", got.Outcome, got.Title, got.Stack)
				}
				if other, seen := faults[got.Signature]; seen && other != fault {
					t.Errorf("%q is also the signature of %s", got.Signature, other)
				}
				if other, seen := signatures[fault]; seen && other != got.Signature {
					t.Errorf("got %q, and before %q", got.Signature, other)
				}
				faults[got.Signature], signatures[fault] = fault, got.Signature
			}
		})
	}
}

func TestRealCrashesEndSmall(t *testing.T) {
	for name, steps := range map[string]int{"open-alias-before-struct": 1, "inlay-noreturn-fnptr": 2, "go-implementation-undefined-call": 2} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := Named(t, name)
			if got := minimized(t, c.options(t), c.Case(), executor.Crash); got.Bytes() > 150 || len(got.Steps) != steps {
				t.Errorf("got %d steps on %q", len(got.Steps), got.Files)
			}
		})
	}
}

// minimized shrinks a case for its failure with an outcome, and checks that a
// fresh server fails on the result in the same way.
func minimized(t *testing.T, opts executor.Options, c *testcase.Case, outcome executor.Outcome) *testcase.Case {
	t.Helper()
	m, err := triage.Minimize(t.Context(), opts, c, failure(t, opts, c, outcome))
	if err != nil || !m.Finished {
		t.Fatalf("finished: %t, error: %v", m.Finished, err)
	}
	if again := failure(t, opts, m.Case, outcome); again.Signature != m.Result.Signature {
		t.Errorf("the result is said to give %q, but gives %q", m.Result.Signature, again.Signature)
	}
	return m.Case
}

// failure allows for one that comes every other time.
func failure(t *testing.T, opts executor.Options, c *testcase.Case, outcome executor.Outcome) *executor.Result {
	t.Helper()
	for range 2 {
		for _, f := range replay(t, opts, c).Failures() {
			if f.Outcome == outcome {
				return f
			}
		}
	}
	t.Fatalf("no %s on %q", outcome, c.Files)
	return nil
}
