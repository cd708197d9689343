#!/bin/sh
# dist.sh DIR [FLAG...] builds a release archive for this system, and its checksum,
# in DIR. The flags go to go build. Run it at the top of the checkout.
set -eu
umask 022

out=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

notices() {
	cat packaging/NOTICE internal/grammar/tables/NOTICE
	{
		echo "Go $(go env GOROOT)"
		go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/lspproxy | sort -u
	} | while read -r module dir; do
		printf '\n======== %s\n\n' "$module"
		# Some distributions move Go's licence, which golang.org/x/sys shares.
		[ "$module" != Go ] || [ -f "$dir/LICENSE" ] || dir=$(go list -m -f '{{.Dir}}' golang.org/x/sys)
		found=
		for file in "$dir"/LICEN[CS]E* "$dir"/COPYING* "$dir"/NOTICE* "$dir"/PATENTS; do
			if [ -f "$file" ]; then cat "$file" && found=yes; fi
		done
		[ "$found" ] || { echo "$module has no licence file in $dir: find its terms before you release it" >&2 && exit 1; }
	done
}

go build "$@" -o "$work/lspproxy" ./cmd/lspproxy
name=lspproxy-$("$work/lspproxy" --version | cut -d ' ' -f 3)-$(go env GOOS)-$(go env GOARCH)
top=$work/$name
packaging/install.sh "$top" "$work/lspproxy"
mkdir "$top/editors" "$top/samples" "$top/testdata"
cp -R README.md LICENSE docs "$top"
cp -R testdata/findings "$top/testdata"
cp -R editors/emacs editors/helix editors/nvim "$top/editors"
cp -R testdata/sessions/clangd testdata/sessions/gopls "$top/samples"
notices >"$top/NOTICES"
[ -f bin/lspproxy.vsix ] || echo "The archive has no VS Code extension: for that, run make vsix first." >&2

mkdir -p "$out"
tar -C "$work" -czf "$out/$name.tar.gz" "$name"
cd "$out"
{ sha256sum "$name.tar.gz" 2>/dev/null || shasum -a 256 "$name.tar.gz"; } >"$name.tar.gz.sha256"
echo "$out/$name.tar.gz"
