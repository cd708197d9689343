// Package jsonfile reads and writes JSON objects that carry their format's name
// and version.
package jsonfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"

	"github.com/lspproxy/lspproxy/internal/atomicfile"
)

// A Format is a kind of file, at the newest version that this program knows.
type Format struct {
	Name    string `json:"format"`
	Version int    `json:"version"`
}

// Write replaces the file with value, a struct with at least one field.
func (f Format) Write(path string, value any) error {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	if err := enc.Encode(value); err != nil {
		return err
	}
	head := fmt.Appendf(nil, "{\n  \"format\": %q,\n  \"version\": %d,", f.Name, f.Version)
	return atomicfile.Write(path, append(head, b.Bytes()[1:]...))
}

// Read decodes the file into value.
func (f Format) Read(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	var found Format
	if err := json.Unmarshal(data, &found); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	switch {
	case found.Name != f.Name || found.Version < 1:
		return fmt.Errorf("%s is not in the format %s", path, f.Name)
	case found.Version > f.Version:
		return fmt.Errorf("%s has format version %d and this lspproxy reads up to %d: upgrade lspproxy", path, found.Version, f.Version)
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}
