//go:build cgo

// Parses and flattens in one call, as each call from Go costs more than
// visiting a node. This runs only in a parser's child, one parse at a time.

#include "flatten.h"

#include <stdlib.h>

enum { NAMED = 1 << 16, IS_ERROR = 1 << 17, ERROR_SYMBOL = 0xffff };

static TSParser *parser;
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

static inline void append(Flat *flat, Record record, const void *subtree) {
  if (flat->reply->count == flat->room) {
    flat->room = 2 * flat->room + 1024;
    flat->reply = counted_realloc(flat->reply, sizeof(Reply) + flat->room * sizeof(Record));
    flat->subtrees = counted_realloc(flat->subtrees, flat->room * sizeof(void *));
  }
  flat->subtrees[flat->reply->count] = subtree;
  flat->reply->records[flat->reply->count++] = record;
}

// reuse copies the descendants of the last node from the base, if the two trees
// share that subtree. That is thirty times faster than walking it. The search
// of the base moves only forwards, from *next.
static bool reuse(Flat *flat, const Flat *base, const TSInputEdit *edit, uint32_t *next) {
  uint32_t last = flat->reply->count - 1, start = flat->reply->records[last].start, shift = 0;
  if (start >= edit->new_end_byte) {
    shift = edit->new_end_byte - edit->old_end_byte;
  } else if (start >= edit->start_byte) {
    return false;
  }
  const Record *old = base->reply->records;
  uint32_t count = base->reply->count;
  while (*next < count && old[*next].start < start - shift) ++*next;
  for (uint32_t top = *next; top < count && old[top].start == start - shift; top++) {
    if (base->subtrees[top] != flat->subtrees[last]) continue;
    for (*next = top + 1; *next < count && old[*next].parent >= top; ++*next) {
      Record r = old[*next];
      append(flat, (Record){r.start + shift, r.end + shift, r.parent - top + last, r.bits}, base->subtrees[*next]);
    }
    return true;
  }
  return false;
}

// flag_hidden_error marks the root for a missing token that makes no node.
static void flag_hidden_error(Reply *reply) {
  for (uint32_t i = 0; i < reply->count; i++) {
    if (reply->records[i].bits & IS_ERROR) return;
  }
  reply->records[0].bits |= IS_ERROR;
}

// flatten writes the nodes of the tree in preorder.
static void flatten(Flat *flat, const Flat *base, const TSInputEdit *edit) {
  TSNode root = ts_tree_root_node(flat->tree);
  TSTreeCursor cursor = ts_tree_cursor_new(root);
  uint32_t parent = UINT32_MAX, next = 0;
  for (bool more = true; more;) {
    TSNode node = ts_tree_cursor_current_node(&cursor);
    uint32_t bits = ts_node_symbol(node);
    if (bits == ERROR_SYMBOL || ts_node_is_missing(node)) bits |= IS_ERROR;
    if (ts_node_is_named(node)) bits |= NAMED;
    // An id points to the address of the subtree, if the node has children.
    const void *subtree = ts_node_child_count(node) > 0 ? *(const void *const *)node.id : NULL;
    append(flat, (Record){ts_node_start_byte(node), ts_node_end_byte(node), parent, bits}, subtree);
    bool done = subtree == NULL || (base->tree != NULL && reuse(flat, base, edit, &next));
    if (!done && ts_tree_cursor_goto_first_child(&cursor)) {
      parent = flat->reply->count - 1;
      continue;
    }
    while (more && !ts_tree_cursor_goto_next_sibling(&cursor)) {
      more = ts_tree_cursor_goto_parent(&cursor);
      if (more) parent = flat->reply->records[parent].parent;
    }
  }
  ts_tree_cursor_delete(&cursor);
  if (ts_node_has_error(root)) flag_hidden_error(flat->reply);
}

void lspproxy_parse(Flat *flat, const void *language, const Flat *base, const TSInputEdit *edit,
                    const char *text, uint32_t size, uint32_t work) {
  if (parser == NULL) {
    ts_set_allocator(counted_malloc, counted_calloc, counted_realloc, free);
    parser = ts_parser_new();
    ts_parser_set_cancellation_flag(parser, &cancelled);
  }
  if (flat->reply == NULL) flat->reply = counted_malloc(sizeof(Reply));
  flat->reply->count = 0;
  ts_tree_delete(flat->tree);

  // This also discards what a cancelled parse left behind.
  ts_parser_set_language(parser, language);
  TSTree *edited = NULL;
  if (base->tree != NULL) {
    edited = ts_tree_copy(base->tree);
    ts_tree_edit(edited, edit);
  }
  work_left = work;
  cancelled = 0;
  flat->tree = ts_parser_parse_string(parser, edited, size > 0 ? text : "", size);
  ts_tree_delete(edited);
  if (flat->tree != NULL) flatten(flat, base, edit);
}
