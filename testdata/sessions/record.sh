#!/bin/sh
# Records the sessions in this folder again: each scenario of ../nvim, played in
# Neovim on a copy of its project. The environment is bare because servers log it.
# Needs lspproxy, nvim, clangd, gopls and go on PATH.
set -eu
testdata=$(cd "$(dirname "$0")/.." && pwd)
demo=/tmp/demo
mkdir "$demo"
trap 'chmod -R u+w "$demo"; rm -rf "$demo"' EXIT
mkdir "$demo/bin" "$demo/home"
for tool in lspproxy nvim clangd gopls; do
	ln -s "$(command -v "$tool")" "$demo/bin/$tool"
done
ln -s "$(go env GOROOT)" "$demo/goroot"

# record LANGUAGE PROJECT SERVER
record() {
	for scenario in "$testdata/nvim/$1"/*.lua; do
		rm -rf "${demo:?}/$2" "$demo/sessions"
		cp -R "$testdata/projects/$1" "$demo/$2"
		(cd "$demo/$2" && env -i HOME="$demo/home" PATH="$demo/bin:$demo/goroot/bin:/usr/bin:/bin" \
			LANG=C.UTF-8 GOROOT="$demo/goroot" GOPROXY=off GOTOOLCHAIN=local SCENARIO="$scenario" \
			nvim --headless --clean -n -S "$testdata/nvim/drive.lua" -- lspproxy --sessions "$demo/sessions" -- "$3")
		cat "$demo"/sessions/*.jsonl >"$testdata/sessions/$3/$(basename "$scenario" .lua).jsonl"
	done
}

record cpp shapes clangd
record go chores gopls
