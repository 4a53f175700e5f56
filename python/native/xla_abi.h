// The little of XLA's foreign function interface that abut uses, as of version 0.1. Declaring it
// here keeps jaxlib out of the build, and lets one binary load in older and newer releases alike.
// The tests hold it to the installed jaxlib's header.
#ifndef ABUT_PYTHON_XLA_ABI_H
#define ABUT_PYTHON_XLA_ABI_H

#include <cstddef>
#include <cstdint>

namespace xla_abi {

constexpr int major_version = 0;
constexpr int minor_version = 1;

constexpr int metadata_extension = 1; // This is a type of Extension.
constexpr int invalid_argument = 3;   // This is a code of ErrorRequest.
constexpr int capturable = 1;         // A handler with this trait may run in a CUDA graph.

// These are the types of elements.
constexpr int boolean = 1;
constexpr int int32 = 4;
constexpr int int64 = 5;
constexpr int float32 = 11;
constexpr int float64 = 12;

// These are the kinds of attributes.
constexpr int array_attribute = 1;
constexpr int scalar_attribute = 3;
constexpr int string_attribute = 4;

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
    int major;
    int minor;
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
    int64_t rank;
    int64_t *extents;
};

struct Buffers {
    Header header;
    int64_t count;
    int *kinds;
    Buffer **each;
};

struct ByteSpan {
    const char *bytes;
    size_t count;
};

struct Scalar {
    int type;
    void *value;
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
    ByteSpan **names;
    void **each;
};

struct ErrorRequest {
    Header header;
    const char *message;
    int code;
};

struct StreamRequest {
    Header header;
    void *context;
    void *stream;
};

struct OrdinalRequest {
    Header header;
    void *context;
    int32_t ordinal;
};

struct Api {
    Header header;
    Version version;
    void *internal;
    void *(*create_error)(ErrorRequest *);
    void *unused[3];
    void *(*get_stream)(StreamRequest *);
    void *also_unused[12];
    void *(*get_ordinal)(OrdinalRequest *); // An older XLA's struct ends before this.
};

struct CallFrame {
    Header header;
    const Api *api;
    void *context;
    int stage;
    Buffers arguments;
    Buffers results;
    Attributes attributes;
};

} // namespace xla_abi

#endif
