//go:build cgo

package syntax

// #include "flatten.h"
import "C"

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"os/signal"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"
)

// A program that links this package becomes a parser's child here, before its
// main function or its tests start.
func init() {
	if os.Getenv(childVariable) == "" {
		return
	}
	// The parent decides when to stop, and its death closes the pipe.
	signal.Ignore(os.Interrupt)
	s := &server{trees: new([slots + 1]C.Flat)}
	go s.watch()
	for in := bufio.NewReader(os.Stdin); ; {
		if s.answer(in, os.Stdout) != nil {
			os.Exit(0)
		}
	}
}

// A server is the child's side of a Parser.
type server struct {
	texts [slots + 1][]byte
	trees *[slots + 1]C.Flat // apart, as C may not see memory with Go pointers
	// steps is odd during a parse.
	steps atomic.Int64
}

// watch ends a process that is stuck in a scanner, and so would never notice
// that its parent has died.
func (s *server) watch() {
	for {
		before := s.steps.Load()
		time.Sleep(stallLimit)
		if before%2 == 1 && s.steps.Load() == before {
			os.Exit(1)
		}
	}
}

func (s *server) answer(in io.Reader, out io.Writer) error {
	var req request
	if err := binary.Read(in, binary.NativeEndian, &req); err != nil {
		return err
	}
	inserted := make([]byte, req.Size)
	if _, err := io.ReadFull(in, inserted); err != nil {
		return err
	}
	old := s.texts[req.From]
	src := slices.Concat(old[:req.Start], inserted, old[req.End:])
	edit := C.TSInputEdit{
		start_byte: C.uint32_t(req.Start), start_point: endPoint(old[:req.Start]),
		old_end_byte: C.uint32_t(req.End), old_end_point: endPoint(old[:req.End]),
		new_end_byte: C.uint32_t(req.Start + req.Size), new_end_point: endPoint(src[:req.Start+req.Size]),
	}

	flat := &s.trees[req.To]
	s.steps.Add(1)
	C.lspproxy_parse(flat, grammars[languages[req.Language].Name].load(), &s.trees[req.From], &edit,
		(*C.char)(unsafe.Pointer(unsafe.SliceData(src))), C.uint32_t(len(src)), C.uint32_t(req.Work))
	s.steps.Add(1)

	s.texts[req.To] = src
	_, err := out.Write(unsafe.Slice((*byte)(unsafe.Pointer(flat.reply)), 4+wireNodeSize*int(flat.reply.count)))
	return err
}

// endPoint returns the row and column at which a text ends.
func endPoint(b []byte) C.TSPoint {
	return C.TSPoint{
		row:    C.uint32_t(bytes.Count(b, []byte{'\n'})),
		column: C.uint32_t(len(b) - bytes.LastIndexByte(b, '\n') - 1),
	}
}
