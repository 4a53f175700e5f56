// Compiles only if the binding's declarations match the installed jaxlib's.
#include <xla/ffi/api/c_api.h>

#include "xla_abi.h"

#define SAME(Ours, ours, Theirs, theirs)                                                 \
    static_assert(offsetof(xla_abi::Ours, ours) == offsetof(XLA_FFI_##Theirs, theirs) && \
                  sizeof(xla_abi::Ours::ours) == sizeof(XLA_FFI_##Theirs::theirs))
#define EQUAL(ours, theirs) static_assert(int{xla_abi::ours} == int{XLA_FFI_##theirs})

static_assert(XLA_FFI_API_MAJOR == 0);
SAME(Version, minor, Api_Version, minor_version);
SAME(Metadata, version, Metadata, api_version);
SAME(Metadata, traits, Metadata, traits);
SAME(MetadataExtension, metadata, Metadata_Extension, metadata);
SAME(Buffer, type, Buffer, dtype);
SAME(Buffer, data, Buffer, data);
SAME(Buffer, rank, Buffer, rank);
SAME(Buffer, extents, Buffer, dims);
SAME(Buffers, count, Args, size);
SAME(Buffers, each, Args, args);
SAME(Buffers, each, Rets, rets);
SAME(ArrayAttribute, count, Array, size);
SAME(ArrayAttribute, data, Array, data);
SAME(ByteSpan, bytes, ByteSpan, ptr);
SAME(ByteSpan, count, ByteSpan, len);
SAME(Scalar, type, Scalar, dtype);
SAME(Scalar, value, Scalar, value);
SAME(Attributes, kinds, Attrs, types);
SAME(Attributes, names, Attrs, names);
SAME(Attributes, each, Attrs, attrs);
SAME(ErrorRequest, code, Error_Create_Args, errc);
SAME(StreamRequest, stream, Stream_Get_Args, stream);
SAME(Api, create_error, Api, XLA_FFI_Error_Create);
SAME(Api, get_stream, Api, XLA_FFI_Stream_Get);
SAME(OrdinalRequest, context, DeviceOrdinal_Get_Args, ctx);
SAME(OrdinalRequest, ordinal, DeviceOrdinal_Get_Args, device_ordinal);
SAME(Api, get_ordinal, Api, XLA_FFI_DeviceOrdinal_Get);
SAME(CallFrame, context, CallFrame, ctx);
SAME(CallFrame, arguments, CallFrame, args);
SAME(CallFrame, results, CallFrame, rets);
SAME(CallFrame, attributes, CallFrame, attrs);
EQUAL(metadata_extension, Extension_Metadata);
EQUAL(invalid_argument, Error_Code_INVALID_ARGUMENT);
EQUAL(capturable, HANDLER_TRAITS_COMMAND_BUFFER_COMPATIBLE);
EQUAL(boolean, DataType_PRED);
EQUAL(int32, DataType_S32);
EQUAL(int64, DataType_S64);
EQUAL(float32, DataType_F32);
EQUAL(float64, DataType_F64);
EQUAL(array_attribute, AttrType_ARRAY);
EQUAL(scalar_attribute, AttrType_SCALAR);
EQUAL(string_attribute, AttrType_STRING);
