#include "backends/embedded/tiles/run_codec.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_map>

#include "backends/embedded/tiles/row_bits.hpp"
#include "core/words.hpp"

namespace hymet {
namespace {

using Words = std::span<std::int64_t>;

constexpr std::int64_t same_as_row = 0;
constexpr TagSet payload_tags = number_tags | pooled_tags;

constexpr bool is_in(TagSet tags, std::int64_t tag) { return ((tags >> tag) & 1) != 0; }

/// Writes origins as revision codes and the rest of their words. `is_own(row)` picks those to keep.
template <class IsOwn>
void put_origins(std::string& out, std::span<const Origin> origins, IsOwn is_own) {
  RunWords codes;
  RunWords marks;
  for (std::size_t row = 0; row < origins.size(); ++row) {
    codes[row] = is_own(row) ? revision_code(origins[row].revision()) : same_as_row;
    marks[row] = is_own(row) ? origins[row].at(0).word() : 0;
  }
  put_sequence(out, std::span(codes).first(origins.size()));
  put_sequence(out, std::span(marks).first(origins.size()));
}

void overlay_origins(ByteReader in, std::size_t rows, std::size_t first, std::span<Origin> out,
                     Revision of_tile) {
  const Sequence stored_codes(in, rows);
  const Sequence stored_marks(in, rows);
  if (stored_codes.is_constant() && stored_marks.is_constant()) {
    const Origin origin = Origin::from_word(stored_marks[0]);
    std::ranges::fill(out, origin.at(coded_revision(stored_codes[0], of_tile)));
    return;
  }
  RunWords codes;
  RunWords marks;
  stored_codes.read(first, std::span(codes).first(out.size()));
  stored_marks.read(first, std::span(marks).first(out.size()));
  for (std::size_t i = 0; i < out.size(); ++i) {
    if (codes[i] == same_as_row) continue;
    out[i] = Origin::from_word(marks[i]).at(coded_revision(codes[i], of_tile));
  }
}

HYMET_VECTORISED void split_cells(std::span<const Cell> cells, std::int64_t* __restrict tags,
                                  std::int64_t* __restrict payloads) {
  const auto words = as_words(cells);
  for (std::size_t i = 0; i < words.size(); ++i) {
    tags[i] = words[i] & ((1 << Cell::tag_bits) - 1);
    payloads[i] = words[i] >> Cell::tag_bits;
  }
}

/// `payloads` become the cells' words.
HYMET_VECTORISED void join_cells(const std::int64_t* __restrict tags, Words payloads) {
  for (std::size_t i = 0; i < payloads.size(); ++i) {
    const std::int64_t tag = tags[i];
    const bool has_payload = (tag >= Cell::whole && tag < Cell::missing) || tag >= Cell::text;
    payloads[i] = (has_payload ? payloads[i] << Cell::tag_bits : 0) | tag;
  }
}

HYMET_VECTORISED void join_cells(std::int64_t tag, Words payloads) {
  for (std::int64_t& word : payloads) word = (word << Cell::tag_bits) | tag;
}

/// Brings every number to the largest scale among them; changes nothing if one would not fit.
bool share_scale(Words tags, Words payloads, TagSet numbers) {
  if (std::popcount(numbers) <= 1) return true;
  const auto finest = static_cast<std::int64_t>(std::bit_width(numbers)) - 1;
  RunWords scaled;
  for (std::size_t i = 0; i < tags.size(); ++i) {
    const std::int64_t factor = is_in(numbers, tags[i]) ? powers_of_ten[finest - tags[i]] : 1;
    if (__builtin_mul_overflow(payloads[i], factor, &scaled[i]) || scaled[i] > Cell::max_mantissa ||
        scaled[i] < -Cell::max_mantissa) {
      return false;
    }
  }
  std::copy_n(scaled.begin(), payloads.size(), payloads.begin());
  for (std::int64_t& tag : tags) tag = is_in(numbers, tag) ? finest : tag;
  return true;
}

HYMET_VECTORISED Summary summarise(Words tags, Words payloads) {
  std::int64_t count = 0;
  std::int64_t min = Cell::max_mantissa;
  std::int64_t max = -Cell::max_mantissa;
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < tags.size(); ++i) {
    const std::int64_t value = payloads[i];
    const std::int64_t counts = tags[i] >= Cell::trace && tags[i] < Cell::missing ? -1 : 0;
    count -= counts;
    sum += static_cast<std::uint64_t>(value);
    min = std::min(min, (value & counts) | (Cell::max_mantissa & ~counts));
    max = std::max(max, (value & counts) | (-Cell::max_mantissa & ~counts));
  }
  if (count == 0) return {};
  return {static_cast<std::uint32_t>(count), 0, min, max, static_cast<std::int64_t>(sum)};
}

std::optional<Summary> summary_of(Words tags, Words payloads, TagSet numbers) {
  Summary summary = summarise(tags, payloads);
  if (summary.max > Summary::largest || summary.min < -Summary::largest) return std::nullopt;
  if (numbers != 0) summary.scale = static_cast<int>(std::bit_width(numbers)) - 1 - Cell::whole;
  return summary;
}

/// Gives cells without a payload one that costs least to encode: their neighbour's where they are
/// few, and otherwise the same for all.
void fill_gaps(Words tags, Words payloads) {
  const auto has_payload = [](std::int64_t tag) { return is_in(payload_tags, tag); };
  const auto first = std::ranges::find_if(tags, has_payload);
  if (first == tags.end()) return;
  RowBits gaps = RowBits::others(tags, *first);
  RowBits(gaps).for_each([&](std::size_t row) {
    if (has_payload(tags[row])) gaps.erase(row);
  });
  const bool few_gaps = gaps.size() * 2 < tags.size();
  const std::int64_t filler = payloads[first - tags.begin()];
  gaps.for_each(
      [&](std::size_t row) { payloads[row] = few_gaps && row != 0 ? payloads[row - 1] : filler; });
}

/// Divides the payloads by their common factor, such as a gauge's 0.2 mm, and returns it.
std::int64_t take_out_factor(Words payloads) {
  std::int64_t factor = 0;
  for (const std::int64_t payload : payloads) {
    if (payload == 0 || (factor != 0 && payload % factor == 0)) continue;
    factor = std::gcd(factor, payload);
    if (factor == 1) break;
  }
  if (factor <= 1) return 1;
  for (std::int64_t& payload : payloads) payload /= factor;
  return factor;
}

/// Makes the payloads of pooled cells index the dictionary that it returns.
std::string build_dictionary(const RunCells& run, Words payloads) {
  std::unordered_map<std::string_view, std::int64_t> indexes;
  std::vector<std::int64_t> bounds{0};
  std::string entries;
  auto last = indexes.end();
  for (std::size_t i = 0; i < payloads.size(); ++i) {
    if (!run.cells[i].is_pooled()) continue;
    const std::string_view entry = run.texts.entry(run.cells[i]);
    if (last == indexes.end() || last->first != entry) {
      last = indexes.try_emplace(entry, indexes.size()).first;
      if (indexes.size() == bounds.size()) bounds.push_back(std::ssize(entries += entry));
    }
    payloads[i] = last->second;
  }
  std::string dictionary;
  put_varint(dictionary, bounds.size());
  put_packed(dictionary, bounds);
  put_sized(dictionary, entries);
  return dictionary;
}

/// The quick way for a run that repeats one unpooled cell, as nearly every run of one row does.
std::optional<Summary> encode_constant(std::string& out, Cell cell, std::size_t rows) {
  if (cell.is_absent()) return Summary();
  const std::int64_t payload = cell.payload();
  out += static_cast<char>(cell.tag());
  put_fixed<std::uint8_t>(out, 0);   // no tag is unusual
  put_sequence(out, {&payload, 1});  // a constant is stored alike at any length
  if (!cell.is_plain_number()) return Summary();
  if (std::abs(payload) > Summary::largest) return std::nullopt;
  return Summary{static_cast<std::uint32_t>(rows), cell.scale(), payload, payload,
                 payload * static_cast<std::int64_t>(rows)};
}

struct Dictionary {
  explicit Dictionary(ByteReader& in) : bounds(in, in.varint()), entries(in.sized()) {}
  std::string_view operator[](std::size_t index) const {
    return {entries.data() + bounds[index], entries.data() + bounds[index + 1]};
  }

