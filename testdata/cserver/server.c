// Framing, documents and requests. Columns count bytes.
#include <stdlib.h>
#include <string.h>

#include "cserver.h"

enum { MAX_DOCUMENTS = 64, MAX_MESSAGE = 16 << 20 };

static struct document {
  char *uri, *text;
} documents[MAX_DOCUMENTS];

static char *pending;
static size_t pending_size;

static FILE *begin_message(void) {
  FILE *out = open_memstream(&pending, &pending_size);
  fputs("{\"jsonrpc\":\"2.0\",", out);
  return out;
}

static void send_message(FILE *out) {
  fclose(out);
  printf("Content-Length: %zu\r\n\r\n%s}", pending_size + 1, pending);
  fflush(stdout);
  free(pending);
}

static void print_range(FILE *out, const char *key, struct token t) {
  fprintf(out, "\"%s\":{\"start\":{\"line\":%d,\"character\":%d},\"end\":{\"line\":%d,\"character\":%d}}", key, t.line,
          t.column, t.line, t.column + t.length);
}

static void print_raw(FILE *out, const char *value) { fwrite(value, 1, json_end(value) - value, out); }

static const char *uri_of(const char *params) { return json_get(json_get(params, "textDocument"), "uri"); }

// find returns the document's slot, else a free one, else the first.
static struct document *find(const char *params) {
  char *uri = json_string(uri_of(params));
  struct document *found = documents;
  for (struct document *d = documents; d < documents + MAX_DOCUMENTS; d++) {
    if (!d->uri && found->uri) found = d;
    if (d->uri && strcmp(d->uri, uri) == 0) {
      found = d;
      break;
    }
  }
  free(uri);
  return found;
}

static void drop(struct document *d) {
  free(d->uri);
  free(d->text);
  *d = (struct document){0};
}

static void update(const char *params, const char *text) {
  if (!uri_of(params)) return;
  struct document *d = find(params);
  drop(d);
  *d = (struct document){json_string(uri_of(params)), json_string(text)};
  struct token where;
  const char *complaint = check_brackets(d->text, &where);
  FILE *out = begin_message();
  fputs("\"method\":\"textDocument/publishDiagnostics\",\"params\":{\"uri\":", out);
  print_raw(out, uri_of(params));
  fputs(",\"diagnostics\":[", out);
  if (complaint) {
    fprintf(out, "{\"message\":\"%s\",", complaint);
    print_range(out, "range", where);
    fputs("}", out);
  }
  fputs("]}", out);
  send_message(out);
}

static void did_open(const char *params) { update(params, json_get(json_get(params, "textDocument"), "text")); }

static void did_change(const char *params) {
  const char *changes = json_get(params, "contentChanges");
  if (changes) update(params, json_get(strchr(changes, '{'), "text"));
}

static void did_close(const char *params) { drop(find(params)); }

static struct token start_of(const char *params) {
  const char *text = find(params)->text;
  return first_token(text ? text : "");
}

static struct token token_at(const char *params) {
  const char *position = json_get(params, "position");
  int line = json_int(json_get(position, "line")), column = json_int(json_get(position, "character"));
  struct token t = start_of(params);
  while (t.kind != END && (t.line < line || (t.line == line && t.column + t.length <= column))) t = next_token(t);
  return t;
}

// next_definition returns the next word that follows "let" or "fn".
static struct token next_definition(struct token t) {
  while (t.kind != END) {
    int defines = t.kind == KEYWORD && (*t.start == 'l' || *t.start == 'f');
    t = next_token(t);
    if (defines && t.kind == WORD) break;
  }
  return t;
}

static void initialize(const char *params, FILE *out) {
  (void)params;
  fputs("{\"serverInfo\":{\"name\":\"cserver\"},\"capabilities\":{\"textDocumentSync\":1,\"hoverProvider\":true,"
        "\"documentSymbolProvider\":true,\"definitionProvider\":true,\"completionProvider\":{}}}",
        out);
}

