// Package outdir knows a campaign's folder: what marks it, who may write to it,
// and where its findings are.
package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/filelock"
	"github.com/lspproxy/lspproxy/internal/jsonfile"
)

const (
	// Marker holds a campaign's status, and tells its folder from any other.
	Marker = "campaign.json"
	// FindingFile marks a finding's folder.
	FindingFile = "finding.json"
	// CaseFile is the case in a finding's folder.
	CaseFile = "case.json"
)

// The format's version covers the whole folder.
var format = jsonfile.Format{Name: "lspproxy-campaign", Version: 1}

// Exists reports whether dir holds a campaign.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, Marker))
	return err == nil
}

// IsFinding reports whether dir is a finding's folder.
func IsFinding(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, FindingFile))
	return err == nil
}

// Read decodes the status of the campaign in dir, which may be running.
func Read(dir string, status any) error {
	if !Exists(dir) {
		return fmt.Errorf("there is no campaign in %s: name the folder that `lspproxy fuzz --out` wrote", dir)
	}
	return format.Read(filepath.Join(dir, Marker), status)
}

// Findings returns the folder of the findings of the campaign in dir.
func Findings(dir string) string { return filepath.Join(dir, "findings") }

// Check returns an error unless dir holds a campaign that this program can read.
func Check(dir string) error { return Read(dir, &struct{}{}) }

// A Folder is a campaign's folder that this process alone may write to.
type Folder struct {
	dir  string
	lock *os.File
}

// Lock takes the folder, and creates it if need be.
func Lock(dir string) (*Folder, error) {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) && os.MkdirAll(dir, 0o700) == nil {
		// It usually lies in a project, where it should not be committed by accident.
		_ = os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
	}
	if Exists(dir) {
		if err := Check(dir); err != nil {
			return nil, err
		}
	} else if entries, _ := os.ReadDir(dir); slices.ContainsFunc(entries, isForeign) {
		return nil, fmt.Errorf("%s holds other files, and no campaign: name a new folder with --out", dir)
	}
	lock, err := filelock.Try(filepath.Join(dir, ".lock"))
	switch {
	case errors.Is(err, filelock.ErrHeld):
		return nil, fmt.Errorf("another campaign is running in %s: stop it, or name another folder with --out", dir)
	case err != nil:
		return nil, fmt.Errorf("cannot write to %s: %w: name another folder with --out", dir, errors.Unwrap(err))
	}
	return &Folder{dir: dir, lock: lock}, nil
}

// isForeign is false for what a campaign leaves, which a CI cache may restore alone.
func isForeign(entry fs.DirEntry) bool {
	return !strings.HasPrefix(entry.Name(), ".") && !slices.Contains([]string{"corpus", "coverage", "findings", "cache"}, entry.Name())
}

// Read decodes the saved status, if there is one.
func (f *Folder) Read(status any) error {
	if !Exists(f.dir) {
		return nil
	}
	return Read(f.dir, status)
}

// Write saves the status.
func (f *Folder) Write(status any) error { return format.Write(filepath.Join(f.dir, Marker), status) }

// Unlock lets another campaign have the folder.
func (f *Folder) Unlock() { f.lock.Close() }
