package testcase

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

const (
	formatName    = "lspproxy-case"
	formatVersion = 1
	// maxDepth bounds the nesting of parameters; the protocol's own need about ten.
	maxDepth = 100
)

// ErrNotACase is returned for data that does not claim to be a case.
var ErrNotACase = errors.New(`not a case: it lacks "format": "` + formatName + `"`)

type storedFile struct {
	Path string `json:"path"`
	Text string `json:"text,omitempty"`
	// Shared names the file that holds the text, beside the case: see [Folder].
	Shared string `json:"shared,omitempty"`
}

type storedCase struct {
	Format   string        `json:"format"`
	Version  int           `json:"version"`
	Origin   Origin        `json:"origin"`
	Profile  Profile       `json:"profile"`
	Files    []storedFile  `json:"files"`
	Steps    []Step        `json:"steps"`
	Observed []Observation `json:"observed"`
}

// encode writes JSON with one file, step or observation on each line.
func encode(c *Case, files []storedFile) ([]byte, error) {
	steps := make([]Step, len(c.Steps))
	for i, s := range c.Steps {
		s.Params = encodeHoles(s.Params)
		steps[i] = s
	}
	var b bytes.Buffer
	fmt.Fprintf(&b, "{\n  \"format\": %q,\n  \"version\": %d", formatName, formatVersion)
	err := errors.Join(
		writeValue(&b, ",\n  \"origin\": ", c.Origin),
		writeValue(&b, ",\n  \"profile\": ", c.Profile),
		writeList(&b, "files", files),
		writeList(&b, "steps", steps),
		writeList(&b, "observed", c.Observed),
	)
	b.WriteString("\n}\n")
	return b.Bytes(), err
}

func writeValue(b *bytes.Buffer, prefix string, v any) error {
	b.WriteString(prefix)
	enc := json.NewEncoder(b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return err
	}
	b.Truncate(b.Len() - len("\n"))
	return nil
}

func writeList[T any](b *bytes.Buffer, name string, items []T) error {
	if len(items) == 0 {
		return nil
	}
	prefix := fmt.Sprintf(",\n  %q: [\n    ", name)
	for _, item := range items {
		if err := writeValue(b, prefix, item); err != nil {
			return err
		}
		prefix = ",\n    "
	}
	b.WriteString("\n  ]")
	return nil
}

// encodeHoles writes each hole as an object with one "$" member, and doubles
// the "$" of ordinary members that start with one.
func encodeHoles(v any) any {
	switch v := v.(type) {
	case Place:
		return map[string]any{"$place": v}
	case URI:
		return map[string]any{"$uri": v}
	case Ref:
		v.Fallback = encodeHoles(v.Fallback)
		return map[string]any{"$ref": v}
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = encodeHoles(item)
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(v))
		for key, member := range v {
			if strings.HasPrefix(key, "$") {
				key = "$" + key
			}
			out[key] = encodeHoles(member)
		}
		return out
	}
	return v
}

func decodeHoles(v any, depth int) (_ any, err error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("its parameters nest deeper than %d levels", maxDepth)
	}
	switch v := v.(type) {
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			v[i], err = decodeHoles(v[i], depth+1)
		}
	case map[string]any:
		out := make(map[string]any, len(v))
		for key, member := range v {
			if strings.HasPrefix(key, "$") && !strings.HasPrefix(key, "$$") {
				return decodeHole(key, member, depth)
			}
			if out[strings.TrimPrefix(key, "$")], err = decodeHoles(member, depth+1); err != nil {
				return nil, err
			}
		}
		return out, nil
	}
	return v, err
}

func decodeHole(kind string, body any, depth int) (any, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	switch kind {
	case "$place":
		return decodeStrict[Place](data)
	case "$uri":
		return decodeStrict[URI](data)
	case "$ref":
		ref, err := decodeStrict[Ref](data)
		if err == nil {
			ref.Fallback, err = decodeHoles(ref.Fallback, depth+1)
		}
		return ref, err
	}
	return nil, fmt.Errorf("unknown hole %q: write %q for an ordinary member", kind, "$"+kind)
}

func decodeStrict[T any](data []byte) (T, error) {
	var v T
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	dec.DisallowUnknownFields()
	err := dec.Decode(&v)
	return v, err
}

// decode reads a case, getting shared texts from readShared.
func decode(data []byte, readShared func(name string) (string, error)) (*Case, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if err := checkFormat(data); err != nil {
		return nil, err
	}
	stored, err := decodeStrict[storedCase](data)
	if err != nil {
		return nil, err
	}
	c := &Case{Origin: stored.Origin, Profile: stored.Profile, Steps: stored.Steps, Observed: stored.Observed}
	for _, f := range stored.Files {
		if f.Shared != "" {
			if f.Text, err = readShared(f.Shared); err != nil {
				return nil, fmt.Errorf("the text of %q: %w", f.Path, err)
			}
		}
		c.Files = append(c.Files, File{Path: f.Path, Text: f.Text})
	}
	for i := range c.Steps {
		if c.Steps[i].Params, err = decodeHoles(c.Steps[i].Params, 0); err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	if err := c.Validate(); err != nil {
		return nil, err
	}
	return c, nil
}

func checkFormat(data []byte) error {
	if !bytes.Contains(data, []byte(`"`+formatName+`"`)) {
		return ErrNotACase
	}
	var head struct {
		Format  string `json:"format"`
		Version int    `json:"version"`
	}
	err := json.Unmarshal(data, &head)
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &syntax):
		return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	case head.Format != formatName:
		return ErrNotACase
	case err != nil:
		return err
	case head.Version > formatVersion:
		return fmt.Errorf("it has format version %d and this lspproxy reads up to %d: upgrade lspproxy", head.Version, formatVersion)
	case head.Version < 1:
		return errors.New(`it has no "version"`)
	}
	return nil
}
