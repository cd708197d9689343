package writeup

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/lspproxy/lspproxy/internal/atomicfile"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

// A Place is where an editor should put its cursor to show a finding.
type Place struct {
	File string `json:"file"`
	// Line and Column count from 1. A line ends at "\n", and a column is a byte.
	Line   int `json:"line"`
	Column int `json:"column"`
}

// A cursor is an offset in the text that a file has at some step.
type cursor struct {
	path, text string
	offset     int
}

// writePlace returns the place of the failure, relative to the folder and with
// slashes, or nil. A place means nothing in another text, so if steps have changed
// the file by then, that text is written too.
func writePlace(folder string, e Evidence) (*Place, error) {
	root, err := filepath.Abs(filepath.Join(folder, SourceFolder))
	if err != nil {
		return nil, err
	}
	if err := os.RemoveAll(filepath.Join(folder, EditedFolder)); err != nil {
		return nil, err
	}
	at := lastCursor(e.Case, e.Result.Step)
	if at.path == "" {
		return nil, nil
	}
	before := withRoot(at.text[:text.Floor(at.text, at.offset)], root)
	place := &Place{path.Join(SourceFolder, at.path), 1 + strings.Count(before, "\n"), len(before) - strings.LastIndexByte(before, '\n')}
	if first, exists := e.Case.StateAt(0).Text(at.path); exists && first == at.text {
		return place, nil
	}
	place.File = path.Join(EditedFolder, at.path)
	return place, atomicfile.Write(filepath.Join(folder, filepath.FromSlash(place.File)), []byte(withRoot(at.text, root)))
}

// lastCursor follows the steps as far as the request at fault, or else to the end.
func lastCursor(c *testcase.Case, atFault int) (at cursor) {
	state := c.StateAt(0)
	for i := range c.Steps {
		step := &c.Steps[i]
		_ = state.Apply(step) // The case is valid.
		file, offset, aimed := aim(step)
		// A step about a whole text leaves the cursor where it is in that text.
		if content, exists := state.Text(file); exists && (aimed || file != at.path || content != at.text) {
			at = cursor{file, content, offset}
		}
		if i == atFault && step.Op == testcase.OpRequest {
			break
		}
	}
	return at
}

// aim returns the file that a step is about, and its offset there if it has one.
func aim(step *testcase.Step) (file string, offset int, aimed bool) {
	if n := len(step.Edits); n > 0 {
		return step.Path, step.Edits[n-1].Start, true
	}
	if places := placesOf(step); len(places) > 0 {
		return places[0].Path, places[0].Offset, true
	}
	file = step.Path
	testcase.MapHoles(step.Params, func(hole any) any {
		if uri, ok := hole.(testcase.URI); ok {
			file = max(file, string(uri)) // Members come in no order.
		}
		return hole
	})
	return file, 0, false
}
