/* The constructor of a user's own shape: has it checked, and stores its function, its parameters
 * and its source in a table. */
#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi/families.h"
#include "abi/shape_table.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "core/arguments.h"
#include "core/error.h"
#include "shapes/checks.h"
#include "shapes/proxy_ellipsoid.h"
#include "shapes/table.h"
#include "shapes/user_checker.h"

#define MAX_PARAMETERS 65536

/* The constants of the 64-bit FNV-1a hash. */
#define FNV_OFFSET_BASIS 0xcbf29ce484222325ULL
#define FNV_PRIME 0x100000001b3ULL

static bool is_identifier(const char *name) {
    if (!name || !(isalpha((unsigned char)name[0]) || name[0] == '_')) {
        return false;
    }
    for (const char *letter = name; *letter; letter++) {
        if (!isalnum((unsigned char)*letter) && *letter != '_') {
            return false;
        }
    }
    return true;
}

static abut_result read_info(abut_user_shape_info *info, const abut_user_shape_info *given,
                             abut_error *error) {
    TRY(abut_read_struct(info, sizeof *info, END_OF(abut_user_shape_info, scale), given, "info",
                         error));
    if (!info->function) {
        return REFUSE(error, USER_SHAPE_NAME ": info.function is NULL");
    }
    if (info->n_parameters < 0 || info->n_parameters > MAX_PARAMETERS ||
        (info->n_parameters > 0 && !info->parameters)) {
        return REFUSE(error,
                      USER_SHAPE_NAME
                      ": info.parameters must hold info.n_parameters numbers, from 0 to %d",
                      MAX_PARAMETERS);
    }
    TRY(abut_check_length(USER_SHAPE_NAME, "scale", info->scale, error));
    if (info->source && !is_identifier(info->name)) {
        return REFUSE(error, USER_SHAPE_NAME
                      ": info.name must be the name of the function in info.source");
    }
    return ABUT_OK;
}

/* Shapes whose texts have the same hash share one compiled function on a GPU. */
static unsigned long long hash_text(const char *text) {
    unsigned long long hash = FNV_OFFSET_BASIS;
    for (const char *letter = text; *letter; letter++) {
        hash = (hash ^ (unsigned char)*letter) * FNV_PRIME;
    }
    return hash;
}

/* Makes the shape's part of SECTION_USER_WORDS: a user_record, the parameters and the text. It
 * returns NULL if there is no memory, and otherwise the caller frees it. */
static user_record *pack_words(const abut_user_shape_info *info, const user_body *body,
                               int *word_count) {
    size_t parameter_bytes = (size_t)info->n_parameters * sizeof(double);
    size_t text_bytes = info->source ? strlen(info->name) + strlen(info->source) + sizeof "\n" : 1;
    size_t word_bytes = sizeof(unsigned long long);
    size_t words =
        (sizeof(user_record) + parameter_bytes + text_bytes + word_bytes - 1) / word_bytes;
    user_record *user = words <= INT32_MAX ? calloc(words, word_bytes) : NULL;
    if (!user) {
        return NULL;
    }
    char *parameters = (char *)(user + 1);
    char *text = parameters + parameter_bytes;
    if (parameter_bytes > 0) {
        memcpy(parameters, info->parameters, parameter_bytes);
    }
    if (info->source) {
        (void)snprintf(text, text_bytes, "%s\n%s", info->name, info->source);
    }
    user->function = info->function;
    user->identity = hash_text(text);
    user->parameter_count = info->n_parameters;
    for (int k = 0; k < 3; k++) {
        user->center[k] = info->center[k];
        for (int axis = 0; axis < 3; axis++) {
            user->from_unit[k][axis] = body->unit_axes[axis][k];
        }
    }
    *word_count = (int)words;
    return user;
}

abut_shapes *abut_user_shape(const abut_user_shape_info *info, abut_error *error) {
    abut_user_shape_info checked;
    user_body body;
    if (read_info(&checked, info, error) != ABUT_OK ||
        abut_check_user_body(&checked, &body, error) != ABUT_OK) {
        return NULL;
    }
    int word_count = 0;
    user_record *words = pack_words(&checked, &body, &word_count);
    if (!words) {
        abut_set_error(error, ABUT_ERROR_MEMORY, USER_SHAPE_NAME ": no memory to check it");
        return NULL;
    }
    shape_record record = {.header.family = FAMILY_USER, .values[VALUE_SHARPNESS] = body.sharpness};
    abut_store_own_frame(&body.proxy, checked.center, checked.scale, record.values);
    set_section(&record, SECTION_USER_WORDS, words, word_count);
    abut_shapes *shapes = abut_table_create(&record, 1, error);
    free(words);
    return shapes;
}
