/* Decodes the structure of a module: its functions, scopes and labels. */
#include <stdlib.h>
#include <string.h>

#include "decoder.h"

int add_constant(decoder *d, uint64_t value) {
    *APPEND(d->module->constants, d->module->constant_count) = value;
    return -d->module->constant_count;
}

void declare(decoder *d, const char *text, int value, extent place) {
    add_name(&d->names, (name){text, d->scopes[d->depth].number, value, place});
}

const name *look_up(const decoder *d, const char *text) {
    const name *found = NULL;
    for (int depth = d->depth; depth >= MODULE_DEPTH && !found; depth--) {
        found = find_name(&d->names, text, d->scopes[depth].number);
    }
    return found;
}

int find_function(const ptx_module *module, const char *text) {
    for (int k = 0; k < module->function_count; k++) {
        if (strcmp(module->functions[k].name, text) == 0) {
            return k;
        }
    }
    return NOWHERE;
}

static void open_scope(decoder *d) {
    if (++d->depth == MOST_DEPTH) {
        reject(&d->tokens, "too many nested", "braces");
    }
    d->scopes[d->depth].number = ++d->scope_count;
    d->scopes[d->depth].local_top = d->local_top;
}

static void close_scope(decoder *d) {
    d->local_top = d->scopes[d->depth].local_top;
    d->depth--;
}

static void skip_statement(decoder *d) {
    while (!take_if(&d->tokens, ";")) {
        take(&d->tokens);
    }
}

/* A label names either the next instruction or a list of targets for brx. */
static void decode_label(decoder *d, const char *text) {
    ptx_module *module = d->module;
    int value = module->length;
    if (take_if(&d->tokens, ".branchtargets")) {
        value = module->list_count;
        operand_list *list = APPEND(module->lists, module->list_count);
        do {
            label_use use = {take(&d->tokens), value, list->target_count};
            *APPEND(d->label_uses, d->label_use_count) = use;
            *APPEND(list->targets, list->target_count) = NOWHERE;
        } while (take_if(&d->tokens, ","));
        expect(&d->tokens, ";");
    }
    add_name(&d->names, (name){text, d->scopes[FUNCTION_DEPTH].number, value, {0}});
}

static void resolve_labels(decoder *d) {
    for (int k = 0; k < d->label_use_count; k++) {
        label_use use = d->label_uses[k];
        const name *label = look_up(d, use.label);
        if (!label) {
            reject(&d->tokens, "unknown label", use.label);
        }
        if (use.list != NOWHERE) {
            d->module->lists[use.list].targets[use.index] = label->value;
        } else if (d->module->code[use.index].opcode == OP_brx) {
            d->module->code[use.index].list = label->value;
        } else {
            d->module->code[use.index].target = label->value;
        }
    }
    d->label_use_count = 0;
}

/* Returns false if the token begins no directive that may stand both in a function and outside. */
static bool decode_common_directive(decoder *d, const char *token) {
    if (strcmp(token, ".shared") == 0) {
        decode_variable(d, SHARED_WINDOW);
    } else if (strcmp(token, ".const") == 0) {
        decode_variable(d, CONSTANT_WINDOW);
    } else if (strcmp(token, ".global") == 0) {
        decode_variable(d, VARIABLE_WINDOW);
    } else if (strcmp(token, ".pragma") == 0) {
        skip_statement(d);
    } else {
        return false;
    }
    return true;
}

static void decode_statement(decoder *d) {
    char *token = take(&d->tokens);
    if (token[0] == '{') {
        open_scope(d);
    } else if (token[0] == '}') {
        close_scope(d);
    } else if (token[0] == ';') {
        return;
    } else if (take_if(&d->tokens, ":")) {
        decode_label(d, token);
    } else if (token[0] != '.') {
        decode_instruction(d, token);
    } else if (strcmp(token, ".reg") == 0) {
        decode_registers(d);
    } else if (strcmp(token, ".local") == 0 || strcmp(token, ".param") == 0) {
        decode_variable(d, LOCAL_WINDOW);
    } else if (!decode_common_directive(d, token)) {
        reject(&d->tokens, "unknown directive", token);
    }
}

static void decode_body(decoder *d, ptx_function *function) {
    ptx_module *module = d->module;
    function->is_defined = true;
    function->start = module->length;
    while (d->depth > FUNCTION_DEPTH || !take_if(&d->tokens, "}")) {
        decode_statement(d);
    }
    /* Control must not run on into the next function. */
    *APPEND(module->code, module->length) = (instruction){
        .opcode = OP_trap, .rejoin = NOWHERE, .function = d->function, .line = d->tokens.line};
    function->end = module->length;
    resolve_labels(d);
    find_rejoins(module, function);
    fuse_multiply_adds(module, function);
    function->end_slot = module->slot_count;
    function->end_byte = (int)module->local_bytes;
}

static void decode_parameters(decoder *d, ptx_function *function) {
    d->parameter_bytes = 0;
    if (!take_if(&d->tokens, "(")) {
        return;
    }
    while (!take_if(&d->tokens, ")")) {
        expect(&d->tokens, ".param");
        extent place = decode_variable(d, function->is_kernel ? PARAMETER_WINDOW : LOCAL_WINDOW);
        *APPEND(function->parameters, function->parameter_count) = place;
        take_if(&d->tokens, ",");
    }
}

