// Just enough JSON to pick values out of a message. It never reads past a NUL.
#include <stdlib.h>
#include <string.h>

#include "cserver.h"

static const char *skip(const char *p, const char *these) { return p + strspn(p, these); }

const char *json_end(const char *p) {
  int depth = 0;
  do {
    if (*p == '"') {
      for (p++; *p && *p != '"'; p++)
        if (*p == '\\' && p[1]) p++;
    } else if (*p == '{' || *p == '[') {
      depth++;
    } else if (depth == 0) {
      return p + strcspn(p, ",}]");
    } else if (*p == '}' || *p == ']') {
      depth--;
    }
    if (*p) p++;
  } while (*p && depth > 0);
  return p;
}

const char *json_get(const char *p, const char *key) {
  if (!p || *p != '{') return NULL;
  size_t length = strlen(key);
  for (p++; *(p = skip(p, ", \t\r\n")) == '"'; p = json_end(p)) {
    int found = strncmp(p + 1, key, length) == 0 && p[1 + length] == '"';
    p = skip(json_end(p), ": \t\r\n");
    if (found) return p;
  }
  return NULL;
}

// json_string returns a copy to be freed, which is empty for any other value.
// A \u escape becomes a question mark.
char *json_string(const char *p) {
  if (!p || *p != '"') return strdup("");
  char *text = malloc(json_end(p) - p), *out = text;
  for (p++; *p && *p != '"'; p++) {
    if (*p != '\\' || !p[1]) {
      *out++ = *p;
    } else if (*++p == 'u') {
      *out++ = '?';
      p += strnlen(p + 1, 4);
    } else {
      *out++ = *p == 'n' ? '\n' : *p == 't' ? '\t' : *p == 'r' ? '\r' : *p;
    }
  }
  *out = 0;
  return text;
}

int json_int(const char *p) { return p ? (int)strtol(p, NULL, 10) : 0; }
