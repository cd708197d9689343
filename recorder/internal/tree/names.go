package tree

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// families groups the extensions that one server reads together.
var families = [][]string{
	{".c", ".h", ".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tcc", ".def", ".cppm", ".ixx", ".m", ".mm", ".cu", ".cuh"},
	{".go", ".s", ".tmpl"},
	{".py", ".pyi"},
	{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"},
	{".rs"},
	{".rb", ".rbi", ".rbs"},
	{".lua"},
	{".sol"},
	{".sv", ".svh", ".v", ".vh"},
}

// dataExtensions are formats in which people keep settings and passwords. Opening
// one such file is no reason to copy the others.
var dataExtensions = []string{"", ".json", ".jsonl", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties", ".txt", ".csv", ".log"}

// secretNames name the files and folders that are never read. A name can have a *
// at either end.
var secretNames = []string{
	".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".htpasswd",
	"*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.kdbx", "*.tfvars", "*.tfstate",
	"id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*",
	"secret.*", "secrets", "secrets.*", "*_secret.*", "*_secrets.*", "*.secret.*", "*.secrets.*", "credentials.*", "local_settings.py",
}

// toolFolders hold what package managers and interpreters write.
var toolFolders = []string{"node_modules", "__pycache__", "site-packages"}

// Family returns the same name for all files that one server reads together, and
// "" for data. known is false for an extension that is in no table.
func Family(rel string) (name string, known bool) {
	extension := strings.ToLower(path.Ext(rel))
	for _, family := range families {
		if slices.Contains(family, extension) {
			return family[0], true
		}
	}
	if slices.Contains(dataExtensions, extension) {
		return "", false
	}
	return extension, false
}

// IsKeyFile reports whether a file is data, rather than code, with a private key in it.
func IsKeyFile(name string, data []byte) bool {
	family, _ := Family(name)
	return family == "" && hasPrivateKey(data)
}

func hasPrivateKey(data []byte) bool { return bytes.Contains(data, []byte("PRIVATE KEY-----")) }

func isSecret(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(secretNames, func(pattern string) bool {
		inner := strings.Trim(pattern, "*")
		return strings.Contains(name, inner) &&
			(pattern[0] == '*' || strings.HasPrefix(name, inner)) && (pattern[len(pattern)-1] == '*' || strings.HasSuffix(name, inner))
	})
}
