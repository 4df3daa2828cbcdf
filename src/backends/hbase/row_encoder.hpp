#pragma once

#include "backends/hbase/layout.hpp"
#include "catalog/station.hpp"

namespace hymet::hbase {

/// Writes the JSON that one element group's table has for a row, as docs/formats/cluster.md
/// describes it.
class RowEncoder {
 public:
  /// `current` has the versions in effect, and `news` those that this commit brings. Both must
  /// outlive this.
  RowEncoder(const Layout& layout, const Batch& current, const Batch& news, Revision revision);

  /// For `news` in which each row has a revision of its own.
  void set_revision(Revision revision) { revision_ = revision; }
  /// Turns to a row of `current`, whose news are rows `first` to `end`.
  void point_at(std::size_t row, std::size_t first, std::size_t end);
  /// Whether the group's table needs a new version of the row.
  bool changes(std::uint32_t group) const;
  /// Valid until the next call. `station` is from a StationCopy.
  std::string_view encode(std::uint32_t group, std::string_view station);

 private:
  struct Member {
    const Column* column;
    std::string name;  ///< As JSON, with its colon.
  };
  struct Group {
    std::vector<Member> current;
    std::vector<Member> news;
  };

  void append_origin(Origin origin);
  void append_values(std::string_view opening, const std::vector<Member>& members);
  void append_origins(const Group& group, Origin usual);
  void append_outranked(const Group& group);

  const Batch& current_;
  const Batch& news_;
  Revision revision_;
  const Column* presence_;
  std::vector<Member> keys_;
  std::vector<Group> groups_;
  std::size_t row_ = 0;
  std::size_t first_ = 0;
  std::size_t end_ = 0;
  std::string json_;
};

/// Writes rows' copies of their stations' attributes. The next row mostly has the same as the last.
class StationCopy {
 public:
  explicit StationCopy(const Zone& zone) : zone_(zone) {}

  /// `station` may be null. Valid until the next call.
  std::string_view json(std::string_view id, const Station* station, Time time);

 private:
  const Zone& zone_;
  std::string id_;
  const StationAttributes* attributes_ = nullptr;
  std::string json_;
};

}  // namespace hymet::hbase
