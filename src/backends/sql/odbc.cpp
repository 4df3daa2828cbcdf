// All text crosses as UTF-16, which alone means the same to every driver in every locale.

#include <sql.h>
#include <sqlext.h>
#include <sqlucode.h>

#include <algorithm>
#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <mutex>

#include "backends/sql/session.hpp"
#include "core/shared_library.hpp"

namespace hymet {
namespace {

using Kind = SqlFailure::Kind;
using std::chrono::steady_clock;

struct Libodbc {
  SharedLibrary library{"libodbc.so.2", "libodbc2"};
  HYMET_LOADED(SQLAllocHandle);
  HYMET_LOADED(SQLBindParameter);
  HYMET_LOADED(SQLColAttributeW);
  HYMET_LOADED(SQLDescribeParam);
  HYMET_LOADED(SQLDisconnect);
  HYMET_LOADED(SQLDriverConnectW);
  HYMET_LOADED(SQLEndTran);
  HYMET_LOADED(SQLExecDirectW);
  HYMET_LOADED(SQLExecute);
  HYMET_LOADED(SQLFetch);
  HYMET_LOADED(SQLFreeHandle);
  HYMET_LOADED(SQLGetConnectAttrW);
  HYMET_LOADED(SQLGetData);
  HYMET_LOADED(SQLGetDiagRecW);
  HYMET_LOADED(SQLGetInfoW);
  HYMET_LOADED(SQLNumResultCols);
  HYMET_LOADED(SQLPrepareW);
  HYMET_LOADED(SQLSetConnectAttrW);
  HYMET_LOADED(SQLSetEnvAttr);
  HYMET_LOADED(SQLSetStmtAttrW);
};

const Libodbc& odbc() {
  static const Libodbc loaded;
  return loaded;
}

using Wide = std::u16string;
static_assert(sizeof(SQLWCHAR) == sizeof(char16_t));

Wide wide(const std::string& text) { return boost::locale::conv::utf_to_utf<char16_t>(text); }
std::string narrow(std::u16string_view text) {
  return boost::locale::conv::utf_to_utf<char>(text.data(), text.data() + text.size());
}
SQLWCHAR* characters(char16_t* text) { return reinterpret_cast<SQLWCHAR*>(text); }

/// ODBC passes an attribute's number in a pointer.
SQLPOINTER number(std::uintptr_t value) {
  return reinterpret_cast<SQLPOINTER>(value);  // NOLINT(performance-no-int-to-ptr)
}

/// Room for a name or a message, which the driver ends with a zero.
struct Words {
  static constexpr SQLSMALLINT size = 1024;
  std::array<char16_t, size + 1> room{};
  std::string text() const { return narrow(room.data()); }
};

class Handle {
 public:
  Handle(SQLSMALLINT type, const Handle* parent) : type_(type) {
    const SQLRETURN status =
        odbc().SQLAllocHandle(type, parent != nullptr ? parent->get() : nullptr, &handle_);
    if (!SQL_SUCCEEDED(status)) throw SqlFailure(Kind::unreachable, "ODBC gives no handle");
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (type_ == SQL_HANDLE_DBC) {
      odbc().SQLEndTran(type_, handle_, SQL_ROLLBACK);
      odbc().SQLDisconnect(handle_);
    }
    odbc().SQLFreeHandle(type_, handle_);
  }

  SQLHANDLE get() const { return handle_; }

  /// Throws if a call on this handle failed. Whatever fails on a connection is a failure to reach.
  SQLRETURN check(SQLRETURN status) const {
    if (SQL_SUCCEEDED(status) || status == SQL_NO_DATA) return status;
    Words state;
    Words message;
    odbc().SQLGetDiagRecW(type_, handle_, 1, characters(state.room.data()), nullptr,
                          characters(message.room.data()), Words::size, nullptr);
    throw SqlFailure(type_ == SQL_HANDLE_STMT ? kind_of_state(state.text()) : Kind::unreachable,
                     message.text());
  }

