// Package image reads the ELF files of servers, stripped or not, and finds
// where a process has loaded them. Addresses are the file's own, before
// relocation, unless a name says otherwise.
package image

import (
	"crypto/sha256"
	"debug/elf"
	"encoding/hex"
	"fmt"
	"io"
	"os"
)

// File is an open 64-bit little-endian executable or shared library.
type File struct {
	*elf.File
	Identity
	file *os.File
}

// Identity pins a file as it was when it was opened.
type Identity struct {
	Path string
	info os.FileInfo
}

// Identify pins the file at path.
func Identify(path string) (Identity, error) {
	info, err := os.Stat(path)
	return Identity{path, info}, err
}

// Is reports whether path leads to this very file, unchanged.
func (id Identity) Is(path string) bool {
	info, err := os.Stat(path)
	return err == nil && os.SameFile(info, id.info) && info.Size() == id.info.Size() && info.ModTime().Equal(id.info.ModTime())
}

// Open opens the ELF file at path.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	parsed, err := elf.NewFile(file)
	if err != nil || parsed.Class != elf.ELFCLASS64 || parsed.Data != elf.ELFDATA2LSB {
		file.Close()
		return nil, fmt.Errorf("%s is not a 64-bit ELF program", path)
	}
	return &File{File: parsed, Identity: Identity{path, info}, file: file}, nil
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

// ReadAt reads the file's raw bytes.
func (f *File) ReadAt(p []byte, offset int64) (int, error) { return f.file.ReadAt(p, offset) }

// Code returns the executable segments.
func (f *File) Code() []*elf.Prog {
	var code []*elf.Prog
	for _, p := range f.Progs {
		size := uint64(f.info.Size())
		if p.Type == elf.PT_LOAD && p.Flags&elf.PF_X != 0 && p.Off <= size && p.Filesz <= size-p.Off {
			code = append(code, p)
		}
	}
	return code
}

// BuildID identifies the build in 32 hexadecimal digits. It comes from the
// linker's notes, so that stripping keeps it, and else from the code itself.
func (f *File) BuildID() (string, error) {
	hash, noted := sha256.New(), false
	for _, name := range []string{".note.gnu.build-id", ".note.go.buildid"} {
		if data := f.sectionData(name); data != nil {
			hash.Write(data)
			noted = true
		}
	}
	for _, p := range f.Code() {
		fmt.Fprintln(hash, p.Vaddr, p.Filesz)
		if noted {
			continue
		}
		if _, err := io.Copy(hash, p.Open()); err != nil {
			return "", fmt.Errorf("reading %s: %w", f.Path, err)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:16]), nil
}

// sectionData returns nil for a section that is missing or unreadable.
func (f *File) sectionData(name string) []byte {
	if s := f.Section(name); s != nil {
		if data, err := s.Data(); err == nil {
			return data
		}
	}
	return nil
}

// PatchesItsCode reports whether the loader writes to the file's code.
func (f *File) PatchesItsCode() bool {
	marker, _ := f.DynValue(elf.DT_TEXTREL)
	flags, _ := f.DynValue(elf.DT_FLAGS)
	return len(marker) > 0 || len(flags) > 0 && elf.DynFlag(flags[0])&elf.DF_TEXTREL != 0
}
