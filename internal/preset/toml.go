package preset

// taploSchema describes every key of a table, so that any document gets hovers,
// completions and validation. It has no cycle, which taplo would follow for ever.
const taploSchema = `{
	"description": "A document.",
	"definitions": {
		"name": {"type": "string", "pattern": "^[a-z]+$", "default": "a", "description": "A name."},
		"value": {"description": "Any value.", "oneOf": [{"const": "*"}, {"type": "array", "items": {"type": "integer"}}, {"type": "boolean"}]},
		"table": {
			"description": "Any table.",
			"properties": {"name": {"$ref": "#/definitions/name"}},
			"additionalProperties": {"$ref": "#/definitions/value"}
		}
	},
	"properties": {
		"name": {"$ref": "#/definitions/name"},
		"version": {"enum": ["1", 2, true], "x-taplo": {"docs": {"enumValues": ["One.", "Two."]}}},
		"package": {"allOf": [{"$ref": "#/definitions/table"}], "required": ["name"], "x-taplo": {"links": {"key": "https://example.com/"}}}
	},
	"additionalProperties": {"$ref": "#/definitions/table"}
}
`

func taplo() Preset {
	// It asks for a section, but reads a notification's settings from the top.
	const schema = `"schema": {"catalogs": [], "links": true}`
	return Preset{
		Command:    []string{"taplo", "lsp", "stdio"},
		Lookalikes: []string{"taplo-lsp"},
		Languages:  []string{"toml"},
		DropFlags:  []string{"cache-path"},
		Env:        map[string]string{"RUST_LOG": "error"},
		Options:    `{"configurationSection": "evenBetterToml", "cachePath": null}`,
		Settings:   `{` + schema + `, "evenBetterToml": {` + schema + `}}`,
		// Its diagnostics come in up to three rounds, with no last word.
		Barrier: "textDocument/documentSymbol",
		Variants: []Variant{
			{Files: map[string]string{".taplo.toml": "[schema]\npath = \"./any.schema.json\"\n", "any.schema.json": taploSchema}},
			{Files: map[string]string{".taplo.toml": "[formatting]\nalign_entries = true\ncolumn_width = 30\nindent_entries = true\nindent_tables = true\nreorder_arrays = true\nreorder_inline_tables = true\nreorder_keys = true\n"}},
		},
	}
}