 private:
  SQLSMALLINT type_;
  SQLHANDLE handle_ = nullptr;
};

struct Environment : Handle {
  Environment() : Handle(SQL_HANDLE_ENV, nullptr) {
    check(odbc().SQLSetEnvAttr(get(), SQL_ATTR_ODBC_VERSION, number(SQL_OV_ODBC3), 0));
  }
};

SqlType type_of(SQLLEN type, std::string_view type_name) {
  switch (type) {
      // clang-format off
    case SQL_TINYINT: case SQL_SMALLINT: case SQL_INTEGER: case SQL_BIGINT: case SQL_NUMERIC:
    case SQL_DECIMAL: case SQL_REAL: case SQL_FLOAT: case SQL_DOUBLE: return SqlType::number;
    case SQL_BINARY: case SQL_VARBINARY: case SQL_LONGVARBINARY:      return SqlType::bytes;
    case SQL_BIT:                                                     return SqlType::boolean;
      // clang-format on
    case SQL_TYPE_TIMESTAMP:
      return type_name == "timestamptz" ? SqlType::instant : SqlType::local_time;
    default:
      return type_name == "bool" ? SqlType::boolean : SqlType::text;
  }
}

SqlColumn describe(const Handle& statement, SQLUSMALLINT column) {
  const auto words = [&](SQLUSMALLINT field) {
    Words value;
    statement.check(odbc().SQLColAttributeW(statement.get(), column, field, value.room.data(),
                                            Words::size, nullptr, nullptr));
    return value.text();
  };
  SQLLEN type = 0;
  statement.check(odbc().SQLColAttributeW(statement.get(), column, SQL_DESC_CONCISE_TYPE, nullptr,
                                          0, nullptr, &type));
  return {words(SQL_DESC_LABEL), type_of(type, words(SQL_DESC_TYPE_NAME))};
}

/// Reads a value of any length, as bytes or as UTF-16. False for NULL.
template <class Text>
bool read_value(const Handle& statement, SQLUSMALLINT column, Text& value) {
  constexpr bool is_wide = std::is_same_v<Text, Wide>;
  std::array<typename Text::value_type, 4096> room;
  constexpr SQLLEN unit = sizeof room[0];
  constexpr SQLLEN most = sizeof room - (is_wide ? unit : 0);  // a zero ends each piece of text
  value.clear();
  for (;;) {
    SQLLEN left = 0;
    const SQLRETURN status = statement.check(odbc().SQLGetData(statement.get(), column,
                                                               is_wide ? SQL_C_WCHAR : SQL_C_BINARY,
                                                               room.data(), sizeof room, &left));
    if (status == SQL_NO_DATA) return true;
    if (left == SQL_NULL_DATA) return false;
    const bool is_last = left != SQL_NO_TOTAL && left <= most;
    value.append(room.data(), (is_last ? left : most) / unit);
    if (is_last) return true;
  }
}

/// A driver that cannot describe a parameter may well drop an offset, too.
std::string text_for(const Handle& statement, SQLUSMALLINT marker, const SqlArgument& argument) {
  if (!argument.instant) return argument.text;
  SQLSMALLINT type = 0;
  SQLULEN size = 0;
  SQLSMALLINT digits = 0;
  SQLSMALLINT nullable = 0;
  const bool is_described = SQL_SUCCEEDED(
      odbc().SQLDescribeParam(statement.get(), marker, &type, &size, &digits, &nullable));
  const bool is_time = !is_described || type == SQL_TYPE_TIMESTAMP || type == SQL_TYPE_DATE;
  return is_time ? argument.zoneless() : argument.text;
}

class Odbc final : public SqlConnection {
 public:
  explicit Odbc(const SqlSettings& settings) : query_timeout_(settings.query_timeout) {
    set(SQL_ATTR_LOGIN_TIMEOUT, settings.connect_timeout.count());
    // Without these, PostgreSQL's and MySQL's drivers hold a whole result in memory. A driver
    // ignores keywords that it does not know.
    std::string text = settings.url.connection_string;
    text += text.ends_with(';') ? "" : ";";
    Wide target = wide(text + "UseDeclareFetch=1;Fetch=5000;NO_CACHE=1");
    {
      // unixODBC can fail to find a driver while another thread connects. The wait is short, so
      // that a database which hangs does not hold up the others.
      static std::timed_mutex connecting;
      const std::unique_lock turn(connecting, std::chrono::seconds(1));
      connection_.check(odbc().SQLDriverConnectW(connection_.get(), nullptr,
                                                 characters(target.data()), SQL_NTS, nullptr, 0,
                                                 nullptr, SQL_DRIVER_NOPROMPT));
    }
    for (const std::string& sql : session(settings)) {
      const Handle statement(SQL_HANDLE_STMT, &connection_);
      statement.check(
          odbc().SQLExecDirectW(statement.get(), characters(wide(sql).data()), SQL_NTS));
    }
    // A driver may ignore these two, so every query is also rolled back.
    set(SQL_ATTR_CONNECTION_TIMEOUT, (query_timeout_ + timeout_grace).count());
    set(SQL_ATTR_ACCESS_MODE, SQL_MODE_READ_ONLY);
    connection_.check(set(SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_OFF));
  }

