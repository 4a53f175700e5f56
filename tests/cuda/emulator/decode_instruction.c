/* Decodes an instruction's guard and operands. */
#include <ctype.h>
#include <string.h>

#include "decoder.h"

/* A number is entered under its text, so that all its uses share a slot. */
static int take_constant(decoder *d) {
    const char *text = d->tokens.next;
    uint64_t value = take_number(&d->tokens);
    int scope = d->scopes[MODULE_DEPTH].number;
    const name *known = find_name(&d->names, text, scope);
    if (known) {
        return known->value;
    }
    int slot = add_constant(d, value);
    add_name(&d->names, (name){text, scope, slot, {0}});
    return slot;
}

/* A special register such as %clock64 has the form of a numbered one, and must not pass for it. */
static bool is_numbered_register(const char *text) {
    return text[0] == '%' && isdigit((unsigned char)text[strlen(text) - 1]) &&
           !strstr(text, "%clock") && !strstr(text, "%envreg");
}

static int take_slot(decoder *d) {
    if (is_number(d->tokens.next)) {
        return take_constant(d);
    }
    const char *text = take(&d->tokens);
    const name *known = look_up(d, text);
    if (known) {
        return known->value;
    }
    if (!is_numbered_register(text)) {
        reject(&d->tokens, "unknown name", text);
    }
    int slot = d->module->slot_count++;
    add_name(&d->names, (name){text, d->scopes[FUNCTION_DEPTH].number, slot, {0}});
    return slot;
}

static void add_operand(decoder *d, instruction *to) {
    if (to->count == MOST_OPERANDS) {
        reject(&d->tokens, "too many operands before", d->tokens.next);
    }
    to->operands[to->count++] = take_slot(d);
}

static void decode_operand(decoder *d, instruction *to) {
    token_stream *tokens = &d->tokens;
    if (take_if(tokens, "[")) {
        add_operand(d, to);
        to->offset = take_if(tokens, "+") ? (int)take_number(tokens) : 0;
        expect(tokens, "]");
    } else if (take_if(tokens, "{")) {
        to->braces = to->count;
        do {
            add_operand(d, to);
        } while (take_if(tokens, ","));
        expect(tokens, "}");
    } else {
        if (to->opcode == OP_vote || to->opcode == OP_bar) {
            to->input_negated |= take_if(tokens, "!");
        }
        add_operand(d, to);
        if ((to->opcode == OP_shfl || to->opcode == OP_match) && take_if(tokens, "|")) {
            to->second_result = take_slot(d);
        }
    }
}

static extent take_variable(decoder *d) {
    const char *text = take(&d->tokens);
    const name *variable = look_up(d, text);
    if (!variable || variable->place.bytes == 0) {
        reject(&d->tokens, "unknown parameter", text);
    }
    return variable->place;
}

static void decode_call(decoder *d, instruction *to) {
    token_stream *tokens = &d->tokens;
    to->list = d->module->list_count;
    operand_list *list = APPEND(d->module->lists, d->module->list_count);
    if (take_if(tokens, "(")) {
        list->result = take_variable(d);
        expect(tokens, ")");
        expect(tokens, ",");
    }
    const char *callee = take(tokens);
    to->target = find_function(d->module, callee);
    if (to->target == NOWHERE) {
        reject(tokens, "unknown function", callee);
    }
    if (take_if(tokens, ",")) {
        expect(tokens, "(");
        while (!take_if(tokens, ")")) {
            *APPEND(list->arguments, list->argument_count) = take_variable(d);
            take_if(tokens, ",");
        }
    }
}

static void decode_branch(decoder *d, instruction *to) {
    if (to->opcode == OP_brx) {
        add_operand(d, to);
        expect(&d->tokens, ",");
    }
    label_use use = {take(&d->tokens), NOWHERE, d->module->length};
    *APPEND(d->label_uses, d->label_use_count) = use;
}

void decode_instruction(decoder *d, char *first) {
    token_stream *tokens = &d->tokens;
    instruction to = {
        .braces = NOWHERE, .rejoin = NOWHERE, .function = d->function, .line = tokens->line};
    char *mnemonic = first;
    if (first[0] == '@') {
        to.guard_negated = take_if(tokens, "!");
        to.guard = take_slot(d);
        mnemonic = take(tokens);
    }
    decode_mnemonic(tokens, mnemonic, &to);
    if (to.opcode == OP_call) {
        decode_call(d, &to);
    } else if (to.opcode == OP_bra || to.opcode == OP_brx) {
        decode_branch(d, &to);
    } else if (!next_is(tokens, ";")) {
        do {
            decode_operand(d, &to);
        } while (take_if(tokens, ","));
    }
    expect(tokens, ";");
    *APPEND(d->module->code, d->module->length) = to;
}
