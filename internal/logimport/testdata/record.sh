#!/bin/sh
# Records this folder's logs again, but for VS Code's. The environment is bare
# because servers log it. Needs lspproxy, nvim, clangd 19, gopls v0.19.1, go, ruff,
# pyright-langserver, node and python3 on PATH.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
demo=/tmp/logs
mkdir "$demo"
trap 'chmod -R u+w "$demo"; rm -rf "$demo"' EXIT
mkdir "$demo/bin" "$demo/home" "$demo/work"
for tool in lspproxy nvim clangd gopls ruff pyright-langserver node; do
	ln -s "$(command -v "$tool")" "$demo/bin/$tool"
done
ln -s "$(go env GOROOT)" "$demo/goroot"
cd "$demo/work"
log=$demo/home/.local/state/nvim/lsp.log

# play SCENARIO [NAME=VALUE...]
play() {
	rm -f "$log"
	scenario=$1
	shift
	env -i HOME="$demo/home" PATH="$demo/bin:$demo/goroot/bin:/usr/bin:/bin" LANG=C.UTF-8 GOROOT="$demo/goroot" \
		GOPROXY=off GOTOOLCHAIN=local SCENARIO="$scenario" "$@" nvim --headless --clean -n -S "$here/edit.lua"
}

keep() { gzip -9n <"$1" >"$here/$2.gz"; }

crash() {
	python3 -c 'import json, sys; sys.stdout.write(json.load(open(sys.argv[1]))["text"])' "$here/../../../testdata/crashes/$1.json"
}

printf 'dish = "crêpe"  # ñ\nside = "🍟"  # \nprint(dish, side)\n' >menu.py
printf 'int main(void) { return 0; }\n' >main.c
play several
keep "$log" several.lsp.log
for n in 1 2 3 4; do
	keep "$demo/truth/$n"/*.jsonl "several.$n.jsonl"
done

crash inlay-noreturn-fnptr >main.c
printf -- '-std=c11\n-DBOARD=1\n' >compile_flags.txt
play clangd COMMAND='["sh", "-c", "exec clangd --log=verbose --pretty --input-mirror-file=../mirror 2>../clangd.log"]'
keep ../clangd.log crash.clangd.log
keep ../mirror crash.mirror
play clangd COMMAND='["clangd", "--log=verbose"]' LEVEL=warn
keep "$log" crash.warn.lsp.log
play clangd COMMAND='["clangd", "--log=verbose"]'
keep "$log" crash.debug.lsp.log

rm ./*
crash go-implementation-undefined-call >main.go
printf 'module example.test/shop\n\ngo 1.22\n' >go.mod
play gopls
keep ../gopls.log crash.gopls.log
keep "$log" crash.gopls.lsp.log
