#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ptx.h"

#define NAMES (1 << 17)
#define POISON 0x7ff5dead7fa5beefULL /* NaN in both precisions, and no address */
#define SPACE " \t\n"
#define NAME_OF(name) #name,

typedef struct {
    kernel *k;
    int function; /* counts from 1, and is the scope of its registers */
    struct {
        const char *text;
        int slot, scope;
        bool defined;
    } names[NAMES];
} decoder;

static int find_word(const char *word, const char *const *words, int count) {
    while (--count >= 0 && strcmp(word, words[count]) != 0) {
    }
    return count;
}

static unsigned name_entry(decoder *d, const char *text) {
    int scope = text[0] == '%' && !strchr(text, '.') ? d->function : 0;
    unsigned hash = (unsigned)scope;
    for (const char *c = text; *c; c++) {
        hash = hash * 8191 + (unsigned char)*c;
    }
    for (hash = hash * 2654435761U >> 15;
         d->names[hash].text &&
         (d->names[hash].scope != scope || strcmp(d->names[hash].text, text) != 0);) {
        hash = (hash + 1) % NAMES;
    }
    if (!d->names[hash].text) {
        if (d->k->slot_count == NAMES / 2) {
            emulator_fail("the kernel has too many registers");
        }
        d->names[hash].scope = scope;
        d->names[hash].text = text;
        d->names[hash].slot = d->k->slot_count;
        d->k->slots[d->k->slot_count++] = POISON;
    }
    return hash;
}

static int define(decoder *d, const char *name, uint64_t value) {
    unsigned entry = name_entry(d, name);
    d->names[entry].defined = true;
    d->k->slots[d->names[entry].slot] = value;
    return d->names[entry].slot;
}

static int operand_slot(decoder *d, const char *text) {
    if (text[0] == '0' && (text[1] == 'f' || text[1] == 'd')) {
        return define(d, text, strtoull(text + 2, NULL, 16));
    }
    if (isdigit((unsigned char)text[0]) || text[0] == '-') {
        return define(d, text, strtoull(text, NULL, 0));
    }
    unsigned entry = name_entry(d, text);
    /* Special registers other than the three defined ones stay undefined. */
    d->names[entry].defined |=
        text[0] == '%' && (isdigit((unsigned char)text[strlen(text) - 1]) ||
                           strcmp(text, "%temp") == 0 || strncmp(text, "%SP", 3) == 0);
    return d->names[entry].slot;
}

static void decode_mnemonic(instruction *to, char *mnemonic) {
    static const char *const opcodes[] = {OPCODES(NAME_OF)};
    static const char *const modifiers[] = {MODIFIERS(NAME_OF)};
    char *rest = NULL;
    to->text = strtok_r(mnemonic, ".", &rest);
    to->opcode = find_word(to->text, opcodes, OPCODE_COUNT);
    if (to->opcode < 0) {
        emulator_fail("unknown instruction %s", to->text);
    }
    for (const char *word; (word = strtok_r(NULL, ".", &rest));) {
        int modifier = find_word(word, modifiers, MODIFIER_COUNT);
        char *end = NULL;
        long bits = strtol(word + 1, &end, 10);
        if (modifier >= 0) {
            to->modifiers |= 1U << modifier;
        } else if (strcmp(word, "pred") == 0 || (strchr("busf", word[0]) && !*end &&
                                                 bits >= (word[0] == 'f' ? 32 : 8) && bits <= 64)) {
            to->source = (value_type){word[0], word[0] == 'p' ? 1 : (int)bits};
            to->type = to->type.kind ? to->type : to->source;
        } else {
            emulator_fail("unknown modifier .%s of instruction %s", word, to->text);
        }
    }
}

static void decode_instruction(decoder *d, char *text) {
    instruction *to = &d->k->code[d->k->length++];
    char *rest = NULL;
    char *word = strtok_r(text, SPACE, &rest);
    to->guard = to->braces = -1;
    if (word[0] == '@') {
        to->guard_negated = word[1] == '!';
        to->guard = operand_slot(d, word + 1 + to->guard_negated);
        word = strtok_r(NULL, SPACE, &rest);
    }
    decode_mnemonic(to, word);
    if (to->opcode == OP_call) { /* its arguments are already in their places */
        to->operands[to->count++] = operand_slot(d, strtok_r(strstr(rest, "_Z"), SPACE ",", &rest));
        return;
    }
    while ((word = strtok_r(NULL, SPACE ",]}", &rest))) {
        char *plus = strchr(word, '+');
        to->braces = word[0] == '{' ? to->count : to->braces;
        if (plus) {
            *plus = 0;
            to->offset = strtoll(plus + 1, NULL, 0);
        }
        if (to->count == 6) {
            emulator_fail("instruction %s has too many operands", to->text);
        }
        to->operands[to->count++] = operand_slot(d, word + strspn(word, "[{"));
    }
}

