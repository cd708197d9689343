package triage

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/writeup"
	"github.com/lspproxy/lspproxy/testcase"
)

func TestAPlaceMovesWithItsFolderAndStaysInside(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	e := crash("here", "1", writeup.Load)
	e.Case = &testcase.Case{Files: []testcase.File{{Path: "a.c"}}, Steps: []testcase.Step{{Op: testcase.OpOpen, Path: "a.c"}}}
	check := func(f Finding, err error) {
		t.Helper()
		want := writeup.Place{File: filepath.Join(dir, f.Path, "files", "a.c"), Line: 1, Column: 1}
		if err != nil || f.Place == nil || *f.Place != want {
			t.Fatalf("got %+v (%v), want %+v", f.Place, err, want)
		}
	}
	check(WriteFinding("old", e))
	if err := os.Rename("old", "new"); err != nil {
		t.Fatal(err)
	}
	listed, err := CampaignFindings("new", nil)
	if len(listed) != 1 {
		t.Fatalf("a finding's folder lists %d findings (%v)", len(listed), err)
	}
	check(listed[0], err)

	file := filepath.Join("new", outdir.FindingFile)
	stored, _ := os.ReadFile(file)
	if err := os.WriteFile(file, bytes.Replace(stored, []byte(`"files/a.c"`), []byte(`"../a.c"`), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	if f, err := ReadFinding("new"); err != nil || f.Place != nil {
		t.Errorf("a place outside the folder is read as %+v (%v)", f.Place, err)
	}
}
