// Package schema describes the methods and types of the Language Server
// Protocol, and generates values of those types.
//
// The description is read on first use, so importing the package costs nothing
// at start-up. Methods and types are shared: callers must not change them.
package schema

import "slices"

// A Method is a request or a notification.
type Method struct {
	Name         string
	Notification bool
	// Capability is the dotted path in the server's capabilities that
	// advertises the method, or "" if there is none.
	Capability string
	// Params and Result are nil where the method has none.
	Params, Result *Type
}

// A Kind says which fields of a Type apply.
type Kind int

// The kinds of type.
const (
	Base      Kind = iota // string, integer, uinteger, decimal, boolean, null, DocumentUri or URI
	Structure             // Properties, inherited ones included
	Alias                 // another name for Element
	Enum                  // one of Values, or if Open any value of Element
	Literal               // exactly Values[0]
	Array                 // any number of Element
	Map                   // an object from Key to Element
	Union                 // one of Items
	Tuple                 // an array with one value for each of Items
)

// A Type is a set of JSON values. Types can be recursive.
type Type struct {
	// Name is the name in the specification. Unnamed types are spelled
	// []T, map[K]V, (A|B), <A,B>, {} and "literal".
	Name         string
	Kind         Kind
	Properties   []Property
	Key, Element *Type
	Items        []*Type
	Values       []any // strings or ints
	Open         bool
}

// A Property is a member of a structure.
type Property struct {
	Name     string
	Type     *Type
	Optional bool
}

// ClientMethods returns every method that a client can send, sorted by name.
func ClientMethods() []*Method { return slices.Clone(load().client) }

// Lookup returns the method of that name, whichever side sends it, or nil.
func Lookup(name string) *Method { return load().methods[name] }

// Named returns the structure, alias, enumeration or base type of that name,
// or nil.
func Named(name string) *Type { return load().types[name] }
