#include "http/music/envelope.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/parallel.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "http/caching.hpp"

namespace hymet::http::music {
namespace {

constexpr std::string_view success_message = "Query Succeed";

std::string clock_text(Micros time) {
  std::string text = format_time(Time::instant(time - time % micros_per_second));
  text.pop_back();
  std::ranges::replace(text, 'T', ' ');
  return text;
}

/// One word for each field.
std::string words_of(const std::vector<Field>& fields, std::string Field::* member) {
  std::string words;
  for (const Field& field : fields) {
    std::string word = (field.*member).empty() ? "-" : field.*member;
    std::ranges::replace_if(word, [](unsigned char c) { return c <= ' '; }, '_');
    words += (words.empty() ? "" : " ") + word;
  }
  return words;
}

/// Allows ASCII names, and Chinese characters, whose UTF-8 starts with E4 to E9.
void check_xml_name(const std::string& name) {
  const auto is_allowed = [](char c) {
    const auto byte = static_cast<unsigned char>(c);
    return is_letter(c) || is_digit(c) || c == '_' || c == '-' || c == '.' ||
           (byte >= 0x80 && byte < 0xC0) || (byte >= 0xE4 && byte <= 0xE9);
  };
  if (name.find_first_of("0123456789-.") != 0 && std::ranges::all_of(name, is_allowed)) return;
  throw Error(Fault::usage,
              fmt::format("{} cannot be the name of an XML attribute", in_quotes(name)),
              "Ask for dataFormat=json.");
}

std::uint64_t count_rows(const Answer& answer) {
  struct Counter final : RowSink {
    std::uint64_t count = 0;
    void take(const Rows& rows) override { count += rows.size; }
  };
  std::atomic<std::uint64_t> total = 0;
  parallel_for(answer.parts, [&](std::size_t part) {
    Counter counter;
    for (const auto source = answer.open(part); source->produce(counter);) {
    }
    total += counter.count;
  });
  return total;
}

/// Writes the rows, with their number as the head. JSON gives its count after the rows, so its head
/// says only whether there are any. The others need it first, and count a long reply beforehand.
Computed write_rows(Sheet sheet, Style style) {
  const auto written = std::make_shared<std::atomic<std::uint64_t>>(0);
  const bool is_json = style.format == DataFormat::json;
  TextForm form{.footer = style.format == DataFormat::xml ? "</DS>\n" : "", .has_commas = is_json};
  if (is_json) {
    form.header = fmt::format(R"({{"returnCode":"0","returnMessage":"{}","DS":[)", success_message);
  }
  form.make_writer = [style, written](const Answer& answer) {
    return make_row_writer(answer, style, written);
  };
  std::unique_ptr<Stream> rows = text_stream(std::move(sheet.rows), std::move(form));
  std::string first;
  const bool is_long = rows->read(first);
  if (!is_long) rows.reset();
  const std::uint64_t count = is_long && !is_json ? count_rows(sheet.unsorted) : written->load();

  auto body = make_stream([start = std::move(first), rest = std::move(rows), written, count,
                           is_json](std::string& out) mutable {
    if (!start.empty()) {
      out += std::exchange(start, {});
      if (rest) return true;
    }
    if (rest && rest->read(out)) return true;
    if (is_json) out += fmt::format(R"(],"rowCount":"{}")", written->load());
    if (is_json || *written == count) return false;
    throw Error(Fault::unavailable, "the stations changed while this reply was written");
  });
  return {.head = std::to_string(count), .body = std::move(body), .may_keep = count != 0};
}

std::unique_ptr<Stream> stream_of(Served served) {
  if (!served.entry) return std::move(served.streamed.body);
  return make_stream(
      [entry = std::move(served.entry), sent = std::size_t{0}](std::string& out) mutable {
        constexpr std::size_t piece = 256 << 10;
        out.append(entry->body, sent, piece);
        return (sent += piece) < entry->body.size();
      });
}

}  // namespace

void Envelope::describe(Parameters& parameters) {
  for (const auto& [name, value] : parameters.all()) {
    parameters_.append(parameters_.empty() ? "" : "&").append(name).append("=") += value;
  }
  constexpr std::array<std::string_view, 3> formats{"json", "xml", "text"};
  const std::string format = lower_case(parameters.text("dataFormat").value_or("json"));
  const auto* found = std::ranges::find(formats, format);
  if (found == formats.end()) {
    throw Error(Fault::usage, fmt::format("the dataFormat {} is not supported", in_quotes(format)),
                "Ask for json, xml or text.");
  }
  style.format = static_cast<DataFormat>(found - formats.begin());
}

Envelope::Members Envelope::facts(const std::vector<Field>& fields) const {
  const Micros now = clock_->now();
  const Micros milliseconds = std::max<Micros>(now - asked_, 0) / 1000;
  return {{"colCount", std::to_string(fields.size())},
          {"requestParams", parameters_},
          {"requestTime", clock_text(asked_)},
          {"responseTime", clock_text(now)},
          {"takeTime", fmt::format("{}.{:03}", milliseconds / 1000, milliseconds % 1000)},
          {"fieldNames", words_of(fields, &Field::name)},
          {"fieldUnits", words_of(fields, &Field::unit)}};
}

std::string Envelope::spell(const Members& members) const {
  const bool is_json = style.format == DataFormat::json;
  std::string out;
  for (const auto& [name, value] : members) {
    out.append(is_json ? ",\"" : " ").append(name).append(is_json ? "\":\"" : "=\"");
    // Text has its members on one line.
    std::string line = value;
    if (style.format == DataFormat::text)
      std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
    append_escaped(out, line, style.format);
    out += '"';
  }
  return out;
}

std::string Envelope::opening(const Members& members) const {
  const std::string text = spell(members).substr(1);
  if (style.format == DataFormat::json) return '{' + text;
  if (style.format == DataFormat::text) return text + '\n';
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<DS " + text + ">\n";
}

Response Envelope::start_response() const {
  constexpr std::array<std::string_view, 3> types{"application/json; charset=utf-8",
                                                  "application/xml; charset=utf-8",
                                                  "text/plain; charset=utf-8"};
  Response response;
  // The URL holds a credential, so nothing on the way may keep it.
  response.fields.add("Content-Type", types.at(static_cast<std::size_t>(style.format)))
      .add("Cache-Control", "no-store");
  return response;
}

Response Envelope::success(const Request& request, const Store& store, Plan plan) const {
  std::vector<Field> fields = plan.sheet.rows.fields;
  fields.resize(plan.sheet.rows.shown);
  if (style.format == DataFormat::xml) std::ranges::for_each(fields, check_xml_name, &Field::name);

  Cacheable cacheable{.compute = [&] { return write_rows(std::move(plan.sheet), style); }};
  if (plan.key && store.config.cache.datasets) {
    cacheable.key = plan.key->add(style.has_compact_times ? 1 : 0).finish();
    cacheable.policy = {
        .max_age = micros_per_day, .is_versioned = true, .refresh = wants_refresh(request)};
  }
  Served served = store.cache->get(cacheable);
  if (served.head() == "0") throw_no_rows();
  Response response = start_response();
  response.fields.add("Cache-Status", served.status());

  if (style.format == DataFormat::json) {
    set_body(response, std::move(served));
    const std::string ending = spell(facts(fields)) + "}\n";
    if (response.length) *response.length += ending.size();
    response.body = make_stream([rows = std::move(response.body), ending](std::string& out) {
      if (rows && rows->read(out)) return true;
      out += ending;
      return false;
    });
    return response;
  }
  Members members{{"returnCode", "0"},
                  {"returnMessage", std::string(success_message)},
                  {"rowCount", served.head()}};
  std::ranges::move(facts(fields), std::back_inserter(members));
  std::string start = opening(members);
  if (style.format == DataFormat::text) start += words_of(fields, &Field::name) + '\n';
  response.start = std::make_shared<const std::string>(std::move(start));
  response.body = stream_of(std::move(served));
  return response;
}

Response Envelope::failure(ReturnCode code, const std::string& message) const {
  Response response = start_response();
  const std::string number = std::to_string(static_cast<int>(code));
  std::string body;
  if (code == ReturnCode::wrong_account) {
    // CMA's gateway answers thus, and its SDK looks for the very bytes of the flag.
    body = R"({"returnCode":)" + number + R"(,"flag":"slb")" + spell({{"returnMessage", message}}) +
           "}\n";
  } else {
    Members members{{"returnCode", number}, {"returnMessage", message}, {"rowCount", "0"}};
    std::ranges::move(facts({}), std::back_inserter(members));
    constexpr std::array<std::string_view, 3> endings{",\"DS\":[]}\n", "</DS>\n", ""};
    body = opening(members).append(endings.at(static_cast<std::size_t>(style.format)));
  }
  response.start = std::make_shared<const std::string>(std::move(body));
  return response;
}

}  // namespace hymet::http::music
