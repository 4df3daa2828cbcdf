#include "formats/binary/spool.hpp"

#include <fmt/core.h>

#include "core/error.hpp"

namespace hymet {
namespace {

constexpr std::size_t most_pending_bytes = 512U << 10;
constexpr std::uint64_t most_bytes_in_memory = 8U << 20;

}  // namespace

void Spool::append(std::string_view bytes) {
  pending_ += bytes;
  if (pending_.size() > most_pending_bytes && !scratch_.empty()) flush();
}

ByteSource Spool::take(std::string name) {
  const bool fits = bytes_in_memory_ + pending_.size() <= most_bytes_in_memory;
  if (stretch_start_ == file_size_ && (fits || scratch_.empty())) {
    bytes_in_memory_ += pending_.size();
    return {std::move(name), std::make_shared<const std::string>(std::exchange(pending_, {}))};
  }
  flush();
  const std::uint64_t start = std::exchange(stretch_start_, file_size_);
  return ByteSource({}, file_, scratch_, 0).part(std::move(name), start, file_size_ - start);
}

void Spool::flush() {
  if (!file_) file_ = std::make_shared<const File>(File::temporary(scratch_));
  file_->write_at(file_size_, pending_);
  file_size_ += pending_.size();
  pending_.clear();
}

Expansion::Expansion(const ByteSource& input, const Limits& limits, std::shared_ptr<Spool> spool)
    : name_(input.name()),
      size_(input.size()),
      times_(limits.expansion),
      free_bytes_(limits.expansion_bytes),
      most_bytes_(limits.file_bytes),
      spool_(std::move(spool)) {}

void Expansion::count(std::uint64_t bytes) {
  counted_ += bytes;
  if (counted_ > most_bytes_) throw_over_limit(name_ + ", unpacked,", "file_bytes", most_bytes_);
  if (counted_ <= free_bytes_ || (counted_ - 1) / size_ < times_) return;
  throw Error(Fault::too_large,
              fmt::format("{}, unpacked, is over the limits expansion ({} times) and "
                          "expansion_bytes ({})",
                          name_, times_, free_bytes_),
              "If that is intended, raise either under [limits] in hymet.toml.");
}

void Expansion::append(std::string_view bytes) {
  count(bytes.size());
  spool_->append(bytes);
}

}  // namespace hymet
