// The little of XLA's foreign function interface that abut uses, as of version 0.1. Declaring it
// here keeps jaxlib out of the build, and lets one binary load in older and newer releases alike.
// The tests hold it to the installed jaxlib's header.
#ifndef ABUT_PYTHON_XLA_ABI_H
#define ABUT_PYTHON_XLA_ABI_H

#include <cstddef>
#include <cstdint>

namespace xla_abi {

enum : int { metadata_extension = 1, invalid_argument = 3, capturable = 1 };
enum : int { boolean = 1, int32 = 4, int64 = 5, float32 = 11, float64 = 12 };

struct Extension {
    size_t size;
    int type;
    Extension *next;
};

struct Header {
    size_t size;
    Extension *extension;
};

struct Version {
    Header header;
    int major, minor;
};

struct Metadata {
    size_t size;
    Version version;
    uint32_t traits;
};

struct MetadataExtension {
    Extension base;
    Metadata *metadata;
};

struct Buffer {
    Header header;
    int type;
    void *data;
    int64_t rank, *extents;
};

struct Buffers {
    Header header;
    int64_t count;
    int *kinds;
    Buffer **each;
};

struct ArrayAttribute {
    int type;
    size_t count;
    void *data;
};

struct Attributes {
    Header header;
    int64_t count;
    int *kinds;
    void *names;
    void **each;
};

struct ErrorRequest {
    Header header;
    const char *message;
    int code;
};

struct StreamRequest {
    Header header;
    void *context, *stream;
};

struct Api {
    Header header;
    Version version;
    void *internal;
    void *(*create_error)(ErrorRequest *);
    void *unused[3];
    void *(*get_stream)(StreamRequest *);
};

struct CallFrame {
    Header header;
    const Api *api;
    void *context;
    int stage;
    Buffers arguments, results;
    Attributes attributes;
};

} // namespace xla_abi

#endif