  PackedArray bounds;
  std::string_view entries;
};

}  // namespace

void encode_rows(std::string& out, std::span<const Time> times, std::span<const Origin> origins) {
  const auto keys = as_words(times);
  std::int64_t step = 0;
  for (std::size_t row = 1; row < keys.size(); ++row) {
    if (const std::int64_t gap = keys[row] - keys[row - 1]; gap != step) step = std::gcd(step, gap);
  }
  RunWords skips;
  skips[0] = 0;
  for (std::size_t row = 1; row < keys.size(); ++row) {
    const std::int64_t gap = keys[row] - keys[row - 1];
    skips[row] = skips[row - 1] + (gap == step ? 0 : gap / step - 1);
  }
  put_signed(out, step);
  put_sequence(out, std::span(skips).first(keys.size()));
  put_origins(out, origins, [](std::size_t) { return true; });
}

RowsReader::RowsReader(std::string_view body, std::size_t rows, Time first)
    : origins_(body),
      rows_(rows),
      first_key_(first.key()),
      step_(origins_.signed_varint()),
      skips_(origins_, rows) {}

std::size_t RowsReader::lower_bound(Time time) const {
  if (time.key() <= first_key_) return 0;
  if (step_ == 0) return rows_;
  const std::int64_t steps = (time.key() - first_key_ + step_ - 1) / step_;
  const auto is_before = [&](std::size_t row) {
    return static_cast<std::int64_t>(row) + skips_[row] < steps;
  };
  const std::size_t regular = std::min(static_cast<std::size_t>(steps), rows_);
  if (skips_.is_constant()) return regular;
  // Unless a gap lies just there, the row is as far from its regular place as that row is.
  const auto guess = static_cast<std::size_t>(
      std::clamp<std::int64_t>(steps - skips_[regular - 1], 1, static_cast<std::int64_t>(rows_)));
  if (!is_before(guess - 1)) return partition_index(0, guess - 1, is_before);
  if (guess == rows_ || !is_before(guess)) return guess;
  return partition_index(guess + 1, rows_, is_before);
}

