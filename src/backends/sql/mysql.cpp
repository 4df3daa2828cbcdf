#include <errmsg.h>
#include <fmt/core.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <algorithm>
#include <array>

#include "backends/sql/session.hpp"
#include "core/error.hpp"
#include "core/shared_library.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

using Kind = SqlFailure::Kind;
using std::chrono::steady_clock;

struct Libmariadb {
  Libmariadb() { mysql_server_init(0, nullptr, nullptr); }

  SharedLibrary library{"libmariadb.so.3", "libmariadb3"};
  HYMET_LOADED(mariadb_cancel);
  HYMET_LOADED(mariadb_stmt_fetch_fields);
  HYMET_LOADED(mysql_close);
  HYMET_LOADED(mysql_errno);
  HYMET_LOADED(mysql_error);
  HYMET_LOADED(mysql_fetch_row);
  HYMET_LOADED(mysql_free_result);
  HYMET_LOADED(mysql_get_server_info);
  HYMET_LOADED(mysql_get_socket);
  HYMET_LOADED(mysql_init);
  HYMET_LOADED(mysql_options);
  HYMET_LOADED(mysql_query);
  HYMET_LOADED(mysql_real_connect);
  HYMET_LOADED(mysql_server_init);
  HYMET_LOADED(mysql_sqlstate);
  HYMET_LOADED(mysql_stmt_bind_param);
  HYMET_LOADED(mysql_stmt_bind_result);
  HYMET_LOADED(mysql_stmt_close);
  HYMET_LOADED(mysql_stmt_errno);
  HYMET_LOADED(mysql_stmt_error);
  HYMET_LOADED(mysql_stmt_execute);
  HYMET_LOADED(mysql_stmt_fetch);
  HYMET_LOADED(mysql_stmt_fetch_column);
  HYMET_LOADED(mysql_stmt_field_count);
  HYMET_LOADED(mysql_stmt_init);
  HYMET_LOADED(mysql_stmt_param_count);
  HYMET_LOADED(mysql_stmt_prepare);
  HYMET_LOADED(mysql_stmt_sqlstate);
  HYMET_LOADED(mysql_store_result);
};

const Libmariadb& libmariadb() {
  static const Libmariadb loaded;
  return loaded;
}

constexpr auto url_options = std::to_array<std::pair<std::string_view, mysql_option>>({
    {"socket", MARIADB_OPT_UNIXSOCKET},
    {"ssl_ca", MYSQL_OPT_SSL_CA},
    {"ssl_cert", MYSQL_OPT_SSL_CERT},
    {"ssl_key", MYSQL_OPT_SSL_KEY},
});

mysql_option option_named(std::string_view name) {
  for (const auto& [known, option] : url_options) {
    if (name == known) return option;
  }
  throw Error(Fault::usage, "it has an unknown option",
              "A mysql:// URL takes socket, ssl_ca, ssl_cert and ssl_key.");
}

SqlType type_of(const MYSQL_FIELD& field) {
  constexpr unsigned binary_charset = 63;
  if (field.type == MYSQL_TYPE_DATETIME) return SqlType::local_time;
  if (field.type == MYSQL_TYPE_TIMESTAMP) return SqlType::instant;
  if (field.type == MYSQL_TYPE_BIT && field.length == 1) return SqlType::boolean;
  if (IS_NUM(field.type)) return SqlType::number;
  const bool is_written = field.type == MYSQL_TYPE_DATE || field.type == MYSQL_TYPE_TIME ||
                          field.type == MYSQL_TYPE_JSON;
  return field.charsetnr == binary_charset && !is_written ? SqlType::bytes : SqlType::text;
}

/// Where the library writes one column of the present row, as text.
struct Slot {
  SqlType type;
  /// Enough for any number, which the library would round to fit.
  std::string room = std::string(512, '\0');
  unsigned long length = 0;
  my_bool is_null = 0;

  MYSQL_BIND binding() {
    MYSQL_BIND bind{};
    bind.buffer_type = MYSQL_TYPE_STRING;
    bind.buffer = room.data();
    bind.buffer_length = room.size();
    bind.length = &length;
    bind.is_null = &is_null;
    return bind;
  }

