/* Decodes the declarations of registers and variables, and gives each its place. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "decoder.h"

/* A numbered run such as %r<9> needs no entries, as such registers are declared by their use. */
void decode_registers(decoder *d) {
    take(&d->tokens); /* the type, which every instruction states again */
    do {
        const char *text = take(&d->tokens);
        if (take_if(&d->tokens, "<")) {
            take_number(&d->tokens);
            expect(&d->tokens, ">");
        } else {
            declare(d, text, d->module->slot_count++, (extent){0});
        }
    } while (take_if(&d->tokens, ","));
}

static uint64_t take_initial_value(decoder *d) {
    token_stream *tokens = &d->tokens;
    if (is_number(tokens->next)) {
        return take_number(tokens);
    }
    bool is_wrapped = take_if(tokens, "generic") && take_if(tokens, "(");
    const char *text = take(tokens);
    const name *variable = look_up(d, text);
    if (!variable || variable->value >= 0) {
        reject(tokens, "unknown variable", text);
    }
    if (is_wrapped) {
        expect(tokens, ")");
    }
    uint64_t address = d->module->constants[-variable->value - 1];
    return take_if(tokens, "+") ? address + take_number(tokens) : address;
}

/* Whatever has no initial value is zero. */
static void initialise(decoder *d, segment *memory, extent place, size_t item_bytes) {
    size_t end = (size_t)place.offset + (size_t)place.bytes;
    unsigned char *contents = allocate(end, 1);
    if (memory->contents) {
        memcpy(contents, memory->contents, memory->bytes);
    }
    free(memory->contents);
    *memory = (segment){contents, end};
    if (!take_if(&d->tokens, "=")) {
        return;
    }
    bool is_list = take_if(&d->tokens, "{");
    size_t at = (size_t)place.offset;
    do {
        uint64_t value = take_initial_value(d);
        if (at == end) {
            reject(&d->tokens, "too many", "initial values");
        }
        memcpy(contents + at, &value, item_bytes);
        at += item_bytes;
    } while (is_list && take_if(&d->tokens, ","));
    if (is_list) {
        expect(&d->tokens, "}");
    }
}

static extent reserve(size_t *top, size_t bytes, size_t alignment) {
    size_t offset = round_up(*top, alignment);
    *top = offset + bytes;
    return (extent){(int)offset, (int)bytes};
}

static extent place_variable(decoder *d, window memory, size_t bytes, size_t alignment,
                             size_t item_bytes) {
    ptx_module *module = d->module;
    if (memory == PARAMETER_WINDOW) {
        return reserve(&d->parameter_bytes, bytes, alignment);
    }
    if (memory == SHARED_WINDOW) {
        return reserve(&module->shared_bytes, bytes, alignment);
    }
    if (memory == LOCAL_WINDOW) {
        extent place = reserve(&d->local_top, bytes, alignment);
        if (d->local_top > module->local_bytes) {
            module->local_bytes = d->local_top;
        }
        return place;
    }
    segment *holder = memory == CONSTANT_WINDOW ? &module->constant_memory : &module->variables;
    size_t top = holder->bytes;
    extent place = reserve(&top, bytes, alignment);
    initialise(d, holder, place, item_bytes);
    return place;
}

extent decode_variable(decoder *d, window memory) {
    token_stream *tokens = &d->tokens;
    size_t alignment = take_if(tokens, ".align") ? take_number(tokens) : 0;
    const char *type_name = take(tokens);
    value_type type = {0};
    if (!decode_type(type_name + 1, &type) || type.kind == 'p') {
        reject(tokens, "unknown type", type_name);
    }
    size_t item_bytes = type.bits / CHAR_BIT;
    /* What a kernel's pointer points to has no bearing on the parameter itself. */
    if (take_if(tokens, ".ptr")) {
        take_if(tokens, ".global");
        expect(tokens, ".align");
        take_number(tokens);
    }
    const char *text = take(tokens);
    size_t bytes = item_bytes;
    while (take_if(tokens, "[")) {
        if (memory == SHARED_WINDOW && take_if(tokens, "]")) {
            declare(d, text, d->dynamic_shared_slot, (extent){0});
            return (extent){0};
        }
        bytes *= take_number(tokens);
        expect(tokens, "]");
    }
    extent place = place_variable(d, memory, bytes, alignment ? alignment : item_bytes, item_bytes);
    /* Code keeps shared addresses in 32 bits, so those have no window until cvta adds it. */
    uint64_t start = memory == SHARED_WINDOW ? 0 : WINDOW_START(memory);
    declare(d, text, add_constant(d, start + (uint64_t)place.offset), place);
    return place;
}
