// The handler that JAX calls. Its attribute "operation" is the operation's name, and "fields" holds
// the place among its fields of each argument and result. Every other attribute is a setting.
#include "operation.h"
#include "xla_abi.h"

namespace {

[[noreturn]] void refuse_attributes() {
    throw std::invalid_argument("abut's handler was called with the wrong attributes");
}

std::string_view to_text(const xla_abi::ByteSpan &span) { return {span.bytes, span.count}; }

Array to_array(const xla_abi::Buffer &buffer) {
    Array array;
    switch (buffer.type) {
    case xla_abi::boolean:
        array.element = Element::boolean;
        array.element_bytes = sizeof(bool);
        break;
    case xla_abi::int32:
        array.element = Element::int32;
        array.element_bytes = sizeof(int32_t);
        break;
    case xla_abi::float32:
        array.element_bytes = sizeof(float);
        break;
    case xla_abi::float64:
        array.element_bytes = sizeof(double);
        break;
    default:
        throw std::invalid_argument("abut was given an array of a type that it does not take");
    }
    array.data = buffer.data;
    for (int64_t axis = 0; axis < buffer.rank; axis++) {
        array.shape.append(buffer.extents[axis]);
    }
    array.set_row_major_strides();
    return array;
}

void read_setting(Settings &settings, std::string_view name, const xla_abi::Scalar &scalar) {
    settings.set(name, [&](auto &member) {
        using Type = std::remove_reference_t<decltype(member)>;
        if (scalar.type != (std::is_integral_v<Type> ? xla_abi::int64 : xla_abi::float64)) {
            refuse_attributes();
        }
        member = *static_cast<const Type *>(scalar.value);
    });
}

Call read_call(const xla_abi::CallFrame &frame) {
    Call call;
    const xla_abi::ArrayAttribute *fields = nullptr;
    for (int64_t k = 0; k < frame.attributes.count; k++) {
        const std::string_view name = to_text(*frame.attributes.names[k]);
        const int kind = frame.attributes.kinds[k];
        const void *value = frame.attributes.each[k];
        if (kind == xla_abi::scalar_attribute) {
            read_setting(call.settings, name, *static_cast<const xla_abi::Scalar *>(value));
        } else if (kind == xla_abi::string_attribute && name == "operation") {
            call.operation =
                &find_operation(to_text(*static_cast<const xla_abi::ByteSpan *>(value)));
        } else if (kind == xla_abi::array_attribute && name == "fields") {
            fields = static_cast<const xla_abi::ArrayAttribute *>(value);
        } else {
            refuse_attributes();
        }
    }
    if (!call.operation || !fields || fields->type != xla_abi::int64 ||
        static_cast<int64_t>(fields->count) != frame.arguments.count + frame.results.count) {
        refuse_attributes();
    }

    const auto *place = static_cast<const int64_t *>(fields->data);
    call.arrays.reserve(fields->count);
    for (const xla_abi::Buffers *buffers : {&frame.arguments, &frame.results}) {
        for (int64_t k = 0; k < buffers->count; k++) {
            call.arrays.push_back(to_array(*buffers->each[k]));
            call.arrays.back().field = &call.operation->fields.at(*place++);
        }
    }
    return call;
}

// An XLA that is too old to say is taken to be on its first device.
void *find_ordinal(const xla_abi::Api &api, xla_abi::OrdinalRequest &request) {
    const size_t end = offsetof(xla_abi::Api, get_ordinal) + sizeof api.get_ordinal;
    return api.header.size >= end ? api.get_ordinal(&request) : nullptr;
}

// Returns an error of XLA's, or null.
template <bool on_gpu, bool capturable> void *handle(xla_abi::CallFrame *frame) {
    // XLA first calls a handler only to ask what it is.
    xla_abi::Extension *extension = frame->header.extension;
    if (extension && extension->type == xla_abi::metadata_extension) {
        xla_abi::Metadata *metadata =
            reinterpret_cast<xla_abi::MetadataExtension *>(extension)->metadata;
        metadata->version = {
            {sizeof(xla_abi::Version), nullptr}, xla_abi::major_version, xla_abi::minor_version};
        metadata->traits = capturable ? xla_abi::capturable : 0;
        return nullptr;
    }
    xla_abi::StreamRequest request{{sizeof request, nullptr}, frame->context, nullptr};
    if (void *error = on_gpu ? frame->api->get_stream(&request) : nullptr) {
        return error;
    }
    xla_abi::OrdinalRequest ordinal{{sizeof ordinal, nullptr}, frame->context, 0};
    if (void *error = find_ordinal(*frame->api, ordinal)) {
        return error;
    }
    try {
        Call call = read_call(*frame);
        call.on_gpu = on_gpu;
        call.device = on_gpu ? ordinal.ordinal : cpu_device - ordinal.ordinal;
        call.stream = request.stream;
        call.operation->run(call);
        return nullptr;
    } catch (const std::exception &failure) {
        xla_abi::ErrorRequest error{
            {sizeof error, nullptr}, failure.what(), xla_abi::invalid_argument};
        return frame->api->create_error(&error);
    }
}

} // namespace

void *xla_handler(bool on_gpu, bool capturable) {
    if (!on_gpu) {
        return reinterpret_cast<void *>(handle<false, false>);
    }
    return reinterpret_cast<void *>(capturable ? handle<true, true> : handle<true, false>);
}
