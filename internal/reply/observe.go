package reply

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// Every mutant rebases its parent's observations, so few of each kind are kept.
	maxPerKind = 16
	// A completion list would otherwise crowd out every other offer.
	maxCompletions = 2
	maxOfferSpans  = 64
)

// An Observer turns replies about one workspace into observations.
type Observer struct {
	state    *testcase.State
	root     string
	encoding text.Encoding
	mappers  map[string]*text.Mapper
	found    map[testcase.ObservationKind][]testcase.Observation
}

// NewObserver returns an observer of replies about state, which lies at root.
func NewObserver(state *testcase.State, root string, encoding text.Encoding) *Observer {
	return &Observer{
		state: state, root: root, encoding: encoding,
		mappers: map[string]*text.Mapper{}, found: map[testcase.ObservationKind][]testcase.Observation{},
	}
}

// Observations returns an even sample of each kind.
func (o *Observer) Observations() []testcase.Observation {
	var sample []testcase.Observation
	for _, kind := range slices.Sorted(maps.Keys(o.found)) {
		all := o.found[kind]
		n := min(len(all), maxPerKind)
		for i := range n {
			sample = append(sample, all[i*len(all)/n])
		}
	}
	return sample
}

// read decodes a reply. One that breaks the protocol shows nothing.
func read[T any](data []byte) (value T) {
	if protocol.Unmarshal(data, &value) != nil {
		var zero T
		return zero
	}
	return value
}

// Diagnostics takes the list of diagnostics published for a file.
func (o *Observer) Diagnostics(path string, data []byte) {
	for _, d := range read[[]protocol.Diagnostic](data) {
		o.add(testcase.Diagnostic, o.span(path, d.Range, ""))
	}
}

// Result takes the reply to a request about path, or the parameters of
// workspace/applyEdit.
func (o *Observer) Result(method, path string, data []byte) {
	switch method {
	case protocol.MethodTextDocumentDocumentSymbol, protocol.MethodWorkspaceSymbol:
		o.symbols(path, read[protocol.DocumentSymbolResult](data))
	case protocol.MethodTextDocumentDiagnostic:
		for _, d := range read[protocol.FullDocumentDiagnosticReport](data).Items {
			o.add(testcase.Diagnostic, o.span(path, d.Range, ""))
		}
	case protocol.MethodTextDocumentCompletion:
		o.completions(path, read[protocol.CompletionResult](data))
	case protocol.MethodTextDocumentFormatting, protocol.MethodTextDocumentRangeFormatting,
		protocol.MethodTextDocumentRangesFormatting, protocol.MethodTextDocumentOnTypeFormatting:
		o.add(testcase.Offer, o.spans(path, read[[]protocol.TextEdit](data)))
	case protocol.MethodTextDocumentRename:
		o.workspaceEdit(read[*protocol.WorkspaceEdit](data))
	case protocol.MethodCodeActionResolve:
		o.workspaceEdit(read[protocol.CodeAction](data).Edit)
	case protocol.MethodWorkspaceApplyEdit:
		o.workspaceEdit(new(read[protocol.ApplyWorkspaceEditParams](data).Edit))
	case protocol.MethodTextDocumentCodeAction:
		for _, offer := range read[[]protocol.CommandOrCodeAction](data) {
			if action, ok := offer.(*protocol.CodeAction); ok {
				o.workspaceEdit(action.Edit)
			}
		}
	}
}

func (o *Observer) symbols(path string, result protocol.DocumentSymbolResult) {
	switch symbols := result.(type) {
	case protocol.SymbolInformationSlice:
		for _, s := range symbols {
			o.add(testcase.Symbol, o.span(o.path(s.Location.URI), s.Location.Range, ""))
		}
	case protocol.DocumentSymbolSlice:
		for _, s := range symbols {
			o.add(testcase.Symbol, o.span(path, s.SelectionRange, ""))
			o.symbols(path, protocol.DocumentSymbolSlice(s.Children))
		}
	}
}

// placeholder matches a snippet's tab stops; its group is their default text.
var placeholder = regexp.MustCompile(`\$\d+|\$\{\d+:?([^}]*)\}`)

func (o *Observer) completions(path string, result protocol.CompletionResult) {
	items, _ := result.(protocol.CompletionItemSlice)
	if list, ok := result.(*protocol.CompletionList); ok {
		items = list.Items
	}
	n := min(len(items), maxCompletions)
	for i := range n {
		item := items[i*len(items)/n]
		var main protocol.TextEdit
		switch edit := item.TextEdit.(type) {
		case *protocol.TextEdit:
			main = *edit
		case *protocol.InsertReplaceEdit:
			main = protocol.TextEdit{Range: edit.Replace, NewText: edit.NewText}
		default:
			continue
		}
		if item.InsertTextFormat == protocol.InsertTextFormatSnippet {
			main.NewText = placeholder.ReplaceAllString(main.NewText, "$1")
		}
		o.add(testcase.Offer, o.spans(path, append(item.AdditionalTextEdits, main)))
	}
}

func (o *Observer) workspaceEdit(edit *protocol.WorkspaceEdit) {
	if edit == nil {
		return
	}
	var spans []testcase.Span
	for _, document := range slices.Sorted(maps.Keys(edit.Changes)) {
		spans = append(spans, o.spans(o.path(document), edit.Changes[document])...)
	}
	for _, change := range edit.DocumentChanges {
		change, ok := change.(*protocol.TextDocumentEdit)
		if !ok {
			continue
		}
		for _, e := range change.Edits {
			if annotated, ok := e.(*protocol.AnnotatedTextEdit); ok {
				e = &annotated.TextEdit
			}
			if e, ok := e.(*protocol.TextEdit); ok {
				spans = append(spans, o.span(o.path(change.TextDocument.URI), e.Range, e.NewText)...)
			}
		}
	}
	o.add(testcase.Offer, spans)
}

func (o *Observer) path(document uri.URI) string {
	path, _ := workspace.Relative(o.root, string(document))
	return path
}

func (o *Observer) spans(path string, edits []protocol.TextEdit) []testcase.Span {
	var spans []testcase.Span
	for _, e := range edits {
		spans = append(spans, o.span(path, e.Range, e.NewText)...)
	}
	return spans
}

// span returns one span, or none for a file that the case does not have.
func (o *Observer) span(path string, r protocol.Range, newText string) []testcase.Span {
	content, ok := o.state.Text(path)
	if !ok {
		return nil
	}
	if o.mappers[path] == nil {
		o.mappers[path] = text.NewMapper(content, o.encoding)
	}
	position := func(p protocol.Position) text.Position {
		return text.Position{Line: int(p.Line), Character: int(p.Character)}
	}
	edit := o.mappers[path].RangeEdit(text.Range{Start: position(r.Start), End: position(r.End)}, newText)
	return []testcase.Span{{Path: path, Edit: edit}}
}

func (o *Observer) add(kind testcase.ObservationKind, spans []testcase.Span) {
	if len(spans) == 0 || len(spans) > maxOfferSpans {
		return
	}
	slices.SortStableFunc(spans, func(a, b testcase.Span) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Start, b.Start))
	})
	o.found[kind] = append(o.found[kind], testcase.Observation{Kind: kind, Spans: spans})
}
