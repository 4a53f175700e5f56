// The handlers that JAX calls. Their one attribute is an int64 array: some settings, and then the
// field of each argument and result. For pairs the settings are two pinned tables' keys and a
// Batch's own, and for a scene they are a SceneCall.
#include <cstring>
#include <stdexcept>

#include "scene.h"
#include "xla_abi.h"

namespace {

using namespace xla_abi;

Array to_array(const Buffer &buffer) {
    if (buffer.type != boolean && buffer.type != int32 && buffer.type != float32 &&
        buffer.type != float64) {
        throw std::invalid_argument("abut was given an array of a type that it does not take");
    }
    Element element = buffer.type == boolean ? Element::boolean
                      : buffer.type == int32 ? Element::int32
                                             : Element::real;
    Array array{nullptr, buffer.data, {},
                {},      element,     buffer.type == boolean ? 1 : buffer.type == float64 ? 8 : 4};
    for (int64_t axis = 0; axis < buffer.rank; axis++) {
        array.shape.append(buffer.extents[axis]);
    }
    array.make_contiguous();
    return array;
}

void solve(const CallFrame &frame, bool for_scene, bool on_gpu, void *stream) {
    const int64_t settings = for_scene ? sizeof(SceneCall) / sizeof(int64_t) : 2 + setting_count;
    const auto *call = frame.attributes.count == 1
                           ? static_cast<ArrayAttribute *>(frame.attributes.each[0])
                           : nullptr;
    if (!call || call->type != int64 ||
        static_cast<int64_t>(call->count) !=
            settings + frame.arguments.count + frame.results.count) {
        throw std::invalid_argument("abut's handler was called with the wrong attributes");
    }
    const auto *numbers = static_cast<const int64_t *>(call->data);
    std::vector<Array> arrays;
    for (const Buffers *buffers : {&frame.arguments, &frame.results}) {
        for (int64_t k = 0; k < buffers->count; k++) {
            arrays.push_back(to_array(*buffers->each[k]));
        }
    }
    if (for_scene) {
        SceneCall own{};
        std::memcpy(&own, numbers, sizeof own);
        run_scene(own, numbers + settings, arrays, on_gpu, stream);
        return;
    }
    Batch batch(pinned_table(numbers[0]), pinned_table(numbers[1]), numbers + 2);
    batch.options.stream = stream, batch.on_gpu = on_gpu, batch.arrays = std::move(arrays);
    numbers += settings;
    for (Array &array : batch.arrays) {
        array.field = &fields().at(*numbers++);
    }
    batch.solve();
}

template <bool for_scene, bool on_gpu> void *handle(CallFrame *frame) {
    if (frame->header.extension && frame->header.extension->type == metadata_extension) {
        Metadata *metadata =
            reinterpret_cast<MetadataExtension *>(frame->header.extension)->metadata;
        metadata->version = {{sizeof(Version), nullptr}, 0, 1};
        metadata->traits = on_gpu ? capturable : 0;
        return nullptr;
    }
    StreamRequest request{{sizeof request, nullptr}, frame->context, nullptr};
    if (void *error = on_gpu ? frame->api->get_stream(&request) : nullptr) {
        return error;
    }
    try {
        solve(*frame, for_scene, on_gpu, request.stream);
        return nullptr;
    } catch (const std::exception &failure) {
        ErrorRequest error{{sizeof error, nullptr}, failure.what(), invalid_argument};
        return frame->api->create_error(&error);
    }
}

} // namespace

void *xla_handler(bool for_scene, bool on_gpu) {
    auto *for_pairs = on_gpu ? handle<false, true> : handle<false, false>;
    auto *for_scenes = on_gpu ? handle<true, true> : handle<true, false>;
    return reinterpret_cast<void *>(for_scene ? for_scenes : for_pairs);
}
