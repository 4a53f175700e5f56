/* PTX text as a stream of tokens: words, numbers, strings and single marks of punctuation. */
#ifndef TOKENS_H
#define TOKENS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *rest;    /* of the text */
    char *free_word;     /* where the next token will be copied */
    char *next;          /* the token in view, which is empty at the end */
    int line, next_line; /* of the token last taken, and of that in view */
} token_stream;

/* Returns the memory that will hold every token, for the caller to free. */
char *open_tokens(token_stream *tokens, const char *text);

char *take(token_stream *tokens);
bool next_is(const token_stream *tokens, const char *text);
bool take_if(token_stream *tokens, const char *text);
void expect(token_stream *tokens, const char *text);

bool is_number(const char *token);

/* The bits of an integer, or of a real in PTX's hexadecimal form. */
uint64_t take_number(token_stream *tokens);

_Noreturn void reject(const token_stream *tokens, const char *complaint, const char *token);

#endif
