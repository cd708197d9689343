package cserver

import (
	"encoding/json"
	"fmt"
)

// Hover returns a framed client stream that opens a text and hovers over its
// start. The server answers with two messages: diagnostics, then the reply.
func Hover(text string) []byte {
	quoted, _ := json.Marshal(text) // Any string can be encoded.
	var stream []byte
	for _, message := range []string{
		`{"method":"textDocument/didOpen","params":{"textDocument":{"uri":"file:///a","text":` + string(quoted) + `}}}`,
		`{"id":1,"method":"textDocument/hover","params":{"textDocument":{"uri":"file:///a"},"position":{"line":0,"character":0}}}`,
	} {
		stream = fmt.Appendf(stream, "Content-Length: %d\r\n\r\n%s", len(message), message)
	}
	return stream
}