  void run(const std::string& sql, std::span<const SqlArgument> arguments, SqlSink& sink) override {
    try {
      query(sql, arguments, sink);
    } catch (const SqlFailure& failure) {
      // Drivers have no common SQLSTATE for a connection that was lost.
      if (failure.kind == Kind::too_slow) throw;
      if (!SQL_SUCCEEDED(roll_back()) || is_dead()) {
        throw SqlFailure(Kind::unreachable, failure.what());
      }
      throw;
    }
    connection_.check(roll_back());
  }

 private:
  SQLRETURN set(SQLINTEGER attribute, std::uintptr_t value) const {
    return odbc().SQLSetConnectAttrW(connection_.get(), attribute, number(value), 0);
  }

  SQLRETURN roll_back() const {
    return odbc().SQLEndTran(SQL_HANDLE_DBC, connection_.get(), SQL_ROLLBACK);
  }

  bool is_dead() const {
    SQLULEN dead = SQL_CD_FALSE;
    odbc().SQLGetConnectAttrW(connection_.get(), SQL_ATTR_CONNECTION_DEAD, &dead, 0, nullptr);
    return dead == SQL_CD_TRUE;
  }

  std::vector<std::string> session(const SqlSettings& settings) const {
    const auto info = [&](SQLUSMALLINT field) {
      Words value;
      connection_.check(
          odbc().SQLGetInfoW(connection_.get(), field, value.room.data(), Words::size, nullptr));
      return value.text();
    };
    const std::string name = info(SQL_DBMS_NAME);
    if (name == "PostgreSQL") return postgresql_session(settings);
    if (name == "MySQL" || name == "MariaDB")
      return mysql_session(settings, name + info(SQL_DBMS_VER));
    return {};
  }

  void query(const std::string& sql, std::span<const SqlArgument> arguments, SqlSink& sink) {
    const auto deadline = steady_clock::now() + query_timeout_;
    std::vector<Wide> texts(arguments.size());
    const Handle statement(SQL_HANDLE_STMT, &connection_);
    odbc().SQLSetStmtAttrW(statement.get(), SQL_ATTR_QUERY_TIMEOUT, number(query_timeout_.count()),
                           0);
    statement.check(odbc().SQLPrepareW(statement.get(), characters(wide(sql).data()), SQL_NTS));
    for (std::size_t i = 0; i < texts.size(); ++i) {
      texts[i] = wide(text_for(statement, i + 1, arguments[i]));
    }
    for (std::size_t i = 0; i < texts.size(); ++i) {
      statement.check(odbc().SQLBindParameter(statement.get(), i + 1, SQL_PARAM_INPUT, SQL_C_WCHAR,
                                              SQL_WVARCHAR, std::max<SQLULEN>(texts[i].size(), 1),
                                              0, texts[i].data(), 0, nullptr));
    }
    statement.check(odbc().SQLExecute(statement.get()));

    SQLSMALLINT width = 0;
    statement.check(odbc().SQLNumResultCols(statement.get(), &width));
    std::vector<SqlColumn> columns;
    for (int i = 0; i < width; ++i) columns.push_back(describe(statement, i + 1));
    sink.start(columns);
    std::vector<std::string> values(width);
    std::vector<SqlField> fields(width);
    Wide room;
    while (statement.check(odbc().SQLFetch(statement.get())) != SQL_NO_DATA) {
      if (steady_clock::now() > deadline) throw SqlFailure(Kind::too_slow, "rows are still coming");
      for (int i = 0; i < width; ++i) {
        const bool is_bytes = columns[i].type == SqlType::bytes;
        const bool has_value =
            is_bytes ? read_value(statement, i + 1, values[i]) : read_value(statement, i + 1, room);
        if (!is_bytes) values[i] = narrow(room);
        fields[i] = has_value ? SqlField(values[i]) : std::nullopt;
      }
      sink.row(fields);
    }
  }

  Environment environment_;
  Handle connection_{SQL_HANDLE_DBC, &environment_};
  std::chrono::seconds query_timeout_;
};

}  // namespace

std::unique_ptr<SqlConnection> connect_odbc(const SqlSettings& settings) {
  return std::make_unique<Odbc>(settings);
}

}  // namespace hymet
