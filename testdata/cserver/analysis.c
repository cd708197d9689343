#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cserver.h"

static int is_letter(char c) { return isalpha((unsigned char)c) || c == '_' || c == '@'; }
static int is_digit(char c) { return c >= '0' && c <= '9'; }

static int is_keyword(const char *word, size_t length) {
  static const char *const keywords[] = {"let", "fn", "if", "else", "while", "return", NULL};
  for (const char *const *k = keywords; *k; k++)
    if (strlen(*k) == length && memcmp(*k, word, length) == 0) return 1;
  return 0;
}

// scan returns the end of the token at p.
static const char *scan(const char *p, enum kind *kind) {
  const char *start = p;
  if (*p == 0) {
    *kind = END;
  } else if (is_letter(*p)) {
    while (is_letter(*p) || is_digit(*p)) p++;
    *kind = is_keyword(start, p - start) ? KEYWORD : WORD;
  } else if (is_digit(*p)) {
    while (is_digit(*p)) p++;
    *kind = NUMBER;
  } else if (*p == '"' || *p == '\'') {
    for (p++; *p && *p != *start && *p != '\n'; p++)
      if (*p == '\\' && p[1] && p[1] != '\n') p++;
    if (*p == *start) p++;
    *kind = STRING;
  } else if (*p == '#' || (p[0] == '/' && p[1] == '/')) {
    while (*p && *p != '\n') p++;
    *kind = COMMENT;
  } else if (strchr("+-*/<>=!&|", *p)) {
    p += p[1] == '=' || p[1] == p[0] ? 2 : 1;
    *kind = OPERATOR;
  } else {
    *kind = strchr("([{", *p) ? OPEN : strchr(")]}", *p) ? CLOSE : OTHER;
    p++;
  }
  return p;
}

struct token next_token(struct token t) {
  t.start += t.length;
  for (t.column += t.length; isspace((unsigned char)*t.start); t.start++) {
    if (*t.start == '\n') {
      t.line++;
      t.column = 0;
    } else {
      t.column++;
    }
  }
  t.length = scan(t.start, &t.kind) - t.start;
  return t;
}

struct token first_token(const char *text) { return next_token((struct token){.start = text}); }

static char closer(char opener) { return opener == '(' ? ')' : opener == '[' ? ']' : '}'; }

// check_brackets returns the first complaint, or NULL.
// FAULT: the stack is smaller than the depth that is allowed. The excess fits in
// malloc's padding, so only AddressSanitizer sees it.
const char *check_brackets(const char *text, struct token *where) {
  enum { ALLOCATED = 6, ALLOWED = 16 };
  char *expected = malloc(ALLOCATED);
  const char *complaint = NULL;
  int depth = 0;
  for (*where = first_token(text); where->kind != END; *where = next_token(*where)) {
    if (where->kind == OPEN && depth == ALLOWED)
      complaint = "nested too deeply";
    else if (where->kind == OPEN)
      expected[depth++] = closer(*where->start);
    else if (where->kind == CLOSE && depth == 0)
      complaint = "nothing to close";
    else if (where->kind == CLOSE && expected[--depth] != *where->start)
      complaint = "wrong bracket";
    if (complaint) break;
  }
  free(expected);
  if (complaint || depth == 0) return complaint;
  // Each depth has a branch of its own, which gives coverage a ladder to climb.
  static volatile int unclosed[4];
  if (depth > 1) unclosed[0]++;
  if (depth > 2) unclosed[1]++;
  if (depth > 3) unclosed[2]++;
  if (depth > 4) unclosed[3]++;
  return "unclosed bracket";
}

// FAULT: a long number overflows, which UndefinedBehaviorSanitizer sees.
int number_value(struct token number) {
  int value = 0;
  for (int i = 0; i < number.length; i++) value = value * 10 + (number.start[i] - '0');
  return value;
}
