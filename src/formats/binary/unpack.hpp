#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/options.hpp"
#include "formats/binary/spool.hpp"

namespace hymet {

/// Opens the compressed files and archives among the inputs of one load.
class Unpacker {
 public:
  /// Takes the option `member`.
  Unpacker(const Options& options, const Limits& limits, const std::filesystem::path& scratch);

  /// The files of data in an input, through any layers of packing, or else the input itself. A file
  /// in an archive is named `ARCHIVE/PATH`. All is checked first: a flaw anywhere in it is thrown.
  std::vector<ByteSource> unpack(const ByteSource& input);

  /// Sentences that say what was passed over.
  const std::vector<std::string>& notes() const { return notes_; }
  /// Those of the binary files so far, which their readers fill in.
  const std::vector<std::shared_ptr<Transcript>>& transcripts() const { return transcripts_; }

 private:
  std::vector<std::shared_ptr<Transcript>> transcripts_;
  std::vector<std::string> patterns_;
  const Limits& limits_;
  std::shared_ptr<Spool> spool_;
  std::vector<std::string> notes_;
};

}  // namespace hymet
