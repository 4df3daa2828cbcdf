// A chart with a panel for each column and a colour for each series. A first reading of the answer
// finds the scales. A second keeps four values for each pixel across, the first, least, greatest
// and last, which draw the same line as all of them would.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/error.hpp"
#include "core/time_text.hpp"
#include "observations/query/rhythm.hpp"
#include "service/output/lettering.hpp"
#include "service/output/subject.hpp"
#include "service/output/ticks.hpp"
#include "service/reply.hpp"

namespace hymet::output {
namespace {

constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9",
                             "#332288", "#882255", "#999933", "#555555", "#44aa99", "#000000"};
constexpr double width = 960;
constexpr double left = 72;
constexpr double plot_width = 840;
constexpr double plot_height = 160;
constexpr double panel_height = 220;
constexpr double font_size = 12;
constexpr double key_width = 20;  ///< Of a legend's coloured key, with the space after it.
constexpr double legend_gap = 16;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// XML has no way to write control characters, U+FFFE or U+FFFF.
std::string xml_text(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (c == '<' || c == '>' || c == '&') {
      out += fmt::format("&#{};", static_cast<int>(c));
    } else {
      out += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
    if (out.ends_with("\uFFFE") || out.ends_with("\uFFFF")) out.replace(out.size() - 3, 3, " ");
  }
  return out;
}

/// One series in one panel, from left to right.
class Trace {
 public:
  /// Bars stand on `base`; without one it is a line.
  explicit Trace(std::optional<double> base) : base_(base) {}

  void add(double x, double y) {
    if (is_open_ && std::floor(x) != std::floor(x_)) close();
    if (!is_open_) {
      is_open_ = true;
      starts_line_ = is_broken_;
      x_ = x;
      first_ = least_ = most_ = y;
    }
    is_broken_ = false;
    least_ = std::min(least_, y);
    most_ = std::max(most_, y);
    last_ = y;
  }
  void interrupt() { is_broken_ = true; }
  const std::string& path() {
    if (is_open_) close();
    return path_;
  }
  /// The values that no line joins to another, once path() has been called.
  std::string dots() const { return dots_ + lone_; }

 private:
  void close() {
    is_open_ = false;
    if (base_) {
      // A bar of nothing is a thin mark, which tells a dry hour from a missing one.
      path_ += fmt::format("M{:.1f} {:.1f}V{:.1f}", x_, std::max(most_, *base_ + 0.5),
                           std::min(least_, *base_ - 0.5));
      return;
    }
    if (starts_line_) dots_ += lone_;
    lone_ = starts_line_ && least_ == most_ ? fmt::format("M{:.1f} {:.1f}h0", x_, first_) : "";
    path_ += fmt::format("{}{:.1f} {:.1f}", starts_line_ ? 'M' : 'L', x_, first_);
    if (least_ != most_) path_ += fmt::format("V{:.1f}V{:.1f}V{:.1f}", least_, most_, last_);
  }

  std::optional<double> base_;
  std::string path_;
  std::string dots_;
  std::string lone_;  ///< The last value's dot, unless a line goes on from it.
  bool is_open_ = false;
  bool is_broken_ = true;
  bool starts_line_ = true;
  double x_ = 0;
  double first_ = 0;
  double least_ = 0;
  double most_ = 0;
  double last_ = 0;
};

struct Panel {
  std::size_t column;
  bool has_bars;
  double least = infinity;
  double most = -infinity;
  double top = 0;
  std::vector<Tick> ticks;
  std::vector<Trace> traces;

  bool is_empty() const { return least > most; }
  double y(double value) const {
    return top + plot_height * (ticks.back().at - value) / (ticks.back().at - ticks.front().at);
  }
};

class Chart {
 public:
  explicit Chart(Subject& subject)
      : subject_(subject), has_windows_(subject.plan->calendar.has_windows()) {
    choose_panels();
    subject.read_series([&](std::size_t series, const Rows& rows) { survey(series, rows); });
    if (names_.empty()) return;
    if (!subject.has_chosen_columns && !std::ranges::all_of(panels_, &Panel::is_empty))
      std::erase_if(panels_, std::mem_fn(&Panel::is_empty));
    if (!has_windows_) step_ = usual_step(*subject.plan);
    set_scales();
    subject.read_series([&](std::size_t series, const Rows& rows) { trace(series, rows); });
  }