/* ".space .align N .b8 name[bytes]": gives the name this address, and returns its size. */
static size_t declare_array(decoder *d, char *line, size_t address) {
    char *name = strstr(line, ".b8 ");
    char *bracket = strchr(line, '[');
    if (!name || !bracket) {
        emulator_fail("unknown declaration %s", line);
    }
    *bracket = 0;
    define(d, name + 4 + strspn(name + 4, SPACE), address);
    return (size_t)strtol(bracket + 1, NULL, 10);
}

static bool starts(const char *line, const char *word) {
    return strncmp(line, word, strlen(word)) == 0;
}

static void decode_directive(decoder *d, char *line) {
    static const char *const harmless[] = {".version",      ".target", ".address_size 64",
                                           ".minnctapersm", ".reg",    ".pragma"};
    kernel *k = d->k;
    for (size_t next = 0; next < sizeof harmless / sizeof *harmless; next++) {
        if (starts(line, harmless[next])) {
            return;
        }
    }
    char *numbered = strstr(line, "_param_");
    if (starts(line, ".func") && strstr(line, "_Z")) {
        line = strstr(line, "_Z");
        line[strcspn(line, "(")] = 0;
        define(d, line, (uint64_t)k->length);
        d->function++;
    } else if (starts(line, ".param") && strstr(line, "_Z") && numbered) {
        uint64_t place = strtoull(numbered + 7, &numbered, 10);
        *numbered = 0;
        define(d, strstr(line, "_Z"), FRAME_WINDOW + place * ARGUMENT_BYTES);
    } else if (starts(line, ".param") && !numbered &&
               (strstr(line, " param") || strstr(line, " retval"))) {
        return; /* a call's own, which define_arguments has placed */
    } else if (starts(line, ".param") && k->parameter_bytes == 0) {
        k->parameter_bytes = declare_array(d, line, PARAMETER_WINDOW);
    } else if (starts(line, ".local")) {
        k->local_bytes += (declare_array(d, line, LOCAL_WINDOW + k->local_bytes) + 15) / 16 * 16;
    } else if (starts(line, ".shared")) {
        k->shared_bytes += (declare_array(d, line, k->shared_bytes) + 15) / 16 * 16;
    } else if (starts(line, ".maxntid")) {
        k->most_threads = (int)strtol(line + 8, NULL, 10);
    } else if (k->name[0] || sscanf(line, ".visible .entry %63[^(]", k->name) != 1) {
        emulator_fail("unknown directive %s", line);
    } else {
        k->entry = k->length;
        d->function++;
    }
}

static void define_arguments(decoder *d) {
    static const char *const names[] = {"param0", "param1", "param2", "param3",
                                        "param4", "param5", "param6", "param7"};
    for (size_t place = 0; place < sizeof names / sizeof *names; place++) {
        define(d, names[place], FRAME_WINDOW + FRAME_BYTES + place * ARGUMENT_BYTES);
    }
    define(d, "func_retval0", FRAME_WINDOW + FRAME_BYTES - ARGUMENT_BYTES);
    define(d, "retval0", FRAME_WINDOW + 2 * FRAME_BYTES - ARGUMENT_BYTES);
}

kernel *decode_ptx(const char *text) {
    decoder *d = calloc(1, sizeof *d);
    kernel *k = d->k = calloc(1, sizeof *k);
    k->source = strdup(text);
    k->most_threads = 1024;
    k->code = calloc(strlen(text) / 4 + 1, sizeof *k->code);
    k->slots = calloc(NAMES, sizeof *k->slots);
    define(d, "%tid.x", 0);
    define(d, "%ctaid.x", 0);
    define(d, "%ntid.x", 0);
    for (char *comment = k->source; (comment = strstr(comment, "//"));) {
        memset(comment, ' ', strcspn(comment, "\n"));
    }
    define_arguments(d);
    for (char *call = k->source; (call = strstr(call, "call.uni"));) { /* each becomes one line */
        for (; *call != ';'; call++) {
            *call = (char)(*call == '\n' ? ' ' : *call);
        }
    }
    char *rest = NULL;
    for (char *line = strtok_r(k->source, ";\n", &rest); line;
         line = strtok_r(NULL, ";\n", &rest)) {
        line += strspn(line, SPACE "{}()");
        char *colon = strchr(line, ':');
        if (line[0] == '.') {
            decode_directive(d, line);
        } else if (line[0] == '$' && colon) {
            *colon = 0;
            define(d, line, (uint64_t)k->length);
        } else if (line[0]) {
            decode_instruction(d, line);
        }
    }
    for (int entry = 0; entry < NAMES; entry++) {
        if (d->names[entry].text && !d->names[entry].defined) {
            emulator_fail("unknown name %s", d->names[entry].text);
        }
    }
    free(d);
    return k;
}

void free_kernel(kernel *k) {
    free(k->source);
    free(k->code);
    free(k->slots);
    free(k);
}
