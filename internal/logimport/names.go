package logimport

import "slices"

// Where Neovim's log has lost the start of its servers, their numbers and documents
// are unknown too. It still names the server of each request, and a document's
// changes are for the servers that are asked about it.

// isForAnother reports whether the names in the log show that e, from the editor,
// is not for r.
func (r *run) isForAnother(e *entry, ahead []*entry) bool {
	if !r.format.shared || !e.fromClient() || r.name == "" || r.ended {
		return false
	}
	if e.IsRequest() {
		// The name of a run that was seen to start is a guess.
		return e.name != "" && e.name != r.name && (r.greetedAt == 0 || e.URI != "" && !r.knows(e.URI))
	}
	if e.URI == "" || r.knows(e.URI) || e.Method != didChange && r.greetedAt > 0 {
		return false
	}
	names := askedAbout(e.URI, ahead)
	return len(names) > 0 && !slices.Contains(names, r.name)
}

// knows reports whether r has the document open, or has been asked about it.
func (r *run) knows(uri string) bool {
	return r.documents[uri] != nil || uri != "" && r.traits[hash(uri)]
}

// learnName notes what e, which r has taken, says about a run whose start is lost.
func (r *run) learnName(e *entry, peers []*run, ahead []*entry) {
	if !r.format.shared || !e.fromClient() || e.URI == "" || r.greetedAt > 0 {
		return
	}
	if e.IsRequest() {
		put(r.traits, hash(e.URI), true)
	}
	if r.name == "" {
		for _, name := range askedAbout(e.URI, ahead) {
			if !slices.ContainsFunc(peers, func(peer *run) bool { return peer.name == name }) {
				r.name = name
				return
			}
		}
	}
}

// askedAbout returns the servers' names in the coming requests about a document.
func askedAbout(uri string, ahead []*entry) (names []string) {
	for _, e := range ahead {
		if e.asks() && e.URI == uri && e.name != "" && !slices.Contains(names, e.name) {
			names = append(names, e.name)
		}
	}
	return names
}
