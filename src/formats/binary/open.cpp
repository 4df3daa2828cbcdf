#include "formats/binary/open.hpp"

#include <algorithm>

#include "formats/binary/archive_reader.hpp"
#include "formats/binary/bufr/elements.hpp"
#include "formats/binary/bufr/messages.hpp"
#include "formats/binary/bufr/transcribe.hpp"
#include "formats/binary/spool.hpp"
#include "formats/binary/xlsx/sheet.hpp"

namespace hymet {
namespace {

/// Numbers rows as the input does, where a cell with line breaks has made the text longer.
class RenumberedPiece final : public RecordPiece {
 public:
  RenumberedPiece(std::unique_ptr<RecordPiece> piece, std::shared_ptr<const Transcript> transcript)
      : piece_(std::move(piece)), transcript_(std::move(transcript)) {}

  std::size_t byte_size() const override { return piece_->byte_size(); }

  bool read(Records& out) override {
    if (!piece_->read(out)) return false;
    for (std::uint64_t& line : out.lines) line = row_of(line, *transcript_);
    for (BadRow& bad : out.bad) bad.line = row_of(bad.line, *transcript_);
    return true;
  }

  static std::uint64_t row_of(std::uint64_t line, const Transcript& transcript) {
    const std::vector<std::uint64_t>& extra = transcript.continuations;
    return line - (std::ranges::upper_bound(extra, line) - extra.begin());
  }

 private:
  std::unique_ptr<RecordPiece> piece_;
  std::shared_ptr<const Transcript> transcript_;
};

class TranscriptReader final : public RecordReader {
 public:
  TranscriptReader(std::unique_ptr<RecordReader> text, Header header,
                   std::shared_ptr<const Transcript> transcript)
      : text_(std::move(text)), header_(std::move(header)), transcript_(std::move(transcript)) {
    header_.format = transcript_->format;
    header_.line = RenumberedPiece::row_of(header_.line, *transcript_);
    std::ranges::copy(transcript_->implied, std::back_inserter(header_.implied));
    header_.notes.insert(header_.notes.end(), transcript_->notes.begin(), transcript_->notes.end());
  }

  const Header& header() const override { return header_; }

  std::unique_ptr<RecordPiece> next_piece(std::size_t bytes) override {
    auto piece = text_->next_piece(bytes);
    if (!piece || transcript_->continuations.empty()) return piece;
    return std::make_unique<RenumberedPiece>(std::move(piece), transcript_);
  }

 private:
  std::unique_ptr<RecordReader> text_;
  Header header_;
  std::shared_ptr<const Transcript> transcript_;
};

}  // namespace

bool is_binary(const ByteSource& source) {
  return packing_of(source) == Packing::zip || bufr::starts_as_bufr(source);
}

std::unique_ptr<RecordReader> open_binary(const ByteSource& source, const ReadOptions& options) {
  if (!is_binary(source)) return nullptr;
  const bool is_workbook = packing_of(source) == Packing::zip;
  std::shared_ptr<Transcript> transcript = source.transcript;
  if (!transcript) {
    transcript = std::make_shared<Transcript>(Transcript{std::make_shared<Expansion>(
        source, options.limits, std::make_shared<Spool>(options.scratch))});
  }
  if (!transcript->text) {
    (is_workbook ? xlsx::transcribe : bufr::transcribe)(source, options, *transcript);
  }

  ReadOptions for_text = is_workbook ? options : ReadOptions({}, options.limits);
  for_text.encoding.reset();
  auto text = open_records(transcript->text.value(), for_text);
  Header header = text->header();
  if (!is_workbook) bufr::describe_columns(header);
  return std::make_unique<TranscriptReader>(std::move(text), std::move(header), transcript);
}

}  // namespace hymet
