package recorder

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"

	"github.com/lspproxy/lspproxy/internal/gunzip"
)

const (
	// maxMessage is the largest body that is recorded. It holds a generated
	// source file of 400,000 lines, and bounds the relay's memory.
	maxMessage = 16 << 20
	// maxLine leaves room for JSON's longest escape on every byte of a message.
	maxLine = 6*maxMessage + 4096
	// maxHeaderLine is above any system's limit on a command line.
	maxHeaderLine = 4 << 20
	// maxWarnings keeps a file of nothing but damage from filling the screen.
	maxWarnings = 10
)

// errNotSession is the cause when a file does not begin with a session header.
var errNotSession = errors.New("not an lspproxy session")

var errLongLine = errors.New("the line is too long")

// A Reader streams the events of one session file.
type Reader struct {
	Header Header

	file     *os.File
	in       *bufio.Reader
	buf      []byte
	line     int
	warnings []string
	unlisted int
}

// Open opens a session, plain or compressed with gzip, and reads its header. The
// path that it had before it was compressed will do.
func Open(path string) (*Reader, error) {
	file, err := os.Open(path)
	if now := locate(path); err != nil && now != path {
		file, err = os.Open(now)
	}
	if err != nil {
		return nil, err
	}
	r := &Reader{file: file, in: bufio.NewReaderSize(file, 64<<10)}
	if err := r.readHeader(); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// Close closes the file.
func (r *Reader) Close() error { return r.file.Close() }

func (r *Reader) readHeader() error {
	if gunzip.IsCompressed(r.in) {
		content, err := gunzip.NewReader(r.in)
		if err != nil {
			return fmt.Errorf("%w: its compression is damaged: %w", errNotSession, err)
		}
		r.in = bufio.NewReaderSize(content, r.in.Size())
	}
	line, err := r.nextLine(maxHeaderLine)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return err
	}
	var h wireHeader
	err = json.Unmarshal(bytes.TrimPrefix(line, []byte("\ufeff")), &h)
	switch {
	case h.Format != formatName:
		return fmt.Errorf("%w: record one with lspproxy -- SERVER", errNotSession)
	case h.Version > formatVersion:
		return fmt.Errorf("the session has format version %d and this lspproxy reads up to %d: upgrade lspproxy", h.Version, formatVersion)
	case err != nil || h.Version < 1:
		return errors.New("the session's header is damaged: repair its first line")
	}
	r.Header = Header(h.plainHeader)
	return nil
}

// Events yields the events that have not been read yet; the caller may keep
// them. Lines that cannot be read are skipped, and listed by [Reader.Warnings].
func (r *Reader) Events() iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for {
			line, err := r.nextLine(maxLine)
			last := err != nil && !errors.Is(err, errLongLine)
			if errors.Is(err, errLongLine) {
				r.warn("skipped: " + err.Error())
			} else if errors.Is(err, io.ErrUnexpectedEOF) {
				r.warn("the compressed session is truncated here")
			} else if err != nil && !errors.Is(err, io.EOF) {
				r.warn("skipped the rest: " + err.Error())
			} else if e, ok := r.decode(line, last); ok && !yield(e) {
				return
			}
			if last {
				return
			}
		}
	}
}

func (r *Reader) decode(line []byte, last bool) (e Event, ok bool) {
	if len(line) == 0 {
		return e, false
	}
	err := e.UnmarshalJSON(line)
	switch {
	case err != nil && last:
		r.warn("the session is truncated here")
	case err != nil:
		r.warn("skipped a damaged line: " + err.Error())
	case e.Kind == Gap:
		r.warn(fmt.Sprintf("the recording has a gap: %.200q", e.Text))
	}
	return e, err == nil
}

// Warnings describes the damage and gaps met so far, each with its file and
// line.
func (r *Reader) Warnings() []string {
	warnings := slices.Clone(r.warnings)
	if r.unlisted > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: and %d more like these", r.file.Name(), r.unlisted))
	}
	return warnings
}

func (r *Reader) warn(what string) {
	if len(r.warnings) == maxWarnings {
		r.unlisted++
		return
	}
	r.warnings = append(r.warnings, fmt.Sprintf("%s:%d: %s", r.file.Name(), r.line, what))
}

// nextLine returns the next line that is not blank, valid until the next call.
func (r *Reader) nextLine(limit int) ([]byte, error) {
	for {
		r.line++
		r.buf = r.buf[:0]
		size, err := 0, bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var piece []byte
			piece, err = r.in.ReadSlice('\n')
			if size += len(piece); size <= limit {
				r.buf = append(r.buf, piece...)
			} else if limit == maxHeaderLine {
				break // Nothing follows a bad header, so its end is of no use.
			}
		}
		if size > limit {
			return nil, errLongLine
		}
		if line := bytes.TrimSpace(r.buf); len(line) > 0 || err != nil {
			return line, err
		}
	}
}
