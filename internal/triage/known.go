package triage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/recorder"
)

// maxKnownFile holds the JSON of some ten thousand findings.
const maxKnownFile = 16 << 20

// Known lists the signatures of failures that are no news.
type Known []string

// ReadKnown reads each path: a folder with findings in it, the JSON that lists
// some, or a text with a signature on each line and # before comments.
func ReadKnown(paths []string) (known Known, err error) {
	for _, path := range paths {
		more, err := readKnown(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read the known findings: %w", err)
		}
		known = append(known, more...)
	}
	return known, nil
}

func readKnown(path string) (known Known, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return knownInFolder(path)
	case info.Mode().IsRegular() && recorder.IsSession(path):
		return nil, fmt.Errorf("%s is a session, and no list of findings", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxKnownFile+1))
	switch data = bytes.TrimPrefix(data, []byte("\ufeff")); {
	case err != nil:
		return nil, err
	case len(data) > maxKnownFile:
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, maxKnownFile>>20)
	case bytes.ContainsRune(data, 0):
		return nil, fmt.Errorf("%s is not UTF-8 text: save it as that", path)
	case filepath.Ext(path) == ".json" || json.Valid(data):
		return knownInJSON(path, bytes.TrimSpace(data))
	}
	for _, line := range strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			known = append(known, line)
		}
	}
	return known, nil
}

func knownInJSON(path string, data []byte) (known Known, err error) {
	if !bytes.HasPrefix(data, []byte("[")) {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	var findings []Finding
	if err := json.Unmarshal(data, &findings); err != nil {
		return nil, fmt.Errorf("%s is not what `lspproxy findings --json` prints: %w", path, err)
	}
	for _, f := range findings {
		known = append(append(known, f.Signature), f.Aliases...)
	}
	return known, nil
}

func knownInFolder(dir string) (known Known, err error) {
	if outdir.Exists(dir) {
		if dir = outdir.Findings(dir); !isDir(dir) {
			return nil, nil
		}
	}
	err = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || !outdir.IsFinding(path) {
			return err
		}
		f, err := ReadFinding(path)
		known = append(append(known, f.Signature), f.Aliases...)
		return cmp.Or(err, fs.SkipDir)
	})
	return known, err
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Mark sets Known in each finding.
func (k Known) Mark(findings []Finding) {
	for i := range findings {
		findings[i].Known = slices.ContainsFunc(k, findings[i].Has)
	}
}
