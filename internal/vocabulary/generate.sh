#!/bin/sh
# Lists the names in each language's standard library, from the toolchains on PATH.
# A line that starts with "/" is the name by which a part of a library is imported.
set -eu
export LC_ALL=C
cd "$(dirname "$0")"

save() { sort -u | gzip -9n >"library/$1.gz"; }
words() { grep -oE '[A-Za-z_][A-Za-z0-9_]+'; }
# Headers spell everything that is not public with a leading underscore.
public() { sed -E '/^# /d; s/"[^"]*"//g; s/^#define ([A-Za-z0-9_]+).*/\1/' | grep -oE '\b[A-Za-z][A-Za-z0-9_]+'; }

headers='assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal stdalign stdarg stdatomic
stdbool stddef stdint stdio stdlib stdnoreturn string tgmath threads time uchar wchar wctype arpa/inet dirent dlfcn fcntl
getopt netdb netinet/in poll pthread regex sched semaphore strings sys/ioctl sys/mman sys/resource sys/select sys/socket
sys/stat sys/time sys/types sys/wait syslog termios unistd'
{
	for h in $headers; do echo "#include <$h.h>"; done | cc -E -dD -D_DEFAULT_SOURCE -xc - | public
	cc -E -dM -xc /dev/null | cut -d' ' -f2 | sed 's/(.*//'
	for h in $headers; do echo "/$h.h"; done
} | save c

{
	echo '#include <bits/stdc++.h>' | c++ -E -std=c++23 -xc++ - | public
	folder=$(echo '#include <vector>' | c++ -E -xc++ - | sed -n 's|^# 1 "\(.*\)/vector".*|\1|p' | head -1)
	find "$folder" -maxdepth 1 -type f ! -name '*.*' | sed 's|.*/|/|'
} | save cpp

{
	cat "$(go env GOROOT)"/api/go1*.txt | grep -v '^pkg syscall (' | sed 's/^[^,]*,//; s/ = .*//' | grep -oE '\b[A-Z][A-Za-z0-9_]+'
	go list std | grep -vE '(^|/)(internal|vendor)(/|$)' | sed 's|^|/|'
} | save go

python3 -W ignore - <<'END' | save python
import importlib, sys
for name in sorted(sys.stdlib_module_names - {"antigravity", "this", "idlelib", "turtle", "turtledemo", "tkinter"}):
    if name.startswith("_") and name != "__future__":
        continue
    print("/" + name)
    try:
        module = importlib.import_module(name)
    except ImportError:
        continue
    for member, value in list(vars(module).items()):
        for word in [member, *(dir(value) if isinstance(value, type) else [])]:
            if word.isidentifier() and (word[0] != "_" or word.endswith("__")):
                print(word)
END

node --no-warnings - <<'END' | grep -E '^/|^[A-Za-z][A-Za-z0-9_]+$' | save javascript
const modules = require("module").builtinModules.filter((name) => !name.startsWith("_"));
const list = (object, depth) => {
  for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(object))) {
    console.log(name);
    if (depth > 0 && Object(value) === value && value !== process.env) list(value, depth - 1);
  }
};
list(globalThis, 2);
for (const name of modules) {
  console.log("/" + name);
  list(require(name), 0);
}
END

docs="$(rustc --print sysroot)/share/doc/rust/html/std"
{
	find "$docs" -name '*.*.html' | sed -E 's|.*/[a-z]+\.([^.]*)\.html|\1|'
	find "$docs" -type d | sed 's|.*/||'
	grep -rhoE 'id="(method|tymethod|variant|associatedconstant|associatedtype)\.[A-Za-z0-9_]+' "$docs" | sed 's/.*\.//'
} | words | save rust

sed 1d ../schema/table.txt | words | save protocol
