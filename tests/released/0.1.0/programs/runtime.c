/* The library's name, its contexts and their memory, its errors, and the tree of boxes. */
#include <dlfcn.h>

#include "checks.h"

static void check_library_name(void) {
    /* A binary that was linked against this release asks the loader for this name. */
    void *library = dlopen("libabut.so.0", RTLD_NOW | RTLD_NOLOAD);
    CHECK(library != NULL);
    dlclose(library);
    CHECK(strverscmp(abut_version(), ABUT_VERSION) >= 0);
}

static void check_backend_names(void) {
    const char *names[] = {"auto", "cpu", "scalar", "avx2", "avx512", "neon", "cuda"};
    for (int backend = ABUT_BACKEND_AUTO; backend <= ABUT_BACKEND_CUDA; backend++) {
        const char *name = abut_backend_name((abut_backend)backend);
        CHECK(name && strcmp(name, names[backend]) == 0);
    }
}

static void check_context(void) {
    abut_context_options options = abut_default_context_options();
    options.backend = ABUT_BACKEND_SCALAR;
    options.threads = 3;
    abut_context *context = abut_context_create(GUARDED(options), NULL);
    CHECK(context != NULL);
    CHECK(abut_context_backend(context) == ABUT_BACKEND_SCALAR);
    CHECK(abut_context_threads(context) == 3);

    abut_shapes *sphere = abut_sphere(1, NULL);
    CHECK(abut_prepare(context, sphere, NULL) == ABUT_OK);
    abut_shapes_destroy(sphere);

    const double sent[2] = {1, 2};
    double received[3] = {NAN, NAN, NAN};
    void *memory = abut_allocate(context, sizeof received, NULL);
    CHECK(memory != NULL);
    CHECK(abut_copy(context, memory, sent, sizeof sent, NULL, NULL) == ABUT_OK);
    CHECK(abut_copy(context, received, memory, sizeof received, NULL, NULL) == ABUT_OK);
    CHECK_NEAR(received, 0, 1, 2, 0);
    abut_free(context, memory);
    abut_free(context, NULL);
    abut_context_destroy(context);
    abut_context_destroy(NULL);
}

static void check_errors(void) {
    abut_error untouched = {ABUT_OK, "untouched"};
    abut_error *error = GUARDED(untouched);
    abut_shapes *sphere = abut_sphere(1, error);
    CHECK(error->code == ABUT_OK && strcmp(error->message, "untouched") == 0);
    CHECK(abut_sphere(-1, NULL) == NULL);
    CHECK(abut_sphere(-1, error) == NULL);
    CHECK(error->code == ABUT_ERROR_ARGUMENT && strstr(error->message, "radius"));

    /* A refused call writes no output. */
    double alpha = 7;
    abut_pairs_state pairs = abut_default_pairs();
    pairs.shapes_a = sphere;
    abut_contacts_state contacts = abut_default_contacts();
    contacts.alpha = abut_single(&alpha);
    CHECK(abut_contact(NULL, GUARDED(pairs), GUARDED(contacts), NULL, error) ==
          ABUT_ERROR_ARGUMENT);
    CHECK(strstr(error->message, "shapes_b") && alpha == 7);
    pairs.shapes_b = sphere;
    pairs.struct_size = 0;
    CHECK(abut_contact(NULL, GUARDED(pairs), GUARDED(contacts), NULL, error) ==
          ABUT_ERROR_ARGUMENT);
    CHECK(strstr(error->message, "struct_size") && alpha == 7);
    abut_shapes_destroy(sphere);

    /* No machine has both of these back ends. */
    abut_context_options options = abut_default_context_options();
#ifdef __aarch64__
    options.backend = ABUT_BACKEND_AVX2;
#else
    options.backend = ABUT_BACKEND_NEON;
#endif
    CHECK(abut_context_create(GUARDED(options), error) == NULL);
    CHECK(error->code == ABUT_ERROR_UNAVAILABLE);
}

static void check_tree(void) {
    const double near[2][3] = {{0, 0, 0}, {1, 1, 1}};
    const double far[2][3] = {{5, 0, 0}, {6, 1, 1}};
    int32_t first = -1;
    int32_t second = -1;
    int32_t found[2] = {-1, -1};
    int64_t count = -1;
    abut_tree *tree = abut_tree_create(NULL);
    CHECK(tree != NULL);
    CHECK(abut_tree_insert(tree, near[0], near[1], &first, NULL) == ABUT_OK);
    CHECK(abut_tree_insert(tree, far[0], far[1], &second, NULL) == ABUT_OK);
    CHECK(first >= 0 && second >= 0 && first != second);
    CHECK(abut_tree_query(tree, far[0], far[1], found, 2, &count, NULL) == ABUT_OK);
    CHECK(count == 1 && found[0] == second);

    /* Both boxes are counted, though there is room for only one. */
    CHECK(abut_tree_update(tree, first, far[0], far[1], NULL) == ABUT_OK);
    CHECK(abut_tree_query(tree, far[0], far[1], found, 1, &count, NULL) == ABUT_OK);
    CHECK(count == 2 && found[1] == -1);

    CHECK(abut_tree_remove(tree, second, NULL) == ABUT_OK);
    CHECK(abut_tree_remove(tree, second, NULL) == ABUT_ERROR_ARGUMENT);
    CHECK(abut_tree_query(tree, far[0], far[1], found, 2, &count, NULL) == ABUT_OK);
    CHECK(count == 1 && found[0] == first);
    abut_tree_destroy(tree);
    abut_tree_destroy(NULL);
}

int main(void) {
    check_library_name();
    check_backend_names();
    check_context();
    check_errors();
    check_tree();
}
