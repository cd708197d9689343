package crashtest

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/testcase"
)

// Each folder is named PROGRAM@VERSION. Any other build may have no such bug, so without
// that one its findings are only read.
func TestOurOwnFindingsStillReplay(t *testing.T) {
	servers, _ := filepath.Glob(Testdata("findings", "*@*"))
	if len(servers) == 0 {
		t.Fatal("testdata/findings is empty")
	}
	for _, dir := range servers {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			folders, _ := filepath.Glob(filepath.Join(dir, "*"))
			var quick []string
			for _, folder := range folders {
				f, err := triage.ReadFinding(folder)
				if _, caseErr := testcase.Load(filepath.Join(folder, outdir.CaseFile)); err != nil || caseErr != nil || !f.Confirmed {
					t.Fatalf("%s is no confirmed finding: %v, %v", folder, err, caseErr)
				}
				waits := f.Outcome == executor.Hang || f.Outcome == executor.Memory || f.Outcome == executor.Desync || strings.HasSuffix(f.Title, "never answered")
				if f.Minimized && !f.Flaky && !waits {
					quick = append(quick, folder)
				}
			}
			if len(quick) == 0 {
				t.Skip("its findings are whole, but each is slow or flaky to replay")
			}
			name, version, _ := strings.Cut(filepath.Base(dir), "@")
			replayed, err := triage.ReplayAll(t.Context(), quick, executor.Options{Command: []string{installed(t, name, version)}, CacheDir: t.TempDir()})
			if err != nil || len(replayed) != len(quick) {
				t.Fatalf("%d of %d ran: %v", len(replayed), len(quick), err)
			}
			for _, r := range replayed {
				// An offset in stripped code differs between two builds of one version.
				if was, _ := triage.ReadFinding(r.Path); r.Outcome != was.Outcome || r.Signature != was.Signature && !strings.Contains(was.Signature, "+0x") {
					t.Errorf("%s gives %s, %q, and gave %q", filepath.Base(r.Path), r.Outcome, r.Signature, was.Signature)
				}
			}
		})
	}
}

func installed(t *testing.T, name, version string) string {
	major, _, _ := strings.Cut(version, ".")
	for _, program := range []string{name + "-" + major, name} {
		for _, ask := range []string{"--version", "version"} {
			out, err := exec.CommandContext(t.Context(), program, ask).Output()
			if err == nil && strings.Contains(string(out), version) && runtime.GOOS == "linux" && runtime.GOARCH == "amd64" {
				return program
			}
		}
	}
	t.Skipf("%s %s is not on PATH, on Linux x86-64", name, version)
	return ""
}
