package hub

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/internal/writeup"
)

func TestAFindingsLogIsRedacted(t *testing.T) {
	h, folder := opener(t, t.TempDir())(), t.TempDir()
	const log = "argv[1]: --api-key=swordfish\nDEPLOY=marlin\npanic: no hover\n"
	err := errors.Join(
		os.WriteFile(filepath.Join(folder, outdir.CaseFile), []byte("{}"), 0o600),
		os.WriteFile(filepath.Join(folder, writeup.StderrFile), []byte(log), 0o600),
	)
	shared, putErr := h.PutFinding(t.Context(), "srv", triage.Finding{Path: folder, Detail: "after swordfish"})
	var p proof
	if err := errors.Join(err, putErr, h.getJSON(t.Context(), shared.Proof, &p)); err != nil {
		t.Fatal(err)
	}
	if all := p.Stderr + shared.Summary.Detail; strings.Contains(all, "swordfish") || strings.Contains(all, "marlin") || !strings.Contains(all, "panic: no hover") {
		t.Errorf("it shared %q", all)
	}
}