  std::string draw() {
    const std::string title = xml_text(subject_.plan->dataset.name);
    const double height = names_.empty() ? 80 : panels_.back().top + plot_height + 40;
    out_ = fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
        R"(font-family="sans-serif" font-size="12" fill="#333" role="img"><title>{2}</title>)"
        R"(<rect width="100%" height="100%" fill="#fff"/>)"
        "\n",
        width, height, title);
    const Zone& zone = subject_.answer.zone;
    const std::string range = names_.empty()
                                  ? ""
                                  : fmt::format("{} to {}", format_time(span_.first, zone),
                                                format_time(span_.last, zone));
    constexpr double title_size = 16 * 1.15;  // bold is that much wider
    text(left, 26, R"(font-size="16" font-weight="bold")",
         fitted(subject_.plan->dataset.name,
                (plot_width - legend_gap - font_size * text_width(range)) / title_size));
    if (names_.empty()) {
      text(left, 56, "", "No row matches.");
      return out_ + "</svg>\n";
    }
    text(left + plot_width, 26, R"(text-anchor="end")", range);
    draw_legend();
    for (Panel& panel : panels_) draw_panel(panel);
    return out_ + "</svg>\n";
  }

 private:
  /// The counts that come with aggregates are left out, unless there is nothing else.
  void choose_panels() {
    for (const bool takes_companions : {false, true}) {
      for (const std::size_t column : subject_.value_columns()) {
        const auto [element, function, is_companion] = subject_.meaning(column);
        if (subject_.answer.fields[column].type != FieldType::number) continue;
        if (is_companion && !takes_companions) continue;
        const bool is_total = element != nullptr && element->kind == ElementKind::total;
        panels_.push_back({column, is_total || function == Function::count});
      }
      if (!panels_.empty()) return;
    }
    throw Error(Fault::usage, "a chart needs numbers, and no column of the answer has any",
                "Name a numeric element with --elements.");
  }

  /// Numbers too large to scale are left out.
  static std::optional<double> value_of(const CellSpan& span, std::size_t row) {
    const double value = double_or(span[row], *span.texts, infinity);
    return std::abs(value) < 1e300 ? std::optional(value) : std::nullopt;
  }

  void survey(std::size_t series, const Rows& rows) {
    if (series == colours.size()) {
      throw Error(Fault::usage,
                  fmt::format("a chart tells {} series apart, and the answer has more", series),
                  "Choose some with --station, or aggregate with --by, as in --by region.");
    }
    const CellSpan& times = rows.fields[*subject_.time];
    if (series == names_.size()) {
      const StationAttributes* station = subject_.place(rows, 0).station;
      names_.push_back(subject_.series_name(rows, 0) + (station ? ' ' + station->name : ""));
      previous_ = no_time;
    }
    for (std::size_t row = 0; row < rows.size; ++row) {
      const Time time = time_in(times[row]);
      if (previous_ != no_time) closest_ = std::min(closest_, time.micros() - previous_.micros());
      previous_ = time;
    }
    span_.include({time_in(times[0]), previous_});
    for (Panel& panel : panels_) {
      for (std::size_t row = 0; row < rows.size; ++row) {
        const auto value = value_of(rows.fields[panel.column], row);
        panel.least = std::min(panel.least, value.value_or(infinity));
        panel.most = std::max(panel.most, value.value_or(-infinity));
      }
    }
  }

  /// The axis is even in true time. Its labels follow the zone's clocks.
  double x(Micros time) const {
    return left +
           plot_width * static_cast<double>(time - start_) / static_cast<double>(end_ - start_);
  }

  /// The legend has as many columns as its longest name leaves room for.
  void fit_legend() {
    double widest = 0;
    for (std::string& name : names_) {
      name = fitted(name, (plot_width - key_width - legend_gap) / font_size);
      widest = std::max(widest, font_size * text_width(name));
    }
    const auto columns = static_cast<std::size_t>(plot_width / (key_width + widest + legend_gap));
    legend_columns_ = std::clamp<std::size_t>(columns, 1, 6);
  }

  void set_scales() {
    const Micros length = span_.last.micros() - span_.first.micros();
    const Micros slot =
        std::max<Micros>(length == 0 ? micros_per_day : std::min(closest_, length), 2);
    start_ = span_.first.micros() - slot / 2;
    end_ = span_.last.micros() + slot / 2;
    bar_width_ =
        std::min(0.8 * (x(start_ + slot) - left) / static_cast<double>(names_.size()), 40.0);
    fit_legend();
    const std::size_t legend_rows = (names_.size() + legend_columns_ - 1) / legend_columns_;
    double top = 70 + 18 * static_cast<double>(legend_rows);
    for (Panel& panel : panels_) {
      panel.top = std::exchange(top, top + panel_height);
      const bool has_zero = panel.has_bars || panel.is_empty();
      panel.ticks = has_zero ? value_ticks(std::min(panel.least, 0.0), std::max(panel.most, 0.0))
                             : value_ticks(panel.least, panel.most);
      panel.traces.assign(names_.size(),
                          Trace(panel.has_bars ? std::optional(panel.y(0)) : std::nullopt));
    }
    previous_ = no_time;
  }

