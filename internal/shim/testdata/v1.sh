#!/bin/sh
# lspproxy-shim 1
shim_relay='/usr/bin/lspproxy'
shim_server='clangd'
shim_sessions='/home/u/it'\''s'

# This runs the server above through lspproxy, which records it.
case $0 in */*) shim_self=$0 ;; *) shim_self=./$0 ;; esac
[ -x "$shim_relay" ] || shim_relay=$(command -v lspproxy)
case $shim_relay in
/*) exec "$shim_relay" ${shim_sessions:+"--sessions=$shim_sessions"} -- "$shim_self" "$@" ;;
esac

# lspproxy is gone, and the server starts without it.
case $shim_server in /*) exec "$shim_server" "$@" ;; esac
is_shim() {
	read -r shim_line && [ "$shim_line" = '#!/bin/sh' ] && read -r shim_line && [ "${shim_line% *}" = '# lspproxy-shim' ]
}
set -f
IFS=:
for shim_dir in $PATH; do
	shim_next=$shim_dir/$shim_server
	case $shim_dir in /*) ;; *) continue ;; esac
	if [ -f "$shim_next" ] && [ -x "$shim_next" ] && ! is_shim 2>/dev/null <"$shim_next"; then
		exec "$shim_next" "$@"
	fi
done
printf '%s: only shims of that name are on PATH: install the server\n' "$shim_server" >&2
exit 127
