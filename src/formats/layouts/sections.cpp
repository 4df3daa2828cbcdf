#include "formats/layouts/sections.hpp"

#include <algorithm>
#include <unordered_map>

#include "formats/delimited/reader.hpp"
#include "formats/delimited/sniff.hpp"
#include "formats/utf8.hpp"

namespace hymet {
namespace {

class SectionPiece final : public RecordPiece {
 public:
  SectionPiece(std::unique_ptr<RecordPiece> rows, std::vector<std::size_t> places,
               std::size_t width, Sections::Amend amend)
      : rows_(std::move(rows)),
        places_(std::move(places)),
        width_(width),
        amend_(std::move(amend)) {}

  std::size_t byte_size() const override { return rows_->byte_size(); }

  bool read(Records& out) override {
    if (!rows_->read(out)) return false;
    if (places_.size() != width_ || !std::ranges::is_sorted(places_)) {
      spread_.assign(out.size() * width_, blank_field);
      for (std::size_t row = 0; row < out.size(); ++row) {
        for (std::size_t column = 0; column < places_.size(); ++column)
          spread_[row * width_ + places_[column]] = out.at(row, column);
      }
      out.fields.swap(spread_);
      out.width = width_;
    }
    if (amend_) amend_(out, texts_);
    return true;
  }

 private:
  std::unique_ptr<RecordPiece> rows_;
  std::vector<std::size_t> places_;
  std::size_t width_;
  Sections::Amend amend_;
  std::vector<std::string_view> spread_;
  std::string texts_;
};

class SectionReader final : public RecordReader {
 public:
  SectionReader(const Lines& lines, char separator, std::vector<Sections::Section> sections,
                Header header, Sections::Amend amend)
      : source_(lines.source()),
        dialect_{separator, lines.line_end()},
        limits_(lines.limits()),
        sections_(std::move(sections)),
        header_(std::move(header)),
        amend_(std::move(amend)) {}

  const Header& header() const override { return header_; }

  std::unique_ptr<RecordPiece> next_piece(std::size_t bytes) override {
    for (; next_ < sections_.size(); ++next_, rows_.reset()) {
      const auto& [start, end, places] = sections_[next_];
      if (!rows_)
        rows_ =
            open_rows(source_, {dialect_, places.size(), start.offset, end, start.line}, limits_);
      if (auto piece = rows_->next_piece(bytes))
        return std::make_unique<SectionPiece>(std::move(piece), places, header_.names.size(),
                                              amend_);
    }
    return nullptr;
  }

 private:
  ByteSource source_;
  Dialect dialect_;
  Limits limits_;
  std::vector<Sections::Section> sections_;
  Header header_;
  Sections::Amend amend_;
  std::size_t next_ = 0;
  std::unique_ptr<RecordReader> rows_;
};

}  // namespace

std::vector<std::string> Sections::fields(std::string_view line) const {
  require_utf8(lines_.source().name(), line, lines_.position().line - 1);
  return fields_of(line, separator_);
}

void Sections::begin(const std::vector<std::string>& names) {
  // A name that repeats within a section is another column each time.
  std::unordered_multimap<std::string, std::size_t> unclaimed;
  for (std::size_t place = names_.size(); place-- > 0;) unclaimed.emplace(names_[place], place);
  Section& section = sections_.emplace_back(Section{lines_.position(), lines_.position().offset});
  for (const std::string& name : names) {
    const auto known = unclaimed.extract(name);
    section.places.push_back(known ? known.mapped() : names_.size());
    if (!known) names_.push_back(name);
  }
  constexpr std::size_t most_other_columns = 64;
  const std::uint64_t most = lines_.limits().elements;
  if (names_.size() > most + most_other_columns)
    throw_over_limit(lines_.source().name() + ": the number of names", "elements", most);
}

std::unique_ptr<RecordReader> Sections::open(Header header, Amend amend) && {
  header.names = std::move(names_);
  header.first_row.resize(header.names.size());
  return std::make_unique<SectionReader>(lines_, separator_, std::move(sections_),
                                         std::move(header), std::move(amend));
}

}  // namespace hymet
