package logimport

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// eachLine gives visit the lines of a log as UTF-8 without their ends, until it
// returns false. Of a line over maxLine it gives only the start.
func eachLine(r io.Reader, visit func(line string, tooLong bool) bool) error {
	in, err := decode(r)
	if err != nil {
		return err
	}
	var buf []byte
	for {
		buf = buf[:0]
		size, err := 0, bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var piece []byte
			piece, err = in.ReadSlice('\n')
			if size += len(piece); size <= maxLine {
				buf = append(buf, piece...)
			} else if size > 4*maxLine {
				return fmt.Errorf("a line is longer than %d MiB, so this is no log", 4*maxLine>>20)
			}
		}
		if size > maxLine {
			if !visit(string(buf[:headSize]), true) {
				return nil
			}
		} else if size > 0 {
			for line := range strings.SplitSeq(string(bytes.TrimRight(buf, "\r\n")), "\r") {
				if !visit(line, false) {
					return nil
				}
			}
		}
		// An archive that is cut off is a log that is cut off.
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// decode undoes gzip, and the UTF-16 that PowerShell and Notepad write.
func decode(r io.Reader) (*bufio.Reader, error) {
	const bufferSize = 64 << 10
	in := bufio.NewReaderSize(r, bufferSize)
	if start, _ := in.Peek(2); string(start) == "\x1f\x8b" {
		plain, err := gzip.NewReader(in)
		if err != nil {
			return nil, fmt.Errorf("cannot unpack it: %w", err)
		}
		in = bufio.NewReaderSize(plain, bufferSize)
	}
	start, _ := in.Peek(128) // A short log has fewer, and an error comes again.
	if bytes.HasPrefix(start, []byte("PK\x03\x04")) {
		return nil, errors.New("is a zip archive: unpack it, and name the log inside")
	}
	var zeros [2]int
	for i, b := range start {
		if b == 0 {
			zeros[i%2]++
		}
	}
	order := unicode.LittleEndian
	switch most := len(start) / 4; {
	case bytes.HasPrefix(start, []byte("\xff\xfe")), zeros[1] > most && zeros[0] == 0:
	case bytes.HasPrefix(start, []byte("\xfe\xff")), zeros[0] > most && zeros[1] == 0:
		order = unicode.BigEndian
	default:
		return in, nil
	}
	return bufio.NewReaderSize(unicode.UTF16(order, unicode.UseBOM).NewDecoder().Reader(in), bufferSize), nil
}
