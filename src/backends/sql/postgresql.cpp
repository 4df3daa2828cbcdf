#include <libpq-fe.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

#include "backends/sql/session.hpp"
#include "core/shared_library.hpp"

namespace hymet {
namespace {

using Kind = SqlFailure::Kind;
using std::chrono::steady_clock;

struct Libpq {
  SharedLibrary library{"libpq.so.5", "libpq5"};
  HYMET_LOADED(PQclear);
  HYMET_LOADED(PQconnectdbParams);
  HYMET_LOADED(PQconsumeInput);
  HYMET_LOADED(PQerrorMessage);
  HYMET_LOADED(PQfinish);
  HYMET_LOADED(PQfname);
  HYMET_LOADED(PQftype);
  HYMET_LOADED(PQgetResult);
  HYMET_LOADED(PQgetisnull);
  HYMET_LOADED(PQgetlength);
  HYMET_LOADED(PQgetvalue);
  HYMET_LOADED(PQisBusy);
  HYMET_LOADED(PQnfields);
  HYMET_LOADED(PQparamtype);
  HYMET_LOADED(PQresultErrorField);
  HYMET_LOADED(PQresultStatus);
  HYMET_LOADED(PQsendDescribePrepared);
  HYMET_LOADED(PQsendPrepare);
  HYMET_LOADED(PQsendQuery);
  HYMET_LOADED(PQsendQueryParams);
  HYMET_LOADED(PQsetNoticeProcessor);
  HYMET_LOADED(PQsetSingleRowMode);
  HYMET_LOADED(PQsocket);
  HYMET_LOADED(PQstatus);
};

const Libpq& libpq() {
  static const Libpq loaded;
  return loaded;
}

/// The built-in types' numbers, which never change.
namespace oid {
constexpr Oid boolean = 16, int8 = 20, int2 = 21, int4 = 23, float4 = 700, float8 = 701,
              date = 1082, timestamp = 1114, timestamptz = 1184, numeric = 1700;
}  // namespace oid

SqlType type_of(Oid type) {
  switch (type) {
      // clang-format off
    case oid::int2: case oid::int4: case oid::int8:
    case oid::float4: case oid::float8: case oid::numeric: return SqlType::number;
    case oid::boolean:                                     return SqlType::boolean;
    case oid::timestamp:                                   return SqlType::local_time;
    case oid::timestamptz:                                 return SqlType::instant;
    default:                                               return SqlType::text;
      // clang-format on
  }
}

class Postgresql final : public SqlConnection {
 public:
  explicit Postgresql(const SqlSettings& settings) : query_timeout_(settings.query_timeout) {
    const DatabaseUrl& url = settings.url;
    // The last value of a keyword counts, and an empty one does not.
    std::vector<std::pair<std::string, std::string>> options{
        {"user", url.user},
        {"password", url.password},
        {"host", url.host},
        {"port", url.port},
        {"dbname", url.database},
        {"application_name", "hymet"},
        {"connect_timeout", std::to_string(settings.connect_timeout.count())}};
    options.insert(options.end(), url.options.begin(), url.options.end());
    options.emplace_back("client_encoding", "UTF8");
    std::vector<const char*> keywords(options.size() + 1);
    std::vector<const char*> values(options.size() + 1);
    for (std::size_t i = 0; i < options.size(); ++i) {
      keywords[i] = options[i].first.c_str();
      values[i] = options[i].second.c_str();
    }
    connection_.reset(pq_.PQconnectdbParams(keywords.data(), values.data(), 0));
    require(pq_.PQstatus(connection()) == CONNECTION_OK ? 1 : 0);
    pq_.PQsetNoticeProcessor(connection(), [](void*, const char*) {}, nullptr);
    watch_peer(pq_.PQsocket(connection()), settings);
    deadline_ = steady_clock::now() + settings.connect_timeout;
    for (const std::string& sql : postgresql_session(settings)) {
      await(pq_.PQsendQuery(connection(), sql.c_str()));
    }
  }

