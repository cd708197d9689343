// Package gunzip reads gzip files that may have been made to exhaust a reader.
package gunzip

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
)

// Extension ends the name of a compressed file.
const Extension = ".gz"

const (
	// A session shrinks 10 to 50 times, and gzip can reach 1,032.
	maxRatio = 250
	// allowance is read in a moment, whatever it is made of.
	allowance = 2 << 20
)

// ErrBomb ends a stream that expands too much.
var ErrBomb = fmt.Errorf("it expands more than %d times: if you trust it, unpack it with gunzip", maxRatio)

// IsCompressed reports whether in begins like a gzip file, and takes nothing from it.
func IsCompressed(in *bufio.Reader) bool {
	magic, _ := in.Peek(2)
	return string(magic) == "\x1f\x8b"
}

// A Reader yields the content of a gzip stream, up to a multiple of what it has read.
type Reader struct {
	// Comment is that of the gzip header.
	Comment string

	content  *gzip.Reader
	packed   counter
	unpacked int64
}

type counter struct {
	io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n += int64(n)
	return n, err
}

// NewReader reads the gzip header.
func NewReader(in io.Reader) (r *Reader, err error) {
	r = &Reader{packed: counter{Reader: in}}
	if r.content, err = gzip.NewReader(&r.packed); err != nil {
		return nil, err
	}
	r.Comment = r.content.Comment
	return r, nil
}

func (r *Reader) Read(p []byte) (int, error) {
	if r.unpacked > allowance+maxRatio*r.packed.n {
		return 0, ErrBomb
	}
	n, err := r.content.Read(p)
	r.unpacked += int64(n)
	return n, err
}