static void decode_attributes(decoder *d, ptx_function *function) {
    token_stream *tokens = &d->tokens;
    function->most_threads = MOST_BLOCK_THREADS;
    while (tokens->next[0] == '.') {
        if (take_if(tokens, ".maxntid")) {
            function->most_threads = (int)take_number(tokens);
            while (take_if(tokens, ",")) {
                function->most_threads *= (int)take_number(tokens);
            }
        } else if (take_if(tokens, ".minnctapersm") || take_if(tokens, ".maxnreg")) {
            take_number(tokens);
        } else if (!take_if(tokens, ".noreturn")) {
            reject(tokens, "unknown directive", tokens->next);
        }
    }
}

/* A definition takes the place of the declaration before it, to which calls may already refer. */
static void decode_function(decoder *d, bool is_kernel) {
    ptx_module *module = d->module;
    d->local_top = round_up(module->local_bytes, WIDEST_ACCESS);
    open_scope(d);
    ptx_function function = {.is_kernel = is_kernel, .first_byte = (int)module->local_bytes};
    function.first_slot = module->slot_count++;
    if (take_if(&d->tokens, "(")) {
        expect(&d->tokens, ".param");
        function.result = decode_variable(d, LOCAL_WINDOW);
        expect(&d->tokens, ")");
    }
    function.name = take(&d->tokens);
    d->function = find_function(module, function.name);
    if (d->function == NOWHERE) {
        d->function = module->function_count;
        APPEND(module->functions, module->function_count)->name = function.name;
    }
    decode_parameters(d, &function);
    decode_attributes(d, &function);
    if (take_if(&d->tokens, "{")) {
        decode_body(d, &function);
        free(module->functions[d->function].parameters);
        module->functions[d->function] = function;
    } else {
        expect(&d->tokens, ";");
        free(function.parameters);
    }
    close_scope(d);
}

static void decode_module_directive(decoder *d) {
    const char *token = take(&d->tokens);
    bool is_linkage = strcmp(token, ".visible") == 0 || strcmp(token, ".extern") == 0 ||
                      strcmp(token, ".weak") == 0;
    if (is_linkage || token[0] == ';') {
        return;
    }
    if (strcmp(token, ".entry") == 0 || strcmp(token, ".func") == 0) {
        decode_function(d, strcmp(token, ".entry") == 0);
    } else if (strcmp(token, ".version") == 0 || strcmp(token, ".target") == 0) {
        take(&d->tokens);
    } else if (strcmp(token, ".address_size") == 0) {
        expect(&d->tokens, "64");
    } else if (!decode_common_directive(d, token)) {
        reject(&d->tokens, "unknown directive", token);
    }
}

static void declare_special_registers(decoder *d) {
    static const char *const names[FIRST_FREE_SLOT] = {
        [NO_SLOT] = "_",
        [SLOT_THREAD] = "%tid.x",
        [SLOT_BLOCK] = "%ctaid.x",
        [SLOT_BLOCK_SIZE] = "%ntid.x",
        [SLOT_GRID_SIZE] = "%nctaid.x",
        [SLOT_LANE] = "%laneid",
        [SLOT_OWN_LANE_MASK] = "%lanemask_eq",
        [SLOT_LANES_BELOW] = "%lanemask_lt",
        [SLOT_LANES_UP_TO] = "%lanemask_le",
        [SLOT_LANES_ABOVE] = "%lanemask_gt",
        [SLOT_LANES_FROM] = "%lanemask_ge",
    };
    for (int slot = 0; slot < FIRST_FREE_SLOT; slot++) {
        declare(d, names[slot], slot, (extent){0});
    }
    d->module->slot_count = FIRST_FREE_SLOT;
    /* Every launch has one dimension. */
    static const char *const zeros[] = {"%tid.y", "%tid.z", "%ctaid.y", "%ctaid.z"};
    static const char *const ones[] = {"%ntid.y", "%ntid.z", "%nctaid.y", "%nctaid.z"};
    for (int k = 0; k < COUNT_OF(zeros); k++) {
        declare(d, zeros[k], add_constant(d, 0), (extent){0});
        declare(d, ones[k], add_constant(d, 1), (extent){0});
    }
    declare(d, "WARP_SZ", add_constant(d, WARP_SIZE), (extent){0});
}

ptx_module *decode_ptx(const char *text) {
    ptx_module *module = allocate(1, sizeof *module);
    decoder d = {.module = module};
    module->words = open_tokens(&d.tokens, text);
    declare_special_registers(&d);
    d.dynamic_shared_slot = add_constant(&d, 0);
    while (d.tokens.next[0]) {
        decode_module_directive(&d);
    }
    module->local_bytes = round_up(module->local_bytes, WIDEST_ACCESS);
    /* Dynamic shared memory follows all the rest, whose size is only now known. */
    module->constants[-d.dynamic_shared_slot - 1] = round_up(module->shared_bytes, WIDEST_ACCESS);
    free(d.names.entries);
    free(d.label_uses);
    return module;
}

void free_module(ptx_module *module) {
    for (int k = 0; k < module->function_count; k++) {
        free(module->functions[k].parameters);
    }
    for (int k = 0; k < module->list_count; k++) {
        free(module->lists[k].targets);
        free(module->lists[k].arguments);
    }
    free(module->words);
    free(module->code);
    free(module->functions);
    free(module->lists);
    free(module->constants);
    free(module->constant_memory.contents);
    free(module->variables.contents);
    free(module);
}
