#include "persist/rdb/compressed_stream.h"

#include <lz4frame.h>
#include <zstd.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "base/text/format.h"

namespace ebb::rdb {
namespace {

// What follows the signature.
struct Envelope {
  enum Codec : uint8_t { kLz4 = 1, kZstandard = 2 };
  static constexpr uint8_t kVersion = 1;
  static constexpr uint8_t kSnapshot = 1;

  uint8_t version;
  uint8_t codec;
  uint8_t reserved;
  uint8_t kind;
};

struct Progress {
  size_t taken;
  size_t given;
  bool frame_ended;
};

// Decodes as much as it can of some input into some room.
using Decoder = std::function<Outcome<Progress>(std::string_view, std::span<char>)>;

Decoder Lz4Decoder() {
  LZ4F_dctx* made = nullptr;
  LZ4F_createDecompressionContext(&made, LZ4F_VERSION);
  OrAbort(made);
  const std::shared_ptr<LZ4F_dctx> context(made, LZ4F_freeDecompressionContext);
  return [context](std::string_view input, std::span<char> room) -> Outcome<Progress> {
    size_t taken = input.size();
    size_t given = room.size();
    const size_t wanted =
        LZ4F_decompress(context.get(), room.data(), &given, input.data(), &taken, nullptr);
    if (LZ4F_isError(wanted) != 0) {
      return Problem(Format("the LZ4 frame is damaged: {}", LZ4F_getErrorName(wanted)));
    }
    return Progress{taken, given, wanted == 0};
  };
}

Decoder ZstandardDecoder() {
  const std::shared_ptr<ZSTD_DCtx> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  OrAbort(context.get());
  return [context](std::string_view input, std::span<char> room) -> Outcome<Progress> {
    ZSTD_inBuffer from = {input.data(), input.size(), 0};
    ZSTD_outBuffer to = {room.data(), room.size(), 0};
    const size_t wanted = ZSTD_decompressStream(context.get(), &to, &from);
    if (ZSTD_isError(wanted) != 0) {
      return Problem(Format("the Zstandard frame is damaged: {}", ZSTD_getErrorName(wanted)));
    }
    return Progress{from.pos, to.pos, wanted == 0};
  };
}

Outcome<Decoder> DecoderFor(const Envelope& envelope) {
  const auto [version, codec, reserved, kind] = envelope;
  if (version == Envelope::kVersion && reserved == 0 && kind == Envelope::kSnapshot) {
    if (codec == Envelope::kLz4) return Lz4Decoder();
    if (codec == Envelope::kZstandard) return ZstandardDecoder();
  }
  return Problem(
      Format("Ebb does not have the compression of version {}, codec {}, flags {}, kind {}",
             version, codec, reserved, kind));
}

Result<Envelope> ReadEnvelope(Input& in) {
  EBB_TRY(in.Take(kCompressedSignature.size()));
  return in.Fixed<Envelope>();
}

}  // namespace

Outcome<Source> OpenCompressed(Input& in) {
  const Result<Envelope> envelope = ReadEnvelope(in);
  if (!envelope) return Problem(envelope.error().Message());
  const Decoder decode = EBB_TRY(DecoderFor(*envelope));
  return Source([&in, decode, ended = false](std::span<char> room) mutable -> Outcome<size_t> {
    while (!ended) {
      // With no more input, the decoder may still have output that did not fit.
      const Progress progress = EBB_TRY(decode(in.unread(), room));
      in.Skip(progress.taken);
      ended = progress.frame_ended;
      if (progress.given > 0 || ended) return progress.given;
      if (const Status more = in.Demand(1); !more) return Problem(more.error().Message());
    }
    return 0;
  });
}

}  // namespace ebb::rdb