  void run(const std::string& sql, std::span<const SqlArgument> arguments, SqlSink& sink) override {
    deadline_ = steady_clock::now() + query_timeout_ + timeout_grace;
    const std::vector<std::string> texts = texts_for(sql, arguments);
    std::vector<const char*> values;
    for (const std::string& text : texts) values.push_back(text.c_str());
    require(pq_.PQsendQueryParams(connection(), sql.c_str(), static_cast<int>(values.size()),
                                  nullptr, values.data(), nullptr, nullptr, 0));
    require(pq_.PQsetSingleRowMode(connection()));
    // After a pause, PostgreSQL's first few packets could wait 40 ms for a delayed acknowledgement.
    const int yes = 1;
    setsockopt(pq_.PQsocket(connection()), IPPROTO_TCP, TCP_QUICKACK, &yes, sizeof yes);

    Result result = next();
    const int width = pq_.PQnfields(result.get());
    std::vector<SqlColumn> columns;
    for (int i = 0; i < width; ++i) {
      columns.push_back({pq_.PQfname(result.get(), i), type_of(pq_.PQftype(result.get(), i))});
    }
    sink.start(std::move(columns));
    std::vector<SqlField> fields(width);
    for (; result; result = next()) {
      if (pq_.PQresultStatus(result.get()) != PGRES_SINGLE_TUPLE) continue;
      for (int i = 0; i < width; ++i) fields[i] = field(result.get(), i);
      sink.row(fields);
    }
  }

 private:
  using Result = std::unique_ptr<PGresult, decltype(&::PQclear)>;

  PGconn* connection() const { return connection_.get(); }

  SqlField field(const PGresult* row, int column) const {
    const int length = pq_.PQgetlength(row, 0, column);
    if (length == 0 && pq_.PQgetisnull(row, 0, column) != 0) return std::nullopt;
    return std::string_view(pq_.PQgetvalue(row, 0, column), length);
  }

  /// Only a time with an offset makes it worth asking for the parameters' types.
  std::vector<std::string> texts_for(const std::string& sql,
                                     std::span<const SqlArgument> arguments) {
    Result description(nullptr, pq_.PQclear);
    std::vector<std::string> texts;
    for (const SqlArgument& argument : arguments) {
      if (argument.instant && !description) {
        await(pq_.PQsendPrepare(connection(), "", sql.c_str(), 0, nullptr));
        description = await(pq_.PQsendDescribePrepared(connection(), ""));
      }
      const Oid type =
          argument.instant ? pq_.PQparamtype(description.get(), static_cast<int>(texts.size())) : 0;
      const bool has_no_zone = type == oid::timestamp || type == oid::date;
      texts.push_back(has_no_zone ? argument.zoneless() : argument.text);
    }
    return texts;
  }

  void require(int succeeded) const {
    if (succeeded == 0) throw SqlFailure(Kind::unreachable, pq_.PQerrorMessage(connection()));
  }

  /// The last result of a command that has been sent.
  Result await(int was_sent) {
    require(was_sent);
    Result last = next();
    while (Result more = next()) last = std::move(more);
    return last;
  }

  /// Null after the last.
  Result receive() {
    while (pq_.PQisBusy(connection()) != 0) {
      if (steady_clock::now() > deadline_) {
        throw SqlFailure(Kind::too_slow, "the database does not answer");
      }
      pollfd socket{pq_.PQsocket(connection()), POLLIN, 0};
      if (poll(&socket, 1, 250) > 0) require(pq_.PQconsumeInput(connection()));
    }
    return {pq_.PQgetResult(connection()), pq_.PQclear};
  }

  /// The same, but a failure is thrown once the connection is ready for another query.
  Result next() {
    Result result = receive();
    if (!result) return result;
    const ExecStatusType status = pq_.PQresultStatus(result.get());
    if (status == PGRES_SINGLE_TUPLE || status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK) {
      return result;
    }
    if (status != PGRES_FATAL_ERROR) throw SqlFailure(Kind::refused, "it is not a query");
    const char* state = pq_.PQresultErrorField(result.get(), PG_DIAG_SQLSTATE);
    require(state != nullptr ? 1 : 0);
    while (receive()) {
    }
    throw SqlFailure(kind_of_state(state),
                     pq_.PQresultErrorField(result.get(), PG_DIAG_MESSAGE_PRIMARY));
  }

  const Libpq& pq_ = libpq();
  std::unique_ptr<PGconn, decltype(&::PQfinish)> connection_{nullptr, pq_.PQfinish};
  std::chrono::seconds query_timeout_;
  steady_clock::time_point deadline_;
};

}  // namespace

std::unique_ptr<SqlConnection> connect_postgresql(const SqlSettings& settings) {
  return std::make_unique<Postgresql>(settings);
}

}  // namespace hymet