HYMET_VECTORISED void RowsReader::read_times(std::size_t first, std::span<Time> out) const {
  const Words keys = as_words(out);
  skips_.read(first, keys);
  const std::int64_t step = step_;
  std::int64_t regular = first_key_ + static_cast<std::int64_t>(first) * step;
  for (std::int64_t& key : keys) {
    key = regular + key * step;
    regular += step;
  }
}

void RowsReader::read_origins(std::size_t first, std::span<Origin> out, Revision of_tile) const {
  overlay_origins(origins_, rows_, first, out, of_tile);
}

std::optional<Summary> encode_cells(std::string& out, const RunCells& run) {
  const Cell first = run.cells.front();
  if (!first.is_pooled() && run.origins.empty() &&
      std::ranges::all_of(run.cells, [&](Cell cell) { return cell.word() == first.word(); }))
    return encode_constant(out, first, run.cells.size());
  const TagSet present = take_census(run.cells).tags;
  if (present == tag_bit(Cell::absent)) return Summary();
  RunWords tag_room;
  RunWords payload_room;
  const Words tags = std::span(tag_room).first(run.cells.size());
  const Words payloads = std::span(payload_room).first(run.cells.size());
  split_cells(run.cells, tags.data(), payloads.data());

  std::optional<Summary> summary;
  const bool pooled = (present & pooled_tags) != 0;
  if (share_scale(tags, payloads, present & number_tags) && !pooled) {
    summary = summary_of(tags, payloads, present & number_tags);
  }
  const std::string dictionary = pooled ? build_dictionary(run, payloads) : std::string();
  if ((present & ~payload_tags) != 0) fill_gaps(tags, payloads);
  const std::int64_t factor = take_out_factor(payloads);

  const auto is_own = [&](std::size_t row) {
    return run.origins[row] != run.row_origins[row] && !run.cells[row].is_absent();
  };
  std::uint8_t own_origins = 0;
  for (std::size_t row = 0; row < run.origins.size(); ++row) {
    if (is_own(row)) own_origins |= mark_of(row);
  }
  const std::int64_t usual_tag = tags.front() == tags.back() ? tags.front() : tags[tags.size() / 2];
  std::uint8_t unusual_tags = 0;
  if (!std::has_single_bit(present)) {
    RowBits::others(tags, usual_tag).for_each([&](std::size_t row) {
      unusual_tags |= mark_of(row);
    });
  }

  out += static_cast<char>(usual_tag | (pooled ? int{cells_head::dictionary} : 0) |
                           (own_origins != 0 ? int{cells_head::own_origins} : 0) |
                           (factor != 1 ? int{cells_head::factor} : 0));
  put_fixed(out, unusual_tags);
  if (own_origins != 0) put_fixed(out, own_origins);
  if (factor != 1) put_signed(out, factor);
  put_sequence(out, payloads);
  if (unusual_tags != 0) put_sequence(out, tags);
  out += dictionary;
  if (own_origins != 0) put_origins(out, run.origins, is_own);
  return summary;
}

