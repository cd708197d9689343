package recorder

import (
	"context"
	"hash/maphash"
	"time"
)

// read returns what a file held at a time when the recording was not paused.
func (s *snapshot) read(how func(rel string, limit int64) (string, error), rel string, limit int64) (text string, err error) {
	if !s.recorder.out.outsidePause(func() { text, err = how(rel, limit) }) {
		s.cancel()
		return "", context.Canceled
	}
	return text, err
}

// commands reads the part of a compilation database that the opened files need.
func (s *snapshot) commands(rel string, limit int64) (string, error) {
	return s.tree.ReadCommands(rel, s.openedFolders, limit)
}

// write records the text of a file unless the session has it, and returns its cost.
func (s *snapshot) write(kind Kind, rel, text string) int64 {
	hash := maphash.String(s.seed, text) | 1
	if s.copied[rel] == hash {
		return 0
	}
	s.copied[rel] = hash
	s.emit(Event{Kind: kind, Path: rel, Text: text})
	return int64(len(text))
}

// gap marks, once, that something is missing.
func (s *snapshot) gap(what string) {
	if !s.gaps[what] {
		s.gaps[what] = true
		s.emit(Event{Kind: Gap, Text: what})
	}
}

func (s *snapshot) emit(e Event) {
	e.At = time.Since(s.recorder.started)
	if s.ctx.Err() == nil && !s.recorder.out.addWhenIdle(appendLine(nil, e)) {
		s.cancel()
	}
}
