#include "formats/byte_source.hpp"

#include <fmt/core.h>
#include <iconv.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

#include "core/checksum.hpp"
#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "formats/records.hpp"

namespace hymet {
namespace {

constexpr std::uint64_t block_bytes = 256 << 10;  // stays in the processor's cache

bool is_regular(const File& file) {
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0) throw_system_error(errno, "read " + file.name());
  return S_ISREG(status.st_mode);
}

}  // namespace

Window::Window(std::size_t size)
    : bytes_(std::make_unique_for_overwrite<char[]>(size + padding)) {  // NOLINT(*-c-arrays)
  cut(size);
}

void Window::cut(std::size_t size) {
  size_ = size;
  std::memset(bytes_.get() + size, 0, padding);
}

ByteSource::ByteSource(std::string name, std::string_view bytes)
    : name_(std::move(name)), size_(bytes.size()), bytes_(bytes) {}

ByteSource::ByteSource(std::string name, std::shared_ptr<const std::string> bytes)
    : ByteSource(std::move(name), std::string_view(*bytes)) {
  owned_bytes_ = std::move(bytes);
}

ByteSource::ByteSource(std::string name, std::shared_ptr<const File> file,
                       const std::filesystem::path& scratch, std::uint64_t most_bytes)
    : name_(std::move(name)), file_(std::move(file)) {
  if (is_regular(*file_)) {
    size_ = file_->size();
    return;
  }
  File copy = File::temporary(scratch);
  std::vector<char> block(block_bytes);
  for (std::size_t count = block.size(); count == block.size(); size_ += count) {
    if (size_ > most_bytes) throw_over_limit(name_, "file_bytes", most_bytes);
    count = file_->read(block);
    copy.write({block.data(), count});
  }
  file_ = std::make_shared<const File>(std::move(copy));
}

Window ByteSource::read(std::uint64_t offset, std::uint64_t count) const {
  count = std::min(count, size_ - offset);
  Window window(count);
  if (!file_) {
    bytes_.copy(window.data(), count, start_ + offset);
  } else if (file_->read_at(start_ + offset, {window.data(), count}) != count) {
    throw Error(Fault::bad_input, fmt::format("{} shrank while it was being read", name_),
                "Load it again once it has been written.");
  }
  return window;
}

ByteSource ByteSource::part(std::string name, std::uint64_t offset, std::uint64_t size) const {
  ByteSource result = *this;
  result.transcript.reset();
  result.name_ = std::move(name);
  result.start_ += offset;
  result.size_ = size;
  return result;
}

std::string ByteSource::digest() const {
  // A tree of digests, so that threads can share the work.
  constexpr std::uint64_t part_bytes = 64 * block_bytes;
  std::vector<std::string> parts(size_ / part_bytes + 1);
  parallel_for(parts.size(), [&](std::size_t part) {
    const std::uint64_t end = std::min(size_, (part + 1) * part_bytes);
    std::string blocks;
    for (std::uint64_t at = part * part_bytes; at < end; at += block_bytes) {
      blocks += digest_of(read(at, block_bytes).text());
    }
    parts[part] = digest_of(blocks);
  });
  std::string all;
  for (const std::string& part : parts) all += part;
  return digest_of(all);
}

ByteSource ByteSource::decoded(const std::string& encoding,
                               const std::filesystem::path& scratch) const {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw Error(Fault::usage, fmt::format("unknown encoding {}", in_quotes(encoding)),
                "Give a name such as gbk, gb18030, utf-16 or windows-1252; `iconv -l` lists all.");
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  const auto file = file_ ? std::make_shared<const File>(File::temporary(scratch)) : nullptr;
  const auto text = std::make_shared<std::string>();
  std::uint64_t line = 1;
  for (std::uint64_t offset = 0; offset < size_;) {
    Window block = read(offset, block_bytes);
    Window converted(4 * block.text().size());
    char* from = block.data();
    char* to = converted.data();
    std::size_t left = block.text().size();
    std::size_t room = converted.text().size();
    iconv(converter.get(), &from, &left, &to, &room);
    // A character that the block cut short starts the next one; a wrong one makes no progress.
    if (from == block.data()) {
      throw BadRow{static_cast<std::uint64_t>(line),
                   fmt::format("the text is not valid {}", encoding),
                   "Give the file's own encoding with --encoding."}
          .error(name_);
    }
    const std::string_view done(converted.data(), to);
    line += std::ranges::count(done, '\n');
    offset += from - block.data();
    if (file) {
      file->write(done);
    } else {
      *text += done;
    }
  }
  return file ? ByteSource(name_, file, scratch, 0) : ByteSource(name_, text);
}

void throw_over_limit(std::string_view what, std::string_view limit, std::uint64_t most) {
  throw Error(Fault::too_large, fmt::format("{} is over the limit {} ({})", what, limit, most),
              fmt::format("If that is intended, raise {} under [limits] in hymet.toml.", limit));
}

}  // namespace hymet
