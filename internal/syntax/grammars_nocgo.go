//go:build !cgo

package syntax

func grammarKinds(*Language) []kind { return nil }
