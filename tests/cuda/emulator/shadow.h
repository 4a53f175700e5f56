/* What a launch remembers of each piece of global or shared memory that it has touched. */
#ifndef SHADOW_H
#define SHADOW_H

#include "ordering.h"

/* Records are kept in lists, the newest first. A list is the number of its first, or 0. */
typedef uint32_t record_list;

typedef struct record {
    event what;
    int line;
    record_list rest;
} record;

typedef enum { PLAIN_WRITE, PLAIN_READ, ATOMIC_WRITE, ATOMIC_READ, ACCESS_KINDS } access_kind;

typedef struct {
    record_list present[ACCESS_KINDS];  /* since the last plain write, and that write itself */
    record_list previous[ACCESS_KINDS]; /* what that write replaced */
    history released;                   /* what an atomic read of it learns */
} cell;

/* A sector has a cell for each word, until something touches less than a word and it needs one for
 * each byte. */
typedef struct sector {
    uint64_t number;
    uint32_t touched; /* a bit for each byte */
    unsigned cell_bytes;
    cell *cells;
} sector;

/* The sector that holds an access, with cells small enough for it. It lasts until the next call. */
sector *find_sector(launch *l, shadow *memory, uint64_t address, size_t bytes);

static inline record *record_at(const launch *l, record_list list) { return &l->records[list - 1]; }

void push_record(launch *l, record_list *list, event what, int line);
void pop_record(launch *l, record_list *list);
void clear_records(launch *l, record_list *list);

/* Adds the bytes and sectors that have been touched to the launch's counts. */
void count_distinct_bytes(launch *l, const shadow *memory);

/* Lets the rest of the launch use its records again. */
void clear_shadow(launch *l, const shadow *memory);

void free_shadow(shadow *memory);

#endif
