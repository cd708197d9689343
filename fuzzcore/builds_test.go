package fuzzcore

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/cserver"
	"github.com/lspproxy/lspproxy/internal/realtool"
	"github.com/lspproxy/lspproxy/internal/writeup"
)

// onBuild returns a campaign that starts from one harmless source file.
func onBuild(t *testing.T, form cserver.Form) Options {
	return Options{
		Paths: []string{cserver.Seed()}, Out: filepath.Join(t.TempDir(), "out"), Seed: 1,
		Server: executor.Options{Command: []string{form.Build(t)}},
	}
}

func TestCoverageGrowsInEveryBuild(t *testing.T) {
	for name, test := range map[string]struct {
		form cserver.Form
		mode string
	}{
		"8-bit counters":     {cserver.Sancov, "counters"},
		"fuzzer-no-link":     {cserver.FuzzerNoLink.Shared(), "counters"},
		"profile counters":   {cserver.Profile.Shared(), "counters"},
		"afl-clang-fast":     {cserver.AFL.Shared(), "afl"},
		"deferred harness":   {cserver.Deferred, "afl"},
		"persistent harness": {cserver.Persistent, "afl"},
		"afl-clang-lto":      {cserver.AFLLTO, "afl"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			opts := onBuild(t, test.form)
			opts.Cases = 200
			status, _ := mustRun(t, opts)
			if c := status.Coverage; c.Mode != test.mode || c.Seeds == 0 || c.Total <= c.Seeds || status.Corpus < 2 {
				t.Errorf("got %+v and a corpus of %d, want growth under %s", c, status.Corpus, test.mode)
			}
			t.Logf("%+v", status.Coverage)
		})
	}
}

func TestACampaignFindsAHeapOverflowThroughASan(t *testing.T) {
	for name, form := range map[string]cserver.Form{"counters": cserver.Sancov, "afl": cserver.AFL, "harness": cserver.Driver} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			opts := onBuild(t, form.With("-fsanitize=address"))
			opts.Cases, opts.UntilCrash = 50_000, true
			status, findings := mustRun(t, opts)
			if len(findings) != 1 || !findings[0].Confirmed || findings[0].Title != "heap-buffer-overflow in check_brackets" {
				t.Fatalf("after %d cases the findings are %+v", status.Cases, findings)
			}
			if status.Cases == 1 {
				t.Error("the seed itself sets it off")
			}
			if output, _ := exec.Command(realtool.Need(t, "python3"), filepath.Join(findings[0].Path, writeup.ReproducerFile)).CombinedOutput(); !bytes.Contains(output, []byte("heap-buffer-overflow on")) {
				t.Errorf("the reproducer says %s", output)
			}
			t.Logf("found after %d cases", status.Cases)
		})
	}
}
