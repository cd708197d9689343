package retain

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/lspproxy/lspproxy/internal/gunzip"
	"github.com/lspproxy/lspproxy/recorder"
)

// partialName is fixed, so that killed runs leave one such file at most.
const partialName = ".tidy.partial"

// comments tell from a gzip header whether a session is notable.
var comments = map[bool]string{false: "lspproxy session", true: "lspproxy session, marked or crashed"}

// isNotable reports whether a session has a mark or ends in a crash.
func isNotable(s session) bool {
	for notable, comment := range comments {
		if s.compressed() && commentOf(s.path) == comment {
			return notable
		}
	}
	r, err := recorder.Open(s.path)
	if err != nil {
		return true
	}
	defer r.Close()
	for e := range r.Events() {
		if e.Kind == recorder.Mark || e.Crashed {
			return true
		}
	}
	return false
}

func commentOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	if r, err := gunzip.NewReader(file); err == nil {
		return r.Comment
	}
	return ""
}

// compress replaces s by a gzip file with the same age.
func compress(s session, notable bool) error {
	dir, target := filepath.Dir(s.path), s.path+gunzip.Extension
	if _, err := os.Lstat(target); err == nil && !recorder.IsSession(target) {
		return nil // It is somebody else's.
	}
	partial := filepath.Join(dir, partialName)
	defer os.Remove(partial)
	err := writeCopy(partial, s, comments[notable], gzip.DefaultCompression)
	if errors.Is(err, gunzip.ErrBomb) { // Readers would refuse it.
		err = writeCopy(partial, s, comments[notable], gzip.HuffmanOnly)
	}
	if err == nil {
		err = os.Chtimes(partial, time.Time{}, s.written)
	}
	if err == nil {
		err = os.Rename(partial, target)
	}
	if err != nil {
		return fmt.Errorf("compressing %s: %w", s.path, err)
	}
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync() // Windows cannot, and need not.
		folder.Close()
	}
	_ = os.Remove(s.path) // Windows refuses while it is read, and the next run tries again.
	return nil
}

// writeCopy returns once the copy is on disk and reads back whole.
func writeCopy(path string, s session, comment string, level int) error {
	in, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer in.Close()
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	buffered := bufio.NewWriterSize(file, 64<<10)
	out, _ := gzip.NewWriterLevel(buffered, level) // The level is a constant.
	out.Comment, out.ModTime = comment, s.written
	if _, err = io.Copy(out, in); err != nil {
		return err
	}
	for _, step := range []func() error{out.Close, buffered.Flush, file.Sync} {
		if err := step(); err != nil {
			return err
		}
	}
	back, err := gunzip.NewReader(io.NewSectionReader(file, 0, 1<<62))
	if err != nil {
		return err
	}
	size, err := io.Copy(io.Discard, back) // This checks the sum too.
	if err == nil && size != s.size {
		err = errors.New("it changed meanwhile")
	}
	return err
}
