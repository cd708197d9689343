package executor

func withSanitizerOptions(env []string) []string { return env }
