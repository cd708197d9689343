package frame

import (
	"encoding/json"
	"errors"
	"fmt"

	"go.lsp.dev/jsonrpc2"
)

// A Message is the members of a JSON-RPC message. Its slices may point into
// the body that it was scanned from.
type Message struct {
	// ID is raw JSON, and nil when absent or null.
	ID []byte
	// Method is empty in a response.
	Method string
	// Params is nil when absent or null.
	Params []byte
	// Result is set in exactly the successful responses, to "null" if absent.
	Result []byte
	// Error is set in exactly the failed responses.
	Error *jsonrpc2.Error
}

// IsRequest reports whether m awaits a response.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// IsResponse reports whether m answers a request.
func (m Message) IsResponse() bool { return m.Method == "" }

// Scan finds the members of body. It does not validate the JSON inside them.
// It accepts "error":null, a missing "jsonrpc" and a missing result.
func Scan(body []byte) (Message, error) {
	view, err := jsonrpc2.ScanMessageView(body)
	if err != nil {
		return scanLoosely(body)
	}
	m := Message{ID: unlessNull(view.IDRaw), Params: view.Params, Result: view.Result}
	if view.MethodRaw != nil {
		m.Method, _ = view.MethodString()
	}
	if view.Kind == jsonrpc2.MessageViewResponseError {
		if m.Error, _ = view.Error.Owned(); m.Error == nil {
			return scanLoosely(body)
		}
	}
	return m.settle()
}

func scanLoosely(body []byte) (Message, error) {
	var wire struct {
		ID, Params, Result, Error json.RawMessage
		Method                    string
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Message{}, fmt.Errorf("not a JSON-RPC message: %w", err)
	}
	m := Message{ID: unlessNull(wire.ID), Method: wire.Method, Params: unlessNull(wire.Params), Result: wire.Result}
	if unlessNull(wire.Error) != nil {
		m.Error = new(jsonrpc2.Error)
		if json.Unmarshal(wire.Error, m.Error) != nil {
			m.Error = jsonrpc2.NewError(jsonrpc2.InternalError, string(wire.Error))
		}
	}
	return m.settle()
}

// settle drops the members that m's kind does not have.
func (m Message) settle() (Message, error) {
	switch {
	case m.Method != "":
		m.Result, m.Error = nil, nil
	case m.Error != nil:
		m.Result = nil
	case m.ID == nil:
		return Message{}, errors.New("not a JSON-RPC message: it has no method, id or error")
	case m.Result == nil:
		m.Result = []byte("null")
	}
	return m, nil
}

func unlessNull(raw []byte) []byte {
	if len(raw) == 0 || string(raw) == "null" {
		return nil
	}
	return raw
}
