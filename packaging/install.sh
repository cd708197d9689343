#!/bin/sh
# install.sh PREFIX PROGRAM copies the program and what goes with it under PREFIX.
# install.sh PREFIX removes them. Run it at the top of the checkout.
set -eu
umask 022

prefix=$1
pack=$prefix/share/nvim/site/pack/lspproxy
vsix=$prefix/share/lspproxy/lspproxy.vsix

completion_file() {
	case $1 in
	bash) echo share/bash-completion/completions/lspproxy ;;
	zsh) echo share/zsh/site-functions/_lspproxy ;;
	fish) echo share/fish/vendor_completions.d/lspproxy.fish ;;
	powershell) echo share/lspproxy/completion.ps1 ;;
	esac
}

# Files of an earlier plugin must not stay behind.
rm -rf "$pack/start/lspproxy"

if [ $# = 1 ]; then
	rm -f "$prefix/bin/lspproxy" "$vsix"
	for shell in bash zsh fish powershell; do
		rm -f "$prefix/$(completion_file $shell)"
	done
	# share/lspproxy can be the user's data folder too, so only empty folders go.
	rmdir "$pack/start" "$pack" "$prefix/share/lspproxy" 2>/dev/null || true
	exit
fi

mkdir -p "$prefix/bin" "$pack/start/lspproxy"
# Editors may be running the old program, and may start the new one at any moment.
install -m 755 "$2" "$prefix/bin/.lspproxy.new"
mv -f "$prefix/bin/.lspproxy.new" "$prefix/bin/lspproxy"
cp -R editors/nvim/doc editors/nvim/lua editors/nvim/plugin "$pack/start/lspproxy"
chmod -R a+rX "$pack"
for shell in bash zsh fish powershell; do
	file=$prefix/$(completion_file $shell)
	mkdir -p "${file%/*}"
	"$2" completion $shell >"$file"
done
if [ -f bin/lspproxy.vsix ]; then
	install -m 644 bin/lspproxy.vsix "$vsix"
fi
