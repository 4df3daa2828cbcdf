#include "formats/delimited/marks.hpp"

// Highway compiles this file once for each instruction set. The choice among them is made here,
// because its own dispatcher lives in a library that times the clock whenever a program starts.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3 | HWY_AVX3_DL)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/delimited/marks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hymet::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Bytes = hn::CappedTag<std::uint8_t, 64>;

void mark(const std::uint8_t* text, std::size_t words, const std::uint8_t* wanted,
          std::uint8_t ordinary, Marks* out) {
  const Bytes tag;
  const hn::RebindToSigned<Bytes> signed_tag;
  const auto a = hn::Set(tag, wanted[0]);
  const auto b = hn::Set(tag, wanted[1]);
  const auto c = hn::Set(tag, wanted[2]);
  const auto d = hn::Set(tag, wanted[3]);
  for (std::size_t word = 0; word < words; ++word) {
    Marks marks{};
    for (std::size_t at = 0; at < 64; at += hn::Lanes(tag)) {
      const auto bytes = hn::LoadU(tag, text + word * 64 + at);
      const auto found = hn::Or(hn::Or(hn::Eq(bytes, a), hn::Eq(bytes, b)),
                                hn::Or(hn::Eq(bytes, c), hn::Eq(bytes, d)));
      std::uint64_t bits = 0;
      hn::StoreMaskBits(tag, found, reinterpret_cast<std::uint8_t*>(&bits));
      marks.wanted |= bits << at;
      const auto low = hn::Lt(hn::BitCast(signed_tag, bytes), hn::Set(signed_tag, '\'' + 1));
      hn::StoreMaskBits(tag,
                        hn::AndNot(hn::Eq(bytes, hn::Set(tag, ordinary)), hn::RebindMask(tag, low)),
                        reinterpret_cast<std::uint8_t*>(&bits));
      marks.awkward |= bits << at;
    }
    out[word] = marks;
  }
}

std::uint64_t mark_json(const std::uint8_t* text) {
  const Bytes tag;
  std::uint64_t marks = 0;
  for (std::size_t at = 0; at < 64; at += hn::Lanes(tag)) {
    const auto bytes = hn::LoadU(tag, text + at);
    const auto braces = hn::Or(bytes, hn::Set(tag, '{' - '['));
    const auto found =
        hn::Or(hn::Or(hn::Eq(braces, hn::Set(tag, '{')), hn::Eq(braces, hn::Set(tag, '}'))),
               hn::Or(hn::Or(hn::Eq(bytes, hn::Set(tag, '"')), hn::Eq(bytes, hn::Set(tag, '\\'))),
                      hn::Eq(bytes, hn::Set(tag, '\n'))));
    std::uint64_t bits = 0;
    hn::StoreMaskBits(tag, found, reinterpret_cast<std::uint8_t*>(&bits));
    marks |= bits << at;
  }
  return marks;
}

std::uint64_t count(const std::uint8_t* text, std::size_t size, std::uint8_t wanted) {
  const Bytes tag;
  std::uint64_t total = 0;
  for (std::size_t at = 0; at < size; at += hn::Lanes(tag)) {
    total += hn::CountTrue(tag, hn::Eq(hn::LoadU(tag, text + at), hn::Set(tag, wanted)));
  }
  return total;
}

}  // namespace hymet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hymet {
namespace {

struct Kernels {
  decltype(&HWY_STATIC_DISPATCH(mark)) mark;
  decltype(&HWY_STATIC_DISPATCH(count)) count;
  decltype(&HWY_STATIC_DISPATCH(mark_json)) mark_json;
};

Kernels best_kernels() {
#if HWY_ARCH_X86
  if (__builtin_cpu_supports("aes") && __builtin_cpu_supports("pclmul")) {
#if HWY_TARGETS & HWY_AVX2
    if (__builtin_cpu_supports("x86-64-v3"))
      return {N_AVX2::mark, N_AVX2::count, N_AVX2::mark_json};
#endif
#if HWY_TARGETS & HWY_SSE4
    if (__builtin_cpu_supports("x86-64-v2"))
      return {N_SSE4::mark, N_SSE4::count, N_SSE4::mark_json};
#endif
  }
#endif
  return {HWY_STATIC_DISPATCH(mark), HWY_STATIC_DISPATCH(count), HWY_STATIC_DISPATCH(mark_json)};
}

const std::uint8_t* unsigned_bytes(const char* text) {
  return reinterpret_cast<const std::uint8_t*>(text);
}

}  // namespace

std::vector<Marks> mark_bytes(std::string_view text, std::array<char, 4> wanted, char ordinary) {
  std::vector<Marks> marks(text.size() / 64 + 1);
  best_kernels().mark(unsigned_bytes(text.data()), marks.size(), unsigned_bytes(wanted.data()),
                      ordinary, marks.data());
  marks.back().wanted |= std::uint64_t{1} << (text.size() % 64);
  marks.back().awkward |= std::uint64_t{1} << (text.size() % 64);
  return marks;
}

std::uint64_t mark_json(const char* text) {
  static const auto kernel = best_kernels().mark_json;
  return kernel(unsigned_bytes(text));
}

std::uint64_t count_bytes(std::string_view text, char wanted) {
  return best_kernels().count(unsigned_bytes(text.data()), text.size(), wanted);
}

}  // namespace hymet
#endif
