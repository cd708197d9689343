// The part of tree-sitter's C interface that flatten.c uses. The library is
// linked by github.com/smacker/go-tree-sitter, whose headers another package
// cannot include, so these layouts must match that module's version.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct TSParser TSParser;
typedef struct TSTree TSTree;
typedef struct { uint32_t row, column; } TSPoint;
typedef struct {
  uint32_t start_byte, old_end_byte, new_end_byte;
  TSPoint start_point, old_end_point, new_end_point;
} TSInputEdit;
typedef struct { uint32_t context[4]; const void *id, *tree; } TSNode;
typedef struct { const void *tree, *id; uint32_t context[3]; } TSTreeCursor;

void ts_set_allocator(void *(*)(size_t), void *(*)(size_t, size_t), void *(*)(void *, size_t), void (*)(void *));
TSParser *ts_parser_new(void);
bool ts_parser_set_language(TSParser *, const void *);
void ts_parser_set_cancellation_flag(TSParser *, const size_t *);
TSTree *ts_parser_parse_string(TSParser *, const TSTree *, const char *, uint32_t);
TSTree *ts_tree_copy(const TSTree *);
void ts_tree_edit(TSTree *, const TSInputEdit *);
void ts_tree_delete(TSTree *);
TSNode ts_tree_root_node(const TSTree *);
TSTreeCursor ts_tree_cursor_new(TSNode);
void ts_tree_cursor_delete(TSTreeCursor *);
TSNode ts_tree_cursor_current_node(const TSTreeCursor *);
bool ts_tree_cursor_goto_first_child(TSTreeCursor *);
bool ts_tree_cursor_goto_next_sibling(TSTreeCursor *);
bool ts_tree_cursor_goto_parent(TSTreeCursor *);
uint32_t ts_node_child_count(TSNode);
uint32_t ts_node_start_byte(TSNode);
uint32_t ts_node_end_byte(TSNode);
uint16_t ts_node_symbol(TSNode);
bool ts_node_is_named(TSNode);
bool ts_node_is_missing(TSNode);
bool ts_node_has_error(TSNode);

// A Reply is what the parent reads.
typedef struct { uint32_t start, end, parent, bits; } Record;
typedef struct { uint32_t count; Record records[]; } Reply;

// A Flat is a tree, or NULL, with its nodes. It starts out as zeros.
typedef struct {
  TSTree *tree;
  Reply *reply;
  const void **subtrees; // for each record, the identity of what it describes
  uint32_t room;
} Flat;

// lspproxy_parse overwrites flat with the tree of text. If base, another Flat,
// has a tree, text is its text after the edit. It gives up after work allocations.
void lspproxy_parse(Flat *flat, const void *language, const Flat *base, const TSInputEdit *edit,
                    const char *text, uint32_t size, uint32_t work);