static void hover(const char *params, FILE *out) {
  struct token t = token_at(params);
  if (t.kind == WORD) obey(t);
  if (t.kind == NUMBER)
    fprintf(out, "{\"contents\":\"the number %d\"}", number_value(t));
  else if (t.kind == WORD || t.kind == KEYWORD)
    fprintf(out, "{\"contents\":\"the word %.*s\"}", t.length, t.start);
  else if (t.kind == STRING)
    fprintf(out, "{\"contents\":\"a string of %d bytes\"}", t.length);
  else
    fputs("null", out);
}

static void document_symbol(const char *params, FILE *out) {
  const char *separator = "";
  fputs("[", out);
  for (struct token t = start_of(params); (t = next_definition(t)).kind != END; separator = ",") {
    fprintf(out, "%s{\"name\":\"%.*s\",\"kind\":13,", separator, t.length, t.start);
    print_range(out, "range", t);
    fputs(",", out);
    print_range(out, "selectionRange", t);
    fputs("}", out);
  }
  fputs("]", out);
}

static void definition(const char *params, FILE *out) {
  struct token use = token_at(params);
  for (struct token t = start_of(params); (t = next_definition(t)).kind != END;) {
    if (t.length == use.length && memcmp(t.start, use.start, t.length) == 0) {
      fputs("{\"uri\":", out);
      print_raw(out, uri_of(params));
      fputs(",", out);
      print_range(out, "range", t);
      fputs("}", out);
      return;
    }
  }
  fputs("null", out);
}

static void completion(const char *params, FILE *out) {
  struct token typed = token_at(params);
  fputs("[{\"label\":\"let\"}", out);
  for (struct token t = start_of(params); (t = next_definition(t)).kind != END;)
    if (typed.kind != WORD || *typed.start == *t.start) fprintf(out, ",{\"label\":\"%.*s\"}", t.length, t.start);
  fputs("]", out);
}

static const struct {
  const char *name;
  void (*notification)(const char *params);
  void (*request)(const char *params, FILE *out);
} methods[] = {
    {"initialize", NULL, initialize},
    {"textDocument/didOpen", did_open, NULL},
    {"textDocument/didChange", did_change, NULL},
    {"textDocument/didClose", did_close, NULL},
    {"textDocument/hover", NULL, hover},
    {"textDocument/documentSymbol", NULL, document_symbol},
    {"textDocument/definition", NULL, definition},
    {"textDocument/completion", NULL, completion},
    {NULL, NULL, NULL},
};

// dispatch returns 0 when the client says exit.
static int dispatch(const char *message) {
  const char *id = json_get(message, "id"), *params = json_get(message, "params");
  char *name = json_string(json_get(message, "method"));
  int m = 0, go_on = strcmp(name, "exit") != 0;
  while (methods[m].name && strcmp(methods[m].name, name) != 0) m++;
  if (methods[m].notification) methods[m].notification(params);
  if (id && *name) {
    FILE *out = begin_message();
    fputs("\"id\":", out);
    print_raw(out, id);
    fputs(",\"result\":", out);
    if (methods[m].request)
      methods[m].request(params, out);
    else
      fputs("null", out);
    send_message(out);
  }
  free(name);
  return go_on;
}

// read_message returns NULL at the end of the stream, or where it is broken.
static char *read_message(FILE *in) {
  char line[256];
  long length = -1;
  while (fgets(line, sizeof line, in) && strcmp(line, "\r\n") != 0)
    if (strncmp(line, "Content-Length:", 15) == 0) length = strtol(line + 15, NULL, 10);
  if (length < 0 || length > MAX_MESSAGE) return NULL;
  char *message = calloc(length + 1, 1);
  if (fread(message, 1, length, in) == (size_t)length) return message;
  free(message);
  return NULL;
}

// serve holds one conversation, and keeps nothing of it.
void serve(FILE *in) {
  char *message;
  for (int go_on = 1; go_on && (message = read_message(in)); free(message)) go_on = dispatch(message);
  for (int i = 0; i < MAX_DOCUMENTS; i++) drop(&documents[i]);
}
