#include "service/sources/statement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

constexpr auto clock_words = std::to_array<std::string_view>(
    {"now", "current_timestamp", "current_date", "current_time", "localtimestamp", "localtime",
     "clock_timestamp", "statement_timestamp", "transaction_timestamp", "curdate", "curtime",
     "sysdate"});

bool starts_name(char c) {
  return is_letter(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

/// Cuts SQL into pieces, so that a colon is looked at only where it starts one.
class Scanner {
 public:
  Scanner(std::string_view sql, SqlDialect dialect) : rest_(sql), dialect_(dialect) {}

  /// Empty at the end.
  std::string_view next() {
    if (rest_.empty()) return {};
    last_ = rest_.substr(0, piece_length());
    rest_.remove_prefix(last_.size());
    return last_;
  }

 private:
  char at(std::size_t i) const { return i < rest_.size() ? rest_[i] : '\0'; }

  std::size_t name_end(std::size_t i, bool with_dollars = false) const {
    while (starts_name(at(i)) || is_digit(at(i)) || (with_dollars && at(i) == '$')) ++i;
    return i;
  }

  std::size_t piece_length() const {
    const bool is_mysql = dialect_ == SqlDialect::mysql;
    const char c = rest_[0];
    if (c == '\'') return quoted_length(is_mysql || last_ == "E" || last_ == "e");
    if (c == '"') return quoted_length(is_mysql);
    if (c == '`' && dialect_ != SqlDialect::postgresql) return quoted_length(false);
    // To MySQL, 1--1 is a subtraction.
    const bool is_dashes =
        rest_.starts_with("--") && (!is_mysql || static_cast<unsigned char>(at(2)) <= ' ');
    if (is_dashes || (c == '#' && is_mysql)) return rest_.find('\n');
    if (rest_.starts_with("/*")) return comment_length();
    if (c == '$' && !is_mysql && !is_digit(at(1)) && at(name_end(1)) == '$') {
      const std::string_view tag = rest_.substr(0, name_end(1) + 1);
      const std::size_t closing = rest_.find(tag, tag.size());
      if (closing == std::string_view::npos) refuse_open("string");
      return closing + tag.size();
    }
    if (c == '$') return name_end(1);
    if (rest_.starts_with("::")) return 2;
    if (c == ':') return starts_name(at(1)) ? name_end(1) : 1;
    if (!starts_name(c) && !is_digit(c)) return 1;
    // A colon that touches a word belongs to it, as in the slice levels[low:high].
    const std::size_t end = name_end(0, true);
    return at(end) == ':' && at(end + 1) != ':' ? end + 1 : end;
  }

  std::size_t quoted_length(bool has_backslashes) const {
    for (std::size_t i = 1; i < rest_.size(); ++i) {
      const bool is_quote = rest_[i] == rest_[0];
      if (is_quote && at(i + 1) != rest_[0]) return i + 1;
      if (is_quote || (has_backslashes && rest_[i] == '\\')) ++i;
    }
    refuse_open("quotation");
  }

  std::size_t comment_length() const {
    std::size_t depth = 1;
    for (std::size_t i = 2; i < rest_.size(); ++i) {
      const std::string_view pair = rest_.substr(i, 2);
      if (pair == "*/") {
        if (--depth == 0) return i + 2;
        ++i;
      } else if (pair == "/*" && dialect_ != SqlDialect::mysql) {
        ++depth;
        ++i;
      }
    }
    refuse_open("comment");
  }

  [[noreturn]] static void refuse_open(std::string_view what) {
    throw Error(Fault::usage, fmt::format("a {} is not closed", what));
  }

  std::string_view rest_;
  std::string_view last_;
  SqlDialect dialect_;
};

bool is_blank(std::string_view piece, SqlDialect dialect) {
  return trimmed(piece).empty() || piece.starts_with("--") || piece.starts_with("/*") ||
         (piece[0] == '#' && dialect == SqlDialect::mysql);
}

/// Whether the database would bind one of the named values to it.
bool is_own_marker(std::string_view piece, SqlDialect dialect) {
  if (dialect != SqlDialect::postgresql) return piece == "?";
  return piece.size() > 1 && piece[0] == '$' && is_digit(piece[1]);
}

}  // namespace

std::string_view dialect_name(SqlDialect dialect) {
  constexpr std::array<std::string_view, 3> names{"postgresql", "mysql", "odbc"};
  return names.at(static_cast<std::size_t>(dialect));
}

SqlStatement parse_statement(std::string_view sql, SqlDialect dialect) {
  SqlStatement statement;
  std::vector<std::string>& markers = statement.markers;
  Scanner scanner(sql, dialect);
  bool has_ended = false;
  for (std::string_view piece = scanner.next(); !piece.empty(); piece = scanner.next()) {
    if (is_blank(piece, dialect)) {
      if (!has_ended) statement.sql += piece;
    } else if (has_ended) {
      throw Error(Fault::usage, "it has more than one statement");
    } else if (piece == ";") {
      has_ended = true;
    } else if (is_own_marker(piece, dialect)) {
      throw Error(Fault::usage, fmt::format("it has the marker {}", piece),
                  "Write each parameter as :name.");
    } else if (piece.size() < 2 || piece[0] != ':' || piece[1] == ':') {
      statement.sql += piece;
      statement.reads_clock |= std::ranges::count(clock_words, lower_case(piece)) != 0;
    } else if (dialect == SqlDialect::postgresql) {
      // One number for each name, so that one use can tell PostgreSQL the type of the others.
      const auto place = std::ranges::find(markers, piece.substr(1)) - markers.begin();
      if (place == std::ssize(markers)) markers.emplace_back(piece.substr(1));
      statement.sql += fmt::format("${}", place + 1);
    } else {
      markers.emplace_back(piece.substr(1));
      statement.sql += '?';
    }
  }
  statement.sql += '\n';  // ends a last comment, since an ODBC driver may append to it
  return statement;
}

}  // namespace hymet
