/* Decodes a word such as ld.global.v2.f32. */
#include <stdlib.h>
#include <string.h>

#include "decoder.h"

#define NAME_OF(name) #name,
#define FIND(word, words) find_word(word, words, COUNT_OF(words))

static int find_word(const char *word, const char *const *words, int count) {
    for (int k = 0; k < count; k++) {
        if (word[0] == words[k][0] && strcmp(word, words[k]) == 0) {
            return k;
        }
    }
    return NOWHERE;
}

bool decode_type(const char *word, value_type *type) {
    static const char *const types[] = {"f32", "f64", "b8", "b16", "b32", "b64", "u8",  "u16",
                                        "u32", "u64", "s8", "s16", "s32", "s64", "pred"};
    if (FIND(word, types) == NOWHERE) {
        return false;
    }
    *type = (value_type){word[0], (uint8_t)(word[0] == 'p' ? 1 : strtol(word + 1, NULL, 10))};
    return true;
}

/* Each list's first entry stands for none, and no word can match it. */
static bool choose(uint8_t *choice, int found) {
    if (found == NOWHERE || *choice != 0) {
        return false;
    }
    *choice = (uint8_t)found;
    return true;
}

static bool decode_modifier(const char *word, instruction *to) {
    static const char *const variants[] = {".", VARIANTS(NAME_OF)};
    static const char *const roundings[] = {".", ROUNDINGS(NAME_OF)};
    static const char *const spaces[] = {".", SPACES(NAME_OF)};
    static const char *const flags[] = {FLAGS(NAME_OF)};
    /* These are hints to caches, scopes that hold the whole launch, and what the operands imply. */
    static const char *const harmless[] = {"v2", "v4",  "sync", "aligned", "clamp", "weak",
                                           "gl", "gpu", "sys",  "sc",      "ca",    "cg",
                                           "cs", "lu",  "cv",   "wb",      "wt"};
    if (decode_type(word, &to->source)) {
        to->type = to->type.kind ? to->type : to->source;
        return true;
    }
    int flag = FIND(word, flags);
    if (flag != NOWHERE) {
        to->flags |= (uint16_t)(1 << flag);
        return true;
    }
    return choose(&to->space, FIND(word, spaces)) || choose(&to->rounding, FIND(word, roundings)) ||
           choose(&to->variant, FIND(word, variants)) || FIND(word, harmless) != NOWHERE;
}

void decode_mnemonic(const token_stream *tokens, char *mnemonic, instruction *to) {
    static const char *const opcodes[] = {OPCODES(NAME_OF)};
    char *rest = mnemonic;
    const char *word = strsep(&rest, ".");
    int opcode = FIND(word, opcodes);
    if (opcode == NOWHERE) {
        reject(tokens, "unknown instruction", word);
    }
    to->opcode = (uint8_t)(opcode == OP_barrier ? OP_bar : opcode == OP_membar ? OP_fence : opcode);
    while (rest) {
        word = strsep(&rest, ".");
        if (!decode_modifier(word, to)) {
            reject(tokens, "unknown modifier", word);
        }
    }
    if (HAS(to, sat) && to->opcode != OP_cvt && to->type.kind != 'f') {
        reject(tokens, "unknown modifier", "sat");
    }
}
