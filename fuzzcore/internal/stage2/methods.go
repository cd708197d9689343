package stage2

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lspproxy/lspproxy/internal/schema"
)

const shutdown = "shutdown"

type method struct {
	*schema.Method
	traits
	// placed is set if the parameters, or those of the request that they come
	// from, hold a position.
	placed bool
	// source is the request that its parameters come from, or itself.
	source *method

	stats MethodStats
	// fruitful holds signatures at which it has had a useful reply.
	fruitful    map[uint64]bool
	logCost     float64 // a moving mean of the logarithm of nanoseconds
	unsupported bool    // the server says that it has no such method
}

type traits struct {
	// interest is a rough measure of how much code is behind the method.
	interest float64
	// lasting methods change a server for good.
	lasting bool
	// whole methods take a range that editors usually make the whole document.
	whole bool
	// capability stands in where the meta-model names none.
	capability string
}

var methodTraits = map[string]traits{
	"textDocument/codeAction":             {interest: 3},
	"codeAction/resolve":                  {interest: 3},
	"workspace/executeCommand":            {interest: 3},
	"textDocument/hover":                  {interest: 3},
	"textDocument/completion":             {interest: 3},
	"textDocument/rename":                 {interest: 2},
	"textDocument/inlayHint":              {interest: 3, whole: true},
	"textDocument/semanticTokens/full":    {interest: 2},
	"textDocument/formatting":             {interest: 1.5},
	"textDocument/semanticTokens/range":   {whole: true},
	"textDocument/inlineValue":            {whole: true},
	"typeHierarchy/supertypes":            {capability: "typeHierarchyProvider"},
	"typeHierarchy/subtypes":              {capability: "typeHierarchyProvider"},
	"workspace/didChangeWorkspaceFolders": {lasting: true},
	shutdown:                              {lasting: true},
}

// elsewhere lists the methods that a case has steps for, or that the executor sends.
var elsewhere = []string{
	"initialize", "initialized", "exit", "$/cancelRequest", "workspace/didChangeConfiguration",
	"textDocument/didOpen", "textDocument/didChange", "textDocument/didSave", "textDocument/didClose",
}

// A producer is the request whose reply supplies a parameter.
type producer struct {
	methods []string
	pick    string
}

// producers is keyed by the parameter's type, or by its owner and property.
var producers = map[string]producer{
	"CallHierarchyItem":    {methods: []string{"textDocument/prepareCallHierarchy"}},
	"TypeHierarchyItem":    {methods: []string{"textDocument/prepareTypeHierarchy"}},
	"CompletionItem":       {methods: []string{"textDocument/completion"}},
	"CodeAction":           {methods: []string{"textDocument/codeAction"}},
	"CodeLens":             {methods: []string{"textDocument/codeLens"}},
	"DocumentLink":         {methods: []string{"textDocument/documentLink"}},
	"InlayHint":            {methods: []string{"textDocument/inlayHint"}},
	"WorkspaceSymbol":      {methods: []string{"workspace/symbol"}},
	"Color":                {methods: []string{"textDocument/documentColor"}, pick: "color"},
	"ExecuteCommandParams": {methods: []string{"textDocument/codeAction", "textDocument/codeLens"}, pick: "command"},

	"SemanticTokensDeltaParams.previousResultId": {methods: []string{"textDocument/semanticTokens/full"}, pick: "resultId"},
	"DocumentDiagnosticParams.previousResultId":  {methods: []string{"textDocument/diagnostic"}, pick: "resultId"},
	"SignatureHelpContext.activeSignatureHelp":   {methods: []string{"textDocument/signatureHelp"}},
}

func methodTable(extensions map[string]string) []*method {
	var table []*method
	add := func(m *schema.Method, advertised bool) {
		t := methodTraits[m.Name]
		t.interest, t.capability = cmp.Or(t.interest, 1), cmp.Or(t.capability, m.Capability)
		table = append(table, &method{
			Method: m, traits: t, stats: MethodStats{Method: m.Name, Advertised: advertised}, fruitful: map[uint64]bool{},
		})
	}
	for _, m := range schema.ClientMethods() {
		if !slices.Contains(elsewhere, m.Name) {
			add(m, false)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(extensions)) {
		add(&schema.Method{Name: name, Params: schema.Named(extensions[name])}, true)
	}
	for _, m := range table {
		source := sourceOf(m.Method)
		m.source = table[slices.IndexFunc(table, func(other *method) bool { return other.Name == source })]
		m.placed = m.source.Params != nil && !m.source.whole && slices.ContainsFunc(m.source.Params.Properties, func(p schema.Property) bool {
			return slices.Contains([]string{"position", "positions", "range", "ranges", "query"}, p.Name)
		})
	}
	return table
}

func sourceOf(m *schema.Method) string {
	if m.Params == nil {
		return m.Name
	}
	if p, ok := producers[m.Params.Name]; ok {
		return p.methods[0]
	}
	for _, property := range m.Params.Properties {
		if p, ok := producers[property.Type.Name]; ok {
			return p.methods[0]
		}
	}
	return m.Name
}
