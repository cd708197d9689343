package hub

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestVersion1StillOpens(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	f, err := ReadFleet(t.Context(), "testdata/v1", nil)
	if err != nil || f.Sessions != 1 || len(f.Builds) != 1 || f.Builds[0].Cases != 9 || len(f.Findings) != 1 {
		t.Fatalf("got %+v, %v", f, err)
	}
	if found := f.Findings[0]; found.Signature != "small" || !found.Has("large") || found.Count != 4 || !found.Minimized || strings.Contains(found.Title, "\x1b") {
		t.Errorf("the two versions of its finding give %+v", found)
	}
	var names []string
	err = opener(t, "testdata/v1")().ReadEntries(t.Context(), "gopls", Cursor{}, false, func(e Entry) error {
		_, err := e.File()
		names = append(names, e.Name)
		return err
	})
	if err != nil || len(names) != 1 {
		t.Errorf("its entries are %q: %v", names, err)
	}
}

func TestOtherFoldersAreRefused(t *testing.T) {
	for name, want := range map[string]string{markerFile: "upgrade lspproxy", "notes.txt": "holds other files"} {
		dir := t.TempDir()
		err := os.WriteFile(filepath.Join(dir, name), []byte(`{"format":"lspproxy-hub","version":2,"id":"a"}`), 0o600)
		if err == nil {
			_, err = Open(t.Context(), dir, Options{Create: true})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s: %v", name, err)
		}
	}
}

func TestStrayFilesAmongTheWorkersAreSkipped(t *testing.T) {
	dir := t.TempDir()
	h := opener(t, dir)()
	err := h.PutWorker(t.Context(), Worker{ID: "a"})
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "values", "workers", "readme"), nil, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	_ = os.Symlink(t.TempDir(), filepath.Join(dir, "values", "workers", "elsewhere")) // Windows may refuse it.
	if workers, err := h.Workers(t.Context()); err != nil || len(workers) != 1 {
		t.Errorf("got %v: %v", workers, err)
	}
}
