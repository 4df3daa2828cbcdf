#pragma once

// HBase, through its Thrift2 gateways. Any call may be sent twice, to one gateway or to two, so it
// must do no harm when repeated. A failure is Fault::unavailable, and names the gateway.

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/origin.hpp"
#include "service/cluster_config.hpp"

namespace hymet::hbase {

/// The letters are the column families' names.
enum class Family : char {
  data = 'd',    ///< Keeps every version. A row has the one column `v`.
  latest = 'h',  ///< Keeps one version. Only the store's own table has it.
};

struct StoredCell {
  std::string qualifier;
  std::string value;
  Revision timestamp = 0;
};

/// Its cells are in order of qualifier, and then newest first.
struct StoredRow {
  std::string key;
  std::vector<StoredCell> cells;
};

struct CellChoice {
  Family family = Family::data;
  std::span<const std::string> qualifiers;  ///< Empty for all.
  /// Timestamps from after + 1 to last.
  Revision after = 0;
  Revision last = std::numeric_limits<std::int64_t>::max() - 1;
  bool all_versions = false;
};

/// From `first` up to `end`, which is left out. Neither is empty.
struct KeyRange {
  std::string first;
  std::string end;
};

/// Every key that starts with `prefix`.
KeyRange keys_under(std::string_view prefix);

enum class Direction : std::uint8_t {
  forward,
  backward,  ///< No row may have either of the range's ends for its key.
};

struct Put {
  std::string_view key;
  std::string_view value;
  Revision timestamp = 0;  ///< If not 0, this one's own.
};

struct MissingTable : Error {
  using Error::Error;
};

/// Tables are named without the store's namespace. Safe to share between threads. It connects only
/// when it is used.
class Gateway {
 public:
  explicit Gateway(const ClusterConfig& config);
  Gateway(const Gateway&) = delete;
  Gateway& operator=(const Gateway&) = delete;
  ~Gateway();

  /// Throws Fault::too_large for a value that HBase's default settings refuse; `what` names it.
  void check_size(std::string_view value, std::string_view what) const;

  /// A row for each key, with no cells if it has none.
  std::vector<StoredRow> get(std::string_view table, std::span<const std::string> keys,
                             const CellChoice& choice) const;
  /// Gives fewer than `limit` rows only if the range has no more.
  std::vector<StoredRow> scan(std::string_view table, const KeyRange& range, Direction direction,
                              std::size_t limit, const CellChoice& choice) const;

  /// Not atomic: after a failure, any of them may be stored.
  void put(std::string_view table, Family family, Revision timestamp,
           std::span<const Put> puts) const;
  /// Atomically puts cells of Family::latest, by qualifier, if the first of them holds `expected`;
  /// an empty one stands for none. False may also mean that this very call had done it already.
  bool put_if(std::string_view table, std::string_view key, std::string_view expected,
              Revision timestamp, std::span<const Put> cells) const;
  /// The keys cannot be used again: HBase would hide what is put under them.
  void erase(std::string_view table, const KeyRange& range, Family family) const;
  /// Deletes the rows' versions up to a timestamp, and hides any that are put at those later.
  void erase_up_to(std::string_view table, std::span<const std::string> keys,
                   Revision timestamp) const;

  /// Each does nothing if it has been done. A table with Family::latest also makes the namespace.
  void create_table(std::string_view table, std::span<const Family> families,
                    const std::vector<std::string>& splits) const;
  void delete_table(std::string_view table) const;

 private:
  class Pool;

  std::string namespace_;
  std::size_t most_value_bytes_;
  std::unique_ptr<Pool> pool_;
};

}  // namespace hymet::hbase
