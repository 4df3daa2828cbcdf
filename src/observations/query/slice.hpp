#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "observations/query/row_plan.hpp"

namespace hymet {

/// Chosen rows of one run, during which the station's attributes do not change. Its fields are the
/// plan's terms, decoded when first asked for. Valid only while the run is.
class Slice final : public FieldReader {
 public:
  explicit Slice(const RowPlan& plan) : plan_(plan), held_(plan.terms.size()) {}

  /// Becomes rows `first` to `end` of a run. `attributes` may be null.
  void reset(Run& run, std::size_t first, std::size_t end, const StationAttributes* attributes);
  /// Becomes a run whose rows are each of their own station, which has no attributes.
  void reset_across(Run& run, std::span<const StationNumber> stations);
  /// Drops the rows that do not match, and returns whether any are left.
  bool keep(const Mask& matches);

  StationNumber station() const { return run_->station(); }
  /// May be null.
  const StationAttributes* attributes() const { return attributes_; }
  std::size_t size() const { return size_; }
  TimeRange span() {
    return is_whole() ? run_->span() : TimeRange{times().front(), times().back()};
  }
  std::span<const Time> times();
  CellSpan field(std::size_t term) override {
    Held& held = held_[term];
    if (held.version != version_) fetch(plan_.terms[term], held);
    return {held.cells.data(), held.pool, held.stride};
  }

  /// Reads every column of the first row as it is stored, and gives the pool of those cells.
  const TextPool& read_first_row(std::span<Cell> out) {
    run_->read_row(first_, out);
    return *texts_;
  }

  /// Bounds on the numbers of a term, where they are known without decoding.
  std::optional<Bounds> bounds(std::size_t term);
  /// Describes exactly the slice's numbers, if that needs no decoding.
  bool summarise(std::size_t term, Summary& out) {
    const Term& what = plan_.terms[term];
    return is_whole() && what.kind == Term::element && !what.quality &&
           run_->summarise(what.column, out);
  }

  /// The extra keys of a row, as bytes that order as the keys do.
  void spell_keys(std::size_t row, std::string& out);

 private:
  struct Held {
    std::uint64_t version = 0;
    const TextPool* pool = nullptr;
    std::vector<Cell> cells;
    std::uint8_t stride = 1;
    TextPool texts;
  };

  bool is_whole() const { return size_ == run_->size(); }
  void fetch(const Term& term, Held& held);
  void read(std::size_t column, Cell* out);
  void read_element(const Term& term, Cell* out);
  template <class T>
  void gather(T* values) const;

  const RowPlan& plan_;
  Run* run_ = nullptr;
  const TextPool* texts_ = nullptr;
  const StationAttributes* attributes_ = nullptr;
  std::span<const StationNumber> stations_;  ///< Empty where the run has one.
  std::size_t first_ = 0;
  std::size_t extent_ = 0;  ///< The rows from first_ that hold the slice's own.
  std::size_t size_ = 0;
  std::array<std::uint16_t, Run::max_rows>
      picks_{};  ///< From first_; unused while none is dropped.
  std::uint64_t version_ = 1;
  std::uint64_t times_version_ = 0;
  std::array<Time, Run::max_rows> times_;
  std::vector<Held> held_;
};

}  // namespace hymet