  SqlField field() const {
    if (is_null != 0) return std::nullopt;
    if (type == SqlType::boolean) return room[0] == '\0' || room[0] == '0' ? "0" : "1";
    return std::string_view(room.data(), length);
  }
};

class Mysql final : public SqlConnection {
 public:
  explicit Mysql(const SqlSettings& settings) : patience_(settings.query_timeout + timeout_grace) {
    const DatabaseUrl& url = settings.url;
    const auto set = [&](mysql_option option, unsigned value) {
      my_.mysql_options(connection(), option, &value);
    };
    set(MYSQL_OPT_CONNECT_TIMEOUT, settings.connect_timeout.count());
    set(MYSQL_OPT_READ_TIMEOUT, patience_.count());
    set(MYSQL_OPT_WRITE_TIMEOUT, patience_.count());
    set(MYSQL_OPT_LOCAL_INFILE, 0);
    my_.mysql_options(connection(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
    // Or the library would take localhost to mean the usual socket, and ignore the port.
    if (!url.port.empty()) set(MYSQL_OPT_PROTOCOL, MYSQL_PROTOCOL_TCP);
    for (const auto& [name, value] : url.options) {
      my_.mysql_options(connection(), option_named(name), value.c_str());
      const my_bool yes = 1;
      if (name == "ssl_ca") my_.mysql_options(connection(), MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &yes);
    }
    const auto given = [](const std::string& part) {
      return part.empty() ? nullptr : part.c_str();
    };
    if (my_.mysql_real_connect(connection(), given(url.host), given(url.user), given(url.password),
                               given(url.database), parse_count(url.port).value_or(0), nullptr,
                               0) == nullptr) {
      throw SqlFailure(Kind::unreachable, my_.mysql_error(connection()));
    }
    watch_peer(my_.mysql_get_socket(connection()), settings);
    for (const std::string& sql :
         mysql_session(settings, my_.mysql_get_server_info(connection()))) {
      if (my_.mysql_query(connection(), sql.c_str()) != 0) fail();
    }
  }

  void run(const std::string& sql, std::span<const SqlArgument> arguments, SqlSink& sink) override {
    deadline_ = steady_clock::now() + patience_;
    // MySQL does not say what type a parameter has, and has none that keeps an offset.
    std::vector<std::string> texts;
    for (const SqlArgument& argument : arguments) texts.push_back(argument.zoneless());
    std::vector<MYSQL_BIND> binds(texts.size());
    for (std::size_t i = 0; i < texts.size(); ++i) {
      binds[i].buffer_type = MYSQL_TYPE_STRING;
      binds[i].buffer = texts[i].data();
      binds[i].buffer_length = texts[i].size();
    }
    const std::unique_ptr<MYSQL_STMT, decltype(&::mysql_stmt_close)> statement(
        my_.mysql_stmt_init(connection()), my_.mysql_stmt_close);
    if (!statement) fail();
    if (my_.mysql_stmt_prepare(statement.get(), sql.data(), sql.size()) != 0) fail(statement.get());
    if (my_.mysql_stmt_param_count(statement.get()) != binds.size()) {
      throw SqlFailure(Kind::refused, "it has a parameter that is not written as :name");
    }
    if ((!binds.empty() && my_.mysql_stmt_bind_param(statement.get(), binds.data()) != 0) ||
        my_.mysql_stmt_execute(statement.get()) != 0) {
      fail(statement.get());
    }
    try {
      fetch(statement.get(), sink);
    } catch (const Error&) {
      my_.mariadb_cancel(connection());  // closing the statement would read all the other rows
      throw;
    }
    // The library does not count the warnings of a result that it streams.
    if (!texts.empty()) refuse_misread(texts);
  }

 private:
  using Result = std::unique_ptr<MYSQL_RES, decltype(&::mysql_free_result)>;

  MYSQL* connection() const { return connection_.get(); }

  Result ask(const char* sql) {
    if (my_.mysql_query(connection(), sql) != 0) fail();
    Result result(my_.mysql_store_result(connection()), my_.mysql_free_result);
    if (!result) fail();
    return result;
  }

  void fetch(MYSQL_STMT* statement, SqlSink& sink) {
    const unsigned width = my_.mysql_stmt_field_count(statement);
    std::vector<SqlColumn> columns;
    std::vector<Slot> slots;
    for (const MYSQL_FIELD& field : std::span(my_.mariadb_stmt_fetch_fields(statement), width)) {
      columns.push_back({field.name, type_of(field)});
      slots.push_back({columns.back().type});
    }
    sink.start(std::move(columns));
    std::vector<MYSQL_BIND> binds;
    for (Slot& slot : slots) binds.push_back(slot.binding());
    if (my_.mysql_stmt_bind_result(statement, binds.data()) != 0) fail(statement);

    std::vector<SqlField> fields(width);
    for (int status = 0; (status = my_.mysql_stmt_fetch(statement)) != MYSQL_NO_DATA;) {
      if (status != 0 && status != MYSQL_DATA_TRUNCATED) fail(statement);
      for (unsigned i = 0; i < width; ++i) {
        Slot& slot = slots[i];
        if (slot.is_null == 0 && slot.length > slot.room.size()) {
          slot.room.resize(slot.length);
          binds[i] = slot.binding();
          if (my_.mysql_stmt_fetch_column(statement, &binds[i], i, 0) != 0 ||
              my_.mysql_stmt_bind_result(statement, binds.data()) != 0) {
            fail(statement);
          }
        }
        fields[i] = slot.field();
      }
      sink.row(fields);
    }
  }

  /// MySQL reads 'abc' as the number 0 or the zero date, and answers with only a warning.
  void refuse_misread(std::span<const std::string> texts) {
    constexpr std::size_t quoted_bytes = 32;  // a warning cuts a long value short
    const Result warnings = ask("show warnings");
    while (MYSQL_ROW row = my_.mysql_fetch_row(warnings.get())) {
      const std::string message = row[2];
      for (const std::string& text : texts) {
        // Other characters may come back escaped.
        const auto odd = std::ranges::find_if(text, [](char c) { return c < ' ' || c > '~'; });
        const std::size_t kept = std::min<std::size_t>(odd - text.begin(), quoted_bytes);
        const std::string quotation =
            fmt::format("value: '{}{}", text.substr(0, kept), kept == text.size() ? "'" : "");
        if (message.find(quotation) == std::string::npos) continue;
        ask("select 1 from (select 1) one");  // warnings stay until a query reads a table
        throw SqlFailure(Kind::bad_value, message);
      }
    }
  }

  [[noreturn]] void fail() const {
    fail(my_.mysql_errno(connection()), my_.mysql_sqlstate(connection()),
         my_.mysql_error(connection()));
  }
  [[noreturn]] void fail(MYSQL_STMT* statement) const {
    if (my_.mysql_stmt_errno(statement) == 0) fail();  // one among the rows is the connection's
    fail(my_.mysql_stmt_errno(statement), my_.mysql_stmt_sqlstate(statement),
         my_.mysql_stmt_error(statement));
  }
  [[noreturn]] void fail(unsigned code, std::string_view state, const char* message) const {
    // MySQL's own codes, which MariaDB's header lacks.
    constexpr unsigned query_timeout = 3024;
    constexpr unsigned idle_timeout = 4031;
    if (code == ER_STATEMENT_TIMEOUT || code == query_timeout || steady_clock::now() >= deadline_) {
      throw SqlFailure(Kind::too_slow, message);
    }
    const bool is_lost = (code >= CR_MIN_ERROR && code <= CR_MAX_ERROR) ||
                         code == ER_CONNECTION_KILLED || code == idle_timeout;
    if (is_lost) throw SqlFailure(Kind::unreachable, message);
    const bool is_value = code == ER_WRONG_VALUE || code == ER_WRONG_ARGUMENTS;
    throw SqlFailure(is_value ? Kind::bad_value : kind_of_state(state), message);
  }

  const Libmariadb& my_ = libmariadb();
  std::unique_ptr<MYSQL, decltype(&::mysql_close)> connection_{my_.mysql_init(nullptr),
                                                               my_.mysql_close};
  std::chrono::seconds patience_;
  steady_clock::time_point deadline_ = steady_clock::time_point::max();
};

}  // namespace

void check_mysql_options(const DatabaseUrl& url) {
  for (const auto& [name, value] : url.options) option_named(name);
}

std::unique_ptr<SqlConnection> connect_mysql(const SqlSettings& settings) {
  return std::make_unique<Mysql>(settings);
}

}  // namespace hymet
