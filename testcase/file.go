package testcase

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/lspproxy/lspproxy/internal/atomicfile"
)

const (
	// maxFileSize allows for the escaping of the largest valid case.
	maxFileSize = 4 * maxBytes
	// Up to inlineBudget bytes of files cost less than another file each.
	inlineBudget = 32 << 10
	sharedDir    = ".shared"
	// A folder starts afresh when it remembers this many bytes of shared texts.
	maxRemembered = 64 << 20
)

// Load reads and validates the case in a file.
func Load(path string) (*Case, error) {
	return NewFolder(filepath.Dir(path)).Load(filepath.Base(path))
}

// Save writes c as one self-contained file, readable by its owner only.
func (c *Case) Save(path string) error { return save(path, c, inline(c.Files)) }

func inline(files []File) []storedFile {
	stored := make([]storedFile, len(files))
	for i, f := range files {
		stored[i] = storedFile{Path: f.Path, Text: f.Text}
	}
	return stored
}

func save(path string, c *Case, files []storedFile) error {
	data, err := encode(c, files)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return atomicfile.Write(path, data)
}

// A Folder holds many cases of the same projects, with one copy of each text
// that they share, on disk and in memory. It is safe for concurrent use.
type Folder struct {
	dir   string
	mu    sync.Mutex
	names map[string]string // by text
	texts map[string]string // by name
	bytes int
}

// NewFolder returns the folder at dir, which Save creates.
func NewFolder(dir string) *Folder {
	return &Folder{dir: dir, names: map[string]string{}, texts: map[string]string{}}
}

// Load reads and validates the case in the named file.
func (f *Folder) Load(name string) (*Case, error) {
	path := filepath.Join(f.dir, name)
	data, err := readBounded(path)
	if err != nil {
		return nil, err
	}
	c, err := decode(data, f.readShared)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// Save writes c to the named file. In a large case, the files that no step
// opens are stored beside it.
func (f *Folder) Save(name string, c *Case) error {
	opened := map[string]bool{}
	for _, s := range c.Steps {
		opened[s.Path] = true
	}
	large := c.Bytes() > inlineBudget
	files := inline(c.Files)
	for i, file := range c.Files {
		if large && !opened[file.Path] {
			shared, err := f.writeShared(file.Text)
			if err != nil {
				return err
			}
			files[i] = storedFile{Path: file.Path, Shared: shared}
		}
	}
	return save(filepath.Join(f.dir, name), c, files)
}

func textName(content string) string {
	sum := sha256.Sum256([]byte(content))
	return hex.EncodeToString(sum[:12])
}

func (f *Folder) writeShared(content string) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if name, ok := f.names[content]; ok {
		return name, nil
	}
	name := textName(content)
	if err := atomicfile.Write(filepath.Join(f.dir, sharedDir, name), []byte(content)); err != nil {
		return "", err
	}
	f.remember(name, content)
	return name, nil
}

func (f *Folder) remember(name, content string) {
	if f.bytes += len(content); f.bytes > maxRemembered {
		f.names, f.texts, f.bytes = map[string]string{}, map[string]string{}, len(content)
	}
	f.names[content], f.texts[name] = name, content
}

// readShared checks the text against its name, so a case cannot name a file
// whose content its author does not already know.
func (f *Folder) readShared(name string) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if content, ok := f.texts[name]; ok {
		return content, nil
	}
	path := filepath.Join(f.dir, sharedDir, filepath.Base(name))
	data, err := readBounded(path)
	if err != nil {
		return "", fmt.Errorf("%w: copy the %s folder along with the case", err, sharedDir)
	}
	content := string(data)
	if textName(content) != name {
		return "", fmt.Errorf("%s is damaged", path)
	}
	f.remember(name, content)
	return content, nil
}

func readBounded(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, maxFileSize>>20)
	}
	return os.ReadFile(path)
}
