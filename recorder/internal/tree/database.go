package tree

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// ReadCommands returns a compilation database cut down to at most limit bytes:
// the first entry, from which a server guesses flags for other files, and the
// entries for files in folders.
func (t *Tree) ReadCommands(rel string, folders map[string]bool, limit int64) (string, error) {
	abs, err := t.resolve(rel)
	if err != nil {
		return "", err
	}
	file, err := os.Open(abs)
	if err != nil {
		return "", err
	}
	defer file.Close()
	in := json.NewDecoder(file)
	if _, err := in.Token(); err != nil {
		return "", err
	}
	out := []byte("[")
	for in.More() {
		var raw json.RawMessage
		if err := in.Decode(&raw); err != nil {
			return "", err
		}
		first := len(out) == 1
		if !first && !folders[t.commandFolder(raw)] || int64(len(out)+len(raw)+len(",]")) > limit {
			continue
		}
		if !first {
			out = append(out, ',')
		}
		out = append(out, raw...)
	}
	return string(out) + "]", nil
}

// commandFolder returns the folder of the file that an entry compiles.
func (t *Tree) commandFolder(raw []byte) string {
	var entry struct{ Directory, File string }
	_ = json.Unmarshal(raw, &entry) // An odd entry is in no folder.
	if !filepath.IsAbs(entry.File) {
		entry.File = filepath.Join(entry.Directory, entry.File)
	}
	rel, _ := filepath.Rel(t.root, filepath.Dir(entry.File))
	return filepath.ToSlash(rel)
}