  bool follows_gap(Time time) {
    if (previous_ == no_time || time <= previous_) return false;
    if (has_windows_) return subject_.window(previous_).end != subject_.window(time).start;
    return step_ > 0 && time.micros() - previous_.micros() > step_ + step_ / 2;
  }

  void trace(std::size_t series, const Rows& rows) {
    const double shift =
        bar_width_ * (static_cast<double>(2 * series + 1) - static_cast<double>(names_.size())) / 2;
    for (std::size_t row = 0; row < rows.size; ++row) {
      const Time time = time_in(rows.fields[*subject_.time][row]);
      const bool is_gap = follows_gap(time);
      const double across = x(time.micros());
      previous_ = time;
      for (Panel& panel : panels_) {
        Trace& line = panel.traces[series];
        const auto value = value_of(rows.fields[panel.column], row);
        if (is_gap || !value) line.interrupt();
        if (value) line.add(across + (panel.has_bars ? shift : 0), panel.y(*value));
      }
    }
  }

  void text(double across, double down, std::string_view style, std::string_view words) {
    out_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", across, down, style,
                        xml_text(trimmed(words)));
  }

  void rule(const std::string& path) {
    out_ += fmt::format("<path d=\"{}\" stroke=\"#e2e2e2\"/>\n", path);
  }

  void draw_legend() {
    for (std::size_t series = 0; series < names_.size(); ++series) {
      const auto [row, column] = std::pair(series / legend_columns_, series % legend_columns_);
      const double across =
          left + plot_width * static_cast<double>(column) / static_cast<double>(legend_columns_);
      const double down = 50 + 18 * static_cast<double>(row);
      out_ += fmt::format(R"(<rect x="{}" y="{}" width="14" height="4" fill="{}"/>)", across,
                          down - 6, colours.at(series));
      text(across + key_width, down, "", names_[series]);
    }
  }

  void draw_panel(Panel& panel) {
    const Field& field = subject_.answer.fields[panel.column];
    text(left, panel.top - 10, R"(font-weight="bold")",
         field.unit.empty() ? field.name : fmt::format("{} ({})", field.name, field.unit));
    for (const Tick& tick : panel.ticks) {
      rule(fmt::format("M{} {:.1f}h{}", left, panel.y(tick.at), plot_width));
      text(left - 8, panel.y(tick.at) + 4, R"(text-anchor="end")", tick.label);
    }
    const bool has_dates = span_.first.is_date();
    const Zone zone = has_dates ? Zone() : subject_.answer.zone;
    for (const Tick& tick :
         time_ticks(zone.to_local(start_), zone.to_local(end_), has_dates ? micros_per_day : 0)) {
      const double across = x(zone.to_utc(static_cast<Micros>(tick.at)).earlier);
      rule(fmt::format("M{:.1f} {}v{}", across, panel.top, plot_height + 4));
      text(across, panel.top + plot_height + 18, R"(text-anchor="middle")", tick.label);
    }
    for (std::size_t series = 0; series < names_.size(); ++series) {
      out_ += fmt::format(
          R"(<path class="{}" fill="none" stroke="{}" stroke-width="{:.1f}" stroke-linecap="{}" )"
          "stroke-linejoin=\"round\" d=\"{}\"/>\n",
          panel.has_bars ? "bars" : "line", colours.at(series),
          panel.has_bars ? std::max(bar_width_, 1.0) : 1.8, panel.has_bars ? "butt" : "round",
          panel.traces[series].path());
      const std::string dots = panel.traces[series].dots();
      if (dots.empty()) continue;
      out_ += fmt::format(
          R"(<path class="dots" stroke="{}" stroke-width="6" stroke-linecap="round" d="{}"/>)"
          "\n",
          colours.at(series), dots);
    }
  }

  Subject& subject_;
  bool has_windows_;
  std::vector<Panel> panels_;
  std::vector<std::string> names_;
  TimeRange span_ = TimeRange::none();
  Time previous_ = no_time;
  Micros closest_ = std::numeric_limits<Micros>::max();  ///< The least time between two rows.
  Micros step_ = 0;
  Micros start_ = 0;
  Micros end_ = 0;
  double bar_width_ = 1;
  std::size_t legend_columns_ = 1;
  std::string out_;
};

}  // namespace

std::unique_ptr<Stream> write_svg(Subject&& subject) {
  subject.sort_into_series("a chart");
  return whole_reply({}, Chart(subject).draw()).body;
}

}  // namespace hymet::output
