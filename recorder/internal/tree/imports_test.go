package tree

import (
	"strings"
	"testing"
)

func TestImports(t *testing.T) {
	tree := New(t.TempDir(), "", nil)
	for rel := range strings.FieldsSeq(`a/log.h b/log.h b/log.cpp include/net/log.h web/util.ts web/ui/index.tsx lib/util.rb
		db/db.go db/db_test.go x/fmt/fmt.go fmt.go tools/go.mod tools/gen/gen.go vendor/gopkg.in/yaml.v3/y.go`) {
		tree.index(rel)
	}
	for _, test := range [][3]string{
		{"b/x.cpp", `#include "log.h"`, "b/log.h"},
		{"b/x.cpp", `# include <net/log.h> // why`, "include/net/log.h"},
		{"b/x.cpp", `#include <vector>`, ""},
		{"web/a.ts", "import { a } from './util';\r\nconst b = require(\"../web/ui\");", "web/util.ts web/ui/index.tsx"},
		{"main.go", "import (\n\t\"fmt\"\n\t_ \"example.com/m/db\"\n\t\"gopkg.in/yaml.v3\"\n)", "db/db.go vendor/gopkg.in/yaml.v3/y.go"},
		{"tools/main.go", `import "example.com/t/gen"`, "tools/gen/gen.go"},
	} {
		if got := strings.Join(tree.Imports(test[0], test[1]), " "); got != test[2] {
			t.Errorf("%s in %s needs %q, want %q", test[1], test[0], got, test[2])
		}
	}
}
