// Package frame splits a byte stream into LSP messages and finds their
// JSON-RPC members.
//
// It reads what real programs write: headers in any case and order, bare line
// feeds, and text that is no message at all. Memory follows the bytes that have
// arrived, never the length that a header announces.
package frame

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
)

const (
	// bufferSize is a Linux pipe's capacity, so one read empties the pipe.
	bufferSize = 64 << 10
	// maxHeader is fifty times the largest header that the protocol defines.
	maxHeader = 4 << 10

	lengthName = "content-length:"
	typeName   = "content-type:"
)

// A Frame is one message or one run of other bytes: exactly one field is not
// nil. The caller owns both.
type Frame struct {
	// Body is a message without its header.
	Body []byte
	// Stray is text outside any message, in pieces of about a line and at most
	// 68 KiB.
	Stray []byte
}

// A TooLargeError reports a message over the reader's limit. The next call of
// [Reader.Next] skips its body and goes on.
type TooLargeError struct {
	Size, Limit int64
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("a message of %d bytes is over the limit of %d", e.Size, e.Limit)
}

// A Reader reads frames from a stream.
type Reader struct {
	in      *bufio.Reader
	maxBody int64
	unread  []byte // the end of a line whose start was stray
	skip    int64  // the length of an oversized body that comes next
	err     error
}

// NewReader returns a reader that accepts bodies of up to maxBody bytes.
func NewReader(r io.Reader, maxBody int) *Reader {
	return &Reader{in: bufio.NewReaderSize(r, bufferSize), maxBody: int64(maxBody)}
}

// Next returns the next frame. The error is a [*TooLargeError], after which
// reading can go on, or else final: [io.EOF] between messages,
// [io.ErrUnexpectedEOF] inside a body, or the stream's own.
func (r *Reader) Next() (Frame, error) {
	if r.skip > 0 {
		_, err := io.CopyN(io.Discard, r.in, r.skip)
		r.skip, r.err = 0, insideBody(err)
	}
	size, stray := r.header()
	switch {
	case len(stray) > 0:
		return Frame{Stray: stray}, nil
	case size < 0:
		return Frame{}, r.err
	case size > r.maxBody:
		r.skip = size
		return Frame{}, &TooLargeError{Size: size, Limit: r.maxBody}
	}
	return r.body(int(size))
}

// Buffered returns how many bytes have been read beyond the last frame.
func (r *Reader) Buffered() int { return len(r.unread) + r.in.Buffered() }

// header reads a header block and returns the length that it announces, or -1
// and the bytes that turned out not to be one.
func (r *Reader) header() (size int64, stray []byte) {
	var scratch [128]byte
	seen := scratch[:0]
	for size = -1; len(seen) <= maxHeader; {
		line := r.line()
		if at := headerStart(line); at > 0 || at == 0 && size >= 0 && hasName(line, lengthName) {
			r.unread = line[at:]
			return -1, slices.Concat(seen, line[:at])
		}
		seen = append(seen, line...)
		if !bytes.HasSuffix(line, []byte("\n")) {
			break
		}
		if size >= 0 && len(bytes.TrimSpace(line)) == 0 {
			return size, nil
		}
		if hasName(line, lengthName) {
			n, err := strconv.ParseUint(string(bytes.TrimSpace(line[len(lengthName):])), 10, 63)
			if err != nil {
				break
			}
			size = int64(n)
		} else if !hasName(line, typeName) && !isField(line, size >= 0) {
			break
		}
	}
	return -1, bytes.Clone(seen)
}

// line returns the next line, or a buffer's worth of a longer one. It is valid
// until the next read.
func (r *Reader) line() []byte {
	if line := r.unread; line != nil {
		r.unread = nil
		if bytes.HasSuffix(line, []byte("\n")) || r.err != nil || len(line) > maxHeader {
			return line
		}
		return append(bytes.Clone(line), r.line()...)
	}
	if r.err != nil {
		return nil
	}
	line, err := r.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		// A header may begin in the last bytes: read them again with the rest.
		cut := len(line) - 128
		r.unread = line[cut:]
		return line[:cut]
	}
	r.err = err
	return line
}

func (r *Reader) body(size int) (Frame, error) {
	body := make([]byte, 0, min(size, bufferSize))
	for len(body) < size {
		if len(body) == cap(body) {
			body = append(make([]byte, 0, min(size, 4*len(body))), body...)
		}
		n, err := io.ReadFull(r.in, body[len(body):cap(body)])
		if err != nil {
			r.err = insideBody(err)
			return Frame{}, r.err
		}
		body = body[:len(body)+n]
	}
	return Frame{Body: body}, nil
}

func insideBody(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// headerStart returns where the last known header in line begins, or -1. Stray
// text need not end with a line feed, so that can be anywhere.
func headerStart(line []byte) int {
	for i := len(line) - len(typeName); i >= 0; i-- {
		if line[i]|0x20 == 'c' && (hasName(line[i:], lengthName) || hasName(line[i:], typeName)) {
			return i
		}
	}
	return -1
}

func hasName(line []byte, name string) bool {
	return len(line) >= len(name) && bytes.EqualFold(line[:len(name)], []byte(name))
}

// isField reports whether line is an unknown header. Log lines look much the
// same, so one that comes before the length has to end with CRLF.
func isField(line []byte, afterLength bool) bool {
	name, _, ok := bytes.Cut(line, []byte(":"))
	return ok && len(name) > 0 && !bytes.ContainsAny(name, " \t\"{[") &&
		(afterLength || bytes.HasSuffix(line, []byte("\r\n")))
}

// Append appends body to dst with its header.
func Append(dst, body []byte) []byte {
	dst = append(dst, "Content-Length: "...)
	dst = strconv.AppendInt(dst, int64(len(body)), 10)
	dst = append(dst, "\r\n\r\n"...)
	return append(dst, body...)
}
