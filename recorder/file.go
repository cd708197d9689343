package recorder

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/lspproxy/lspproxy/internal/filelock"
)

type sessionFile interface {
	io.WriteCloser
	io.ReaderAt
	Truncate(size int64) error
	Name() string
}

// create makes a session file whose name sorts by time and tells the server. It
// is locked for as long as it is written.
func create(dir string, header Header) (sessionFile, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	server := "server"
	if len(header.Command) > 0 {
		server = strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return r
			}
			return '-'
		}, filepath.Base(header.Command[0]))
	}
	stem := fmt.Sprintf("%s-%.40s-%d", header.Started.Format("20060102-150405"), server, os.Getpid())
	for name, n := stem, 2; ; n++ {
		file, err := os.OpenFile(filepath.Join(dir, name+extension), os.O_RDWR|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
		if err == nil {
			_ = filelock.Hold(file) // Where there are no locks, nothing is tidied either.
		}
		if !errors.Is(err, os.ErrExist) {
			return file, err
		}
		name = fmt.Sprintf("%s-%d", stem, n)
	}
}

// markFullFile gives up the last lines of a file that cannot grow past size, to
// make room for the gap. It keeps the header, and only ever whole lines.
func markFullFile(file sessionFile, size int64, gap []byte) {
	tail := make([]byte, min(size, maxBatch))
	start := size - int64(len(tail))
	n, _ := file.ReadAt(tail, start)
	if end := bytes.LastIndexByte(tail[:max(0, n-len(gap))], '\n'); end >= 0 {
		size = start + int64(end) + 1
	}
	_ = file.Truncate(size)
	if _, err := file.Write(gap); err != nil {
		_ = file.Truncate(size)
	}
}