ByteReader CellsReader::after_tags() const {
  ByteReader in = rest_;
  if (unusual_tags_ != 0) const Sequence skipped(in, rows_);
  return in;
}

ByteReader CellsReader::after_dictionary() const {
  ByteReader in = after_tags();
  if (has_dictionary_) const Dictionary skipped(in);
  return in;
}

Cell CellsReader::unusual_at(std::size_t row, TextPool& texts) const {
  ByteReader in = rest_;
  const auto tag =
      unusual_tags_ != 0 ? static_cast<Cell::Tag>(Sequence(in, rows_)[row]) : usual_tag_;
  if (!is_in(payload_tags, tag)) return Cell(tag);
  const std::int64_t payload = payloads_[row] * factor_;
  if (!is_in(pooled_tags, tag)) return Cell(tag, payload);
  return texts.add(tag, Dictionary(in)[static_cast<std::size_t>(payload)]);
}

void CellsReader::read(std::size_t first, std::span<Cell> out, TextPool& texts) const {
  if (unusual_tags_ == 0 && !is_in(payload_tags, usual_tag_)) {
    std::ranges::fill(out, Cell(usual_tag_));
    return;
  }
  if (out.size() == 1) {
    out[0] = at(first, texts);
    return;
  }
  payloads_.read(first, as_words(out));
  if (factor_ != 1) {
    for (std::int64_t& payload : as_words(out)) payload *= factor_;
  }
  if (unusual_tags_ == 0) {
    join_cells(usual_tag_, as_words(out));
  } else {
    RunWords tags;
    ByteReader in = rest_;
    Sequence(in, rows_).read(first, std::span(tags).first(out.size()));
    join_cells(tags.data(), as_words(out));
  }
  if (has_dictionary_) adopt_texts(out, texts);
}

void CellsReader::adopt_texts(std::span<Cell> cells, TextPool& texts) const {
  ByteReader in = after_tags();
  const Dictionary dictionary(in);
  std::array<Cell, Run::max_rows> adopted{};
  for (Cell& cell : cells) {
    if (!cell.is_pooled()) continue;
    const auto index = static_cast<std::size_t>(cell.payload());
    if (adopted.at(index).tag() != cell.tag())
      adopted[index] = texts.add(cell.tag(), dictionary[index]);
    cell = adopted[index];
  }
}

bool CellsReader::may_have_origins(RowRange rows) const {
  return !rows.empty() && (own_origins_ & (2U * mark_of(rows.end - 1) - mark_of(rows.first))) != 0;
}

std::int64_t CellsReader::own_code(std::size_t row) const {
  ByteReader in = after_dictionary();
  return Sequence(in, rows_)[row];
}

void CellsReader::read_origins(std::size_t first, std::span<Origin> out, Revision of_tile) const {
  overlay_origins(after_dictionary(), rows_, first, out, of_tile);
}

std::span<const std::int64_t> CellsReader::rows_written_after(Revision revision, Revision of_tile,
                                                              const RowsReader* rows,
                                                              RowRange among,
                                                              RunWords& room) const {
  std::size_t count = 0;
  const auto note = [&](std::size_t row, std::int64_t code) {
    if (coded_revision(code, of_tile) > revision) room[count++] = static_cast<std::int64_t>(row);
  };
  const bool has_own = may_have_origins(among);
  Sequence own_codes;
  if (has_own) {
    ByteReader in = after_dictionary();
    own_codes.open(in, rows_);
  }
  if (rows != nullptr) {
    ByteReader in = rows->origins_;
    const auto note_either = [&](std::size_t row, std::int64_t of_row) {
      const std::int64_t own = has_own ? own_codes[row] : same_as_row;
      note(row, own != same_as_row ? own : of_row);
    };
    Sequence(in, rows_).for_each_nonzero(among.first, among.end, note_either);
  } else if (has_own) {
    own_codes.for_each_nonzero(among.first, among.end, note);
  }
  return std::span(room).first(count);
}

}  // namespace hymet
