package workspace

import (
	"path"
	"slices"
	"strings"
)

// projectFiles name the files that tell a server how to read the sources
// around them. A name can hold one *.
var projectFiles = []string{
	"go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt",
	"compile_commands.json", "compile_flags.txt", ".clangd", ".clang-format", ".clang-tidy", ".ccls",
	"Cargo.toml", "Cargo.lock", "rust-project.json", "rust-toolchain.toml", "rust-analyzer.toml", "rustfmt.toml", ".rustfmt.toml",
	"pyproject.toml", "setup.cfg", "tox.ini", "pyrightconfig.json", "ruff.toml", ".ruff.toml",
	"package.json", "tsconfig.json", "tsconfig.*.json", "jsconfig.json", "deno.json",
	"Gemfile", "Gemfile.lock", ".rubocop.yml", ".solargraph.yml",
	".luarc.json", ".luarc.jsonc",
	"taplo.toml", ".taplo.toml",
	"foundry.toml", "remappings.txt", "hardhat.config.js", "hardhat.config.ts",
	"verible.filelist",
}

// IsProjectFile reports whether the file at relPath, with forward slashes,
// configures a project rather than being part of its source.
func IsProjectFile(relPath string) bool {
	name := path.Base(relPath)
	return slices.ContainsFunc(projectFiles, func(pattern string) bool {
		prefix, suffix, wild := strings.Cut(pattern, "*")
		return name == pattern || wild && strings.HasPrefix(name, prefix) && strings.HasSuffix(name[len(prefix):], suffix)
	})
}
