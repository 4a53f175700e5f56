#include "tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

void reject(const token_stream *tokens, const char *complaint, const char *token) {
    emulator_fail("line %d of the PTX: %s %s", tokens->line, complaint, token);
}

static bool starts_with(const char *text, const char *start) {
    return text[0] == start[0] && strncmp(text, start, strlen(start)) == 0;
}

/* The directives that locate source lines are as good as comments, and have no semicolon. */
static bool starts_comment(const char *text) {
    return starts_with(text, "//") || starts_with(text, ".loc\t") || starts_with(text, ".loc ") ||
           starts_with(text, ".file");
}

static void skip_space(token_stream *tokens) {
    while (true) {
        if (isspace((unsigned char)*tokens->rest)) {
            tokens->next_line += *tokens->rest == '\n';
            tokens->rest++;
        } else if (starts_comment(tokens->rest)) {
            tokens->rest += strcspn(tokens->rest, "\n");
        } else {
            return;
        }
    }
}

static bool is_in_word(char c) {
    return isalnum((unsigned char)c) || c == '.' || c == '_' || c == '%' || c == '$' || c == '-';
}

static size_t token_length(const char *text) {
    if (text[0] == '"') {
        size_t inside = strcspn(text + 1, "\"");
        return inside + (text[inside + 1] ? 2 : 1);
    }
    size_t length = 0;
    while (is_in_word(text[length])) {
        length++;
    }
    return length == 0 && text[0] ? 1 : length;
}

static void advance(token_stream *tokens) {
    tokens->line = tokens->next_line;
    skip_space(tokens);
    size_t length = token_length(tokens->rest);
    tokens->next = memcpy(tokens->free_word, tokens->rest, length);
    tokens->free_word += length + 1;
    tokens->rest += length;
}

/* At worst each character is a token, and needs a terminator. */
char *open_tokens(token_stream *tokens, const char *text) {
    char *words = allocate(strlen(text) + 1, 2);
    *tokens = (token_stream){.rest = text, .free_word = words, .next_line = 1};
    advance(tokens);
    return words;
}

char *take(token_stream *tokens) {
    char *token = tokens->next;
    if (!token[0]) {
        reject(tokens, "the text ends", "too soon");
    }
    advance(tokens);
    return token;
}

bool next_is(const token_stream *tokens, const char *text) {
    return tokens->next[0] == text[0] && strcmp(tokens->next, text) == 0;
}

bool take_if(token_stream *tokens, const char *text) {
    bool found = next_is(tokens, text);
    if (found) {
        advance(tokens);
    }
    return found;
}

void expect(token_stream *tokens, const char *text) {
    if (!take_if(tokens, text)) {
        emulator_fail("line %d of the PTX: expected %s before %s", tokens->line, text,
                      tokens->next);
    }
}

bool is_number(const char *token) { return isdigit((unsigned char)token[0]) || token[0] == '-'; }

uint64_t take_number(token_stream *tokens) {
    const char *token = take(tokens);
    bool is_real = token[0] == '0' && token[1] && strchr("fFdD", token[1]);
    char *end = NULL;
    uint64_t bits = is_real ? strtoull(token + 2, &end, 16) : strtoull(token, &end, 0);
    if (end == token || (*end && strcmp(end, "U") != 0)) {
        reject(tokens, "unknown number", token);
    }
    return bits;
}
