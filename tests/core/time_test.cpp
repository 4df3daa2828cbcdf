#include <algorithm>
#include <array>

#include "checks.hpp"
#include "core/time_text.hpp"
#include "core/zone.hpp"

namespace hymet::testing {
namespace {

/// Among them: half an hour of summer time, a skipped day, and clock changes at midnight.
Zone any_zone() {
  constexpr std::array names{"UTC",           "-03:30",           "Asia/Shanghai",
                             "Europe/Dublin", "America/New_York", "Australia/Lord_Howe",
                             "Pacific/Apia",  "America/Sao_Paulo"};
  return Zone::parse(names[between(0, names.size() - 1)]);
}

Micros new_year(int year) { return days_from_civil(year, 1, 1).value() * micros_per_day; }

/// From any year, but mostly within two hours of a clock change.
Micros any_instant(const Zone& zone) {
  if (between(0, 3) == 0) return between(new_year(1), new_year(9999));
  const Micros start = between(new_year(1880), new_year(2050));
  const Micros change = std::min(zone.stretch_at(start).end, new_year(2400));
  return change + between(-4, 4) * 30 * micros_per_minute + between(-1, 1);
}

/// What an option's value covers, written in UTC.
std::string covered(std::string_view text, std::string_view zone = "UTC") {
  const TimeRange range = parse_instants("at", text, Zone::parse(zone));
  return format_time(range.first) +
         (range.last == range.first ? "" : " " + format_time(range.last));
}

TEST(TimeText, ReadsTheUsualSpellings) {
  for (const char* text :
       {"2024-07-01T08:00:00Z", "2024-07-01t08:00z", "2024/7/1 8:00", "2024.07.01 08", "2024070108",
        "20240701080000", "20240701T0800", "2024-07-01 08:00:00.000000000 UTC",
        "2024-07-01T16:00+08:00", "2024-07-01 04:30 -0330", "2024-06-30T24:00-08"}) {
    EXPECT_EQ(covered(text), "2024-07-01T08:00:00Z") << text;
  }
  EXPECT_EQ(covered("1969-12-31 23:59:59,25"), "1969-12-31T23:59:59.25Z");
}

TEST(TimeText, RefusesWhatIsNotATime) {
  for (const char* text :
       {"", "2024", "2024-07", "2023-02-29", "2024-13-01", "01/07/2024", "2024-07-01T",
        "2024-07-01T24:01", "2024-07-01T08:60", "2024-07-01T08:00:00.0000001",
        "2024-07-01T08:00+25", "2024-07-01T08:00 CST", "2024-07-011", "202407011"}) {
    EXPECT_FALSE(parse_time(text)) << text;
  }
}

TEST(TimeText, ADateCoversItsWholeLocalDay) {
  EXPECT_EQ(covered("2024-07-01", "+08:00"), "2024-06-30T16:00:00Z 2024-07-01T15:59:59.999999Z");
  EXPECT_EQ(covered("2024-10-27", "Europe/Berlin"),
            "2024-10-26T22:00:00Z 2024-10-27T22:59:59.999999Z");
  // Clocks went from 23:59 straight to 01:00.
  EXPECT_EQ(covered("2017-10-15", "America/Sao_Paulo"),
            "2017-10-15T03:00:00Z 2017-10-16T01:59:59.999999Z");
}

TEST(TimeText, RefusesASkippedTimeUnlessItHasAnOffset) {
  const std::string message =
      refusal(Fault::usage, [] { covered("2024-03-31 02:30", "Europe/Berlin"); });
  EXPECT_TRUE(message.starts_with("--at '2024-03-31 02:30' does not exist in Europe/Berlin"));
  EXPECT_EQ(covered("2024-03-31 02:30+01:00", "Europe/Berlin"), "2024-03-31T01:30:00Z");
}

RC_GTEST_PROP(TimeText, ReadsEveryInstantThatOneWriterWrites, ()) {
  const Zone zone = any_zone();
  TimeWriter writer(zone);
  for (int turn = 0; turn < 10; ++turn) {
    const Time time = Time::instant(any_instant(zone));
    const std::string text = writer.text(time);
    RC_ASSERT(text == format_time(time, zone));
    RC_ASSERT(parse_instants("at", text, Zone()).first.key() == time.key());
  }
}

RC_GTEST_PROP(TimeText, ADateStaysADateInEveryZone, ()) {
  const std::int64_t day = between(new_year(0) / micros_per_day, new_year(9999) / micros_per_day);
  const WrittenTime read = parse_time(format_time(Time::date(day), any_zone())).value();
  RC_ASSERT(read.local == day * micros_per_day);
  RC_ASSERT_FALSE(read.has_time_of_day);
}

TEST(Duration, ReadsUnitsAndSums) {
  EXPECT_EQ(parse_duration("1h30m"), 90 * micros_per_minute);
  EXPECT_EQ(parse_duration("5MIN"), 5 * micros_per_minute);
  EXPECT_EQ(parse_duration("2w"), 14 * micros_per_day);
  EXPECT_EQ(format_duration(90 * micros_per_minute), "90min");
  // Many tools write a month as 1M, so it must not pass for a minute.
  for (const char* text : {"", "5", "h", "-1h", "1.5h", "1mo", "1M", "99999999999999999d"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

RC_GTEST_PROP(Duration, ReadsWhatItWrites, ()) {
  Micros duration = between(0, 1000);
  for (const Micros step : {1000, 1000, 60, 60, 24}) duration *= between(0, 3) > 0 ? step : 1;
  RC_ASSERT(parse_duration(format_duration(duration)) == duration);
}

TEST(Zone, TakesNamesAndOffsets) {
  for (const char* name : {"+08:00", "+0800", "+8", "UTC+8", "gmt+08"}) {
    EXPECT_EQ(Zone::parse(name).name(), "+08:00") << name;
  }
  EXPECT_EQ(Zone::parse("-00:00").name(), "UTC");
  EXPECT_EQ(format_time(Time::instant(0), Zone::parse("Asia/Shanghai")),
            "1970-01-01T08:00:00+08:00");
}

TEST(Zone, RefusesPathsAndTheMachinesOwnZone) {
  for (const char* name : {"", "localtime", "/etc/localtime", "Asia/../UTC", "Asia", "+8:60"}) {
    EXPECT_TRUE(refusal(Fault::usage, [&] { Zone::parse(name); }).starts_with("unknown time zone"));
  }
}

RC_GTEST_PROP(Zone, AStretchHasOneOffsetFromEndToEnd, ()) {
  const Zone zone = any_zone();
  const Micros utc = any_instant(zone);
  const Zone::Stretch stretch = zone.stretch_at(utc);
  RC_ASSERT(stretch.contains(utc));
  const Micros first = std::max(stretch.first, new_year(0));
  const Micros last = std::min(stretch.end - 1, new_year(9999));
  for (const Micros other : {first, between(first, last), last}) {
    RC_ASSERT(zone.stretch_at(other).offset == stretch.offset);
  }
}

RC_GTEST_PROP(Zone, ALocalTimeLeadsBackToItsInstant, ()) {
  const Zone zone = any_zone();
  const Micros utc = any_instant(zone);
  const Zone::Instants found = zone.to_utc(zone.to_local(utc));
  RC_ASSERT_FALSE(found.skipped);
  RC_ASSERT(found.earlier <= found.later);
  RC_ASSERT((found.earlier == utc || found.later == utc));
}

}  // namespace
}  // namespace hymet::testing
