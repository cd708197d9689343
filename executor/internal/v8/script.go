package v8

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
)

// maxScript is where the agent's keys for functions run out. It is seven times
// the size of TypeScript's compiler.
const maxScript = 1 << 26

// A script is one of the server's files.
type script struct {
	path   string
	info   os.FileInfo
	digest [sha256.Size]byte
	length uint32 // in UTF-16 units, as all offsets are
	marked bool   // it opens with a byte order mark, which the offsets leave out

	blocks    []uint32
	owners    []*function // for each block, the innermost function known to hold it
	functions map[span]*function
}

type span struct {
	Start uint32 `json:"start"`
	End   uint32 `json:"end"`
}

type function struct {
	span
	Name string `json:"name"`
}

func readScript(path string) (*script, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() >= maxScript {
		return nil, fmt.Errorf("%s is not a file of under %d MiB", path, maxScript>>20)
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s := &script{path: path, info: info, digest: sha256.Sum256(source), functions: map[span]*function{}}
	source, s.marked = bytes.CutPrefix(source, []byte("\ufeff"))
	text := units(source)
	s.length, s.blocks = uint32(len(text)), findBlocks(text)
	s.owners = make([]*function, len(s.blocks))
	return s, nil
}

func (s *script) clone() *script {
	c := *s
	c.owners, c.functions = slices.Clone(s.owners), maps.Clone(s.functions)
	return &c
}

func (s *script) changed() bool {
	info, err := os.Stat(s.path)
	return err != nil || info.Size() != s.info.Size() || !info.ModTime().Equal(s.info.ModTime())
}

func (s *script) feature(block int) feature.Feature {
	return uint64(binary.BigEndian.Uint32(s.digest[:]))<<32 | uint64(s.blocks[block])
}

// within returns the indexes of the blocks in a span.
func (s *script) within(r span) (from, to int) {
	from, _ = slices.BinarySearch(s.blocks, r.Start)
	to, _ = slices.BinarySearch(s.blocks, r.End)
	return from, max(from, to)
}

// declare takes a function's blocks from the functions around it.
func (s *script) declare(f function) {
	if s.functions[f.span] != nil {
		return
	}
	s.functions[f.span] = &f
	from, to := s.within(f.span)
	for i, owner := range s.owners[from:to] {
		if owner == nil || owner.End-owner.Start > f.End-f.Start {
			s.owners[from+i] = &f
		}
	}
}

type namedFunction struct {
	name   string
	blocks []int
}

// namedFunctions gives each block to the innermost function that has a name.
func (s *script) namedFunctions() []namedFunction {
	outerFirst := slices.SortedFunc(maps.Values(s.functions), func(a, b *function) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End))
	})
	named, owners := make([]namedFunction, 1), make([]int, len(s.blocks)) // The first takes the top level.
	for _, f := range outerFirst {
		if f.Name == "" {
			continue
		}
		for from, to := s.within(f.span); from < to; from++ {
			owners[from] = len(named)
		}
		named = append(named, namedFunction{name: f.Name})
	}
	for block, owner := range owners {
		named[owner].blocks = append(named[owner].blocks, block)
	}
	return slices.DeleteFunc(named[1:], func(f namedFunction) bool { return len(f.blocks) == 0 })
}
