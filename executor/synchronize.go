package executor

import (
	"path"

	"go.lsp.dev/protocol"

	"github.com/lspproxy/lspproxy/executor/internal/oracle"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/transcript"
	"github.com/lspproxy/lspproxy/testcase"
)

// synchronize tells the disk and the server of a step that the state has taken.
func (p *play) synchronize(step *testcase.Step, before string) error {
	id := map[string]any{"uri": p.scratch.uri(step.Path)}
	params := map[string]any{"textDocument": id}
	now := p.state.Open[step.Path]
	switch step.Op {
	case testcase.OpOpen:
		// Versions never repeat, so late diagnostics are not taken for new ones.
		p.lastID++
		p.documents[step.Path] = &document{version: int(p.lastID), unsettled: true}
		id["languageId"], id["version"], id["text"] = now.Language, p.lastID, now.Text
		p.notify(protocol.MethodTextDocumentDidOpen, marshalText(params))
	case testcase.OpEdit:
		if len(step.Edits) == 0 {
			return nil
		}
		p.lastID++
		p.sawLoneCR = p.sawLoneCR || oracle.HasLoneCR(before) || oracle.HasLoneCR(now.Text)
		doc := p.documents[step.Path]
		doc.version, doc.unsettled = int(p.lastID), true
		id["version"], params["contentChanges"] = doc.version, p.contentChanges(step, before, now.Text)
		p.notify(protocol.MethodTextDocumentDidChange, marshalText(params))
	case testcase.OpSave:
		if err := p.writeFile(step.Path, now.Text, false); err != nil {
			return err
		}
		if p.saveText {
			params["text"] = now.Text
		}
		p.notify(protocol.MethodTextDocumentDidSave, marshalText(params))
	case testcase.OpClose:
		// Closing would cancel the work that the last change asked for.
		if err := p.settle(step.Path); err != nil {
			return err
		}
		delete(p.documents, step.Path)
		delete(p.tokens, p.scratch.uri(step.Path))
		p.notify(protocol.MethodTextDocumentDidClose, marshalText(params))
	case testcase.OpDisk:
		return p.writeFile(step.Path, step.Text, step.Delete)
	}
	return nil
}

func (p *play) contentChanges(step *testcase.Step, before, after string) []any {
	if step.Full || !p.incremental {
		return []any{map[string]any{"text": after}}
	}
	changes := make([]any, len(step.Edits))
	for i, e := range step.Edits {
		e = text.Widen(e, before)
		changes[i] = map[string]any{"range": text.NewMapper(before, p.encoding).OffsetsRange(e.Start, e.End), "text": e.Text}
		before = e.Apply(before)
	}
	return changes
}

func (p *play) writeFile(name, content string, remove bool) error {
	if err := p.flush(); err != nil {
		return err
	}
	if remove {
		p.notes.Note(transcript.Event{Delete: name})
		return p.scratch.files.RemoveAll(path.Join("workspace", name))
	}
	return p.put(name, content)
}

func (s *server) put(name, content string) error {
	if s.target.preset.Withholds(name) {
		return nil
	}
	s.notes.Note(transcript.Event{Write: name, Text: s.scratch.expand.Replace(content)})
	return s.scratch.write("workspace", name, content)
}
