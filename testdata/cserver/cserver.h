// A small language server with planted faults, for testing instrumented builds.
// Its language is any text with words, numbers, strings, comments and brackets.
#include <stddef.h>
#include <stdio.h>

enum kind { END, WORD, KEYWORD, NUMBER, STRING, COMMENT, OPEN, CLOSE, OPERATOR, OTHER };

struct token {
  enum kind kind;
  const char *start;
  int length, line, column;
};

// analysis.c, which can be a shared library.
struct token first_token(const char *text);
struct token next_token(struct token previous);
const char *check_brackets(const char *text, struct token *where);
int number_value(struct token number);

// directives.c
void obey(struct token word);

// json.c. A value is a pointer to its first character, and NULL if it is missing.
const char *json_get(const char *object, const char *key);
const char *json_end(const char *value);
char *json_string(const char *value);
int json_int(const char *value);

// server.c
void serve(FILE *in);
