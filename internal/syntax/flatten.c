//go:build cgo

// Parses and flattens in one call, as each call from Go costs more than
// visiting a node. This runs only in a parser's child, one parse at a time.

#include "flatten.h"

#include <stdlib.h>

enum { NODE_WORDS = 4, NAMED = 1 << 16, IS_ERROR = 1 << 17, ERROR_SYMBOL = 0xffff };

static TSParser *parser;
static uint32_t *words;
static int64_t work_left;
static size_t cancelled;

static void *spend(void *memory, size_t size) {
  if (memory == NULL && size > 0) abort();
  if (--work_left < 0) cancelled = 1;
  return memory;
}

static void *counted_malloc(size_t size) { return spend(malloc(size), size); }
static void *counted_calloc(size_t n, size_t size) { return spend(calloc(n, size), n * size); }
static void *counted_realloc(void *old, size_t size) { return spend(realloc(old, size), size); }

static uint32_t *record(uint32_t index) { return words + 1 + NODE_WORDS * (size_t)index; }

// flatten writes the nodes in preorder and returns their number.
static uint32_t flatten(TSNode root) {
  TSTreeCursor cursor = ts_tree_cursor_new(root);
  uint32_t count = 0, parent = UINT32_MAX, room = 0;
  bool errors = ts_node_has_error(root), any = false;
  for (bool more = true; more;) {
    if (count == room) {
      room = 2 * room + ts_node_descendant_count(root) + 1;
      words = counted_realloc(words, sizeof *words * (1 + NODE_WORDS * (size_t)room));
    }
    TSNode node = ts_tree_cursor_current_node(&cursor);
    uint16_t symbol = ts_node_symbol(node);
    bool error = errors && (symbol == ERROR_SYMBOL || ts_node_is_missing(node));
    any |= error;
    uint32_t *out = record(count++);
    out[0] = ts_node_start_byte(node);
    out[1] = ts_node_end_byte(node);
    out[2] = parent;
    out[3] = symbol | (ts_node_is_named(node) ? NAMED : 0) | (error ? IS_ERROR : 0);
    if (ts_tree_cursor_goto_first_child(&cursor)) {
      parent = count - 1;
      continue;
    }
    while (more && !ts_tree_cursor_goto_next_sibling(&cursor)) {
      more = ts_tree_cursor_goto_parent(&cursor);
      if (more) parent = record(parent)[2];
    }
  }
  // A missing hidden token has no node to carry the flag.
  if (errors && !any) record(0)[3] |= IS_ERROR;
  ts_tree_cursor_delete(&cursor);
  return count;
}

Flat lspproxy_parse(const void *language, const TSTree *base, const TSInputEdit *edit,
                    const char *text, uint32_t size, uint32_t work) {
  if (parser == NULL) {
    ts_set_allocator(counted_malloc, counted_calloc, counted_realloc, free);
    parser = ts_parser_new();
    ts_parser_set_cancellation_flag(parser, &cancelled);
    words = counted_malloc(sizeof *words);
  }
  // This also discards what a cancelled parse left behind.
  ts_parser_set_language(parser, language);
  TSTree *edited = NULL;
  if (base != NULL) {
    edited = ts_tree_copy(base);
    ts_tree_edit(edited, edit);
  }
  work_left = work;
  cancelled = 0;
  TSTree *tree = ts_parser_parse_string(parser, edited, size > 0 ? text : "", size);
  ts_tree_delete(edited);
  uint32_t count = tree == NULL ? 0 : flatten(ts_tree_root_node(tree));
  words[0] = count;
  return (Flat){tree, words};
}
