/* What the parts of the decoder share. */
#ifndef DECODER_H
#define DECODER_H

#include "names.h"
#include "tokens.h"

enum { MODULE_DEPTH, FUNCTION_DEPTH, MOST_DEPTH = 16 };

/* A label may be used before it is defined, so each use waits for the end of its function. */
typedef struct {
    const char *label;
    int list;  /* whose target it is, or NOWHERE for a branch's */
    int index; /* of that target, or of that branch */
} label_use;

typedef struct {
    ptx_module *module;
    token_stream tokens;
    name_table names;
    struct {
        int number;
        size_t local_top; /* when it opened; sibling scopes share their local memory */
    } scopes[MOST_DEPTH];
    int depth, scope_count;
    int function; /* the one being decoded */
    size_t local_top, parameter_bytes;
    int dynamic_shared_slot;
    label_use *label_uses;
    int label_use_count;
} decoder;

/* decode.c */
int add_constant(decoder *d, uint64_t value);
void declare(decoder *d, const char *text, int value, extent place);
const name *look_up(const decoder *d, const char *text); /* NULL if it is in no open scope */

/* decode_mnemonic.c */
bool decode_type(const char *word, value_type *type);
void decode_mnemonic(const token_stream *tokens, char *mnemonic, instruction *to);

/* decode_instruction.c: reads the rest of the instruction that starts with the token `first`. */
void decode_instruction(decoder *d, char *first);

/* decode_variable.c: each reads a declaration from just after its space, up to its semicolon. */
extent decode_variable(decoder *d, window memory);
void decode_registers(decoder *d);

#endif
