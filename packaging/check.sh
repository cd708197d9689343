#!/usr/bin/env bash
# Checks that make install from a clone, and the release archive, each record and fuzz
# far from any checkout. It needs clangd and Neovim.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A repository of its own takes in uncommitted work, and leaves out what is ignored.
git init --quiet "$work/origin"
git --git-dir "$work/origin/.git" --work-tree . add --all
git -C "$work/origin" -c user.name=check -c user.email=check@example.invalid -c commit.gpgsign=false commit --quiet -m check
git clone --quiet "file://$work/origin" "$work/clone"
make -s -C "$work/clone" install PREFIX="$work/odd prefix"
# Without -trimpath, the archive's program reuses what has just been compiled.
make -s -C "$work/clone" dist DIST="$work/dist" DISTFLAGS=
(cd "$work/dist" && sha256sum --check --quiet ./*.sha256 && tar -xzf ./*.tar.gz)
cp -R "$work/clone/packaging" "$work/clone/Makefile" "$work"
rm -rf "$work/clone"

# main_job PREFIX sets Neovim up as lspproxy says, edits, and fuzzes the recording.
main_job() (
	unset "${!XDG_@}" "${!LSPPROXY_@}"
	HOME=$(mktemp -d -p "$work")
	PATH=$1/bin:$PATH
	cd "$HOME"
	mkdir -p .config/nvim
	lspproxy setup nvim >.config/nvim/init.lua 2>/dev/null
	grep -qF "$1/share/nvim" .config/nvim/init.lua
	echo 'int twice(int x) { return 2 * x; }' >main.c
	nvim --headless -n main.c -c 'lua
		vim.lsp.start({ cmd = { "clangd" }, root_dir = vim.fn.getcwd() })
		vim.wait(60000, function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end)
		vim.lsp.buf_request_sync(0, "textDocument/hover", vim.lsp.util.make_position_params(0, "utf-16"), 60000)' -c quit
	lspproxy doctor | grep 'yes *nvim .*last recorded'
	# Status 1 means that there are findings.
	lspproxy fuzz --cases 10 --seed 1 --coverage replies --minimize-share 0 --json >status.json || [ $? = 1 ]
	grep -q '"cases": 10,' status.json
	shift
	[ $# = 0 ] || lspproxy replay "$@"
)

"$work/odd prefix/bin/lspproxy" --version | grep "+$(git -C "$work/origin" rev-parse --short=12 HEAD) "
main_job "$work/odd prefix"
archive=$(echo "$work"/dist/*/)
main_job "${archive%/}" "$archive/samples/clangd/explore.jsonl"
grep -q spf13/cobra "$archive/NOTICES"

make -s -C "$work" uninstall PREFIX="$work/odd prefix"
if find "$work/odd prefix" -type f | grep .; then
	echo "make uninstall left these behind" >&2
	exit 1
fi
