// Candidates come from the index, from the keys of a short stretch of time, or from one pass over
// every name. The same test then decides, so all three give the same files.

#include "service/search_files.hpp"

#include <algorithm>
#include <map>

#include "archive/entries.hpp"
#include "service/search_text.hpp"

namespace hymet {
namespace {

class FileSearch {
 public:
  FileSearch(const Store& store, FileQuestion question,
             const std::function<bool(const FileFacts&)>& in_place, std::size_t limit)
      : store_(store), question_(std::move(question)), in_place_(in_place), limit_(limit) {
    store.catalog->read(Space::files, [this](const CatalogView& view) {
      question_.revision = view.stamp().revision;
      if (!question_.words.empty()) choose_name_words(view);
    });
  }

  std::vector<FileFacts> run() {
    if (question_.revision != 0 && !ask_index() && !try_by_time()) pass_over_names();
    std::vector<FileFacts> files;
    for (auto& [rank, file] : best_) files.push_back(std::move(file));
    return files;
  }

 private:
  /// The time negated, and the name key.
  using Rank = std::pair<Micros, std::string>;

  /// A word that is in no code, format or station must be in the name, which a key alone shows.
  void choose_name_words(const CatalogView& view) {
    std::string labels;
    for (const Label kind : {Label::code, Label::format, Label::station}) {
      for (const std::string& label : known_labels(view, kind)) {
        if (!is_whole_name(label + ' ')) return;  // It may have been cut.
        append_field(labels, label);
      }
    }
    for (const std::string& word : question_.words) {
      if (!has_words(labels, {&word, 1})) name_words_.push_back(word);
    }
  }

  bool may_match(std::string_view name) {
    if (name_words_.empty() || !is_whole_name(name)) return true;
    folded_.clear();
    append_folded(folded_, name);
    return has_words(folded_, name_words_);
  }

  /// Whether no file from this rank on can be among the best.
  bool is_settled_at(Micros time, std::string_view name) const {
    if (best_.size() < limit_) return false;
    const Rank& worst = best_.rbegin()->first;
    return worst.first != -time ? worst.first < -time : worst.second <= name;
  }

  void consider(std::string_view name, FileFacts& file) {
    if (!question_.times.contains(Time::instant(file.time)) || is_settled_at(file.time, name) ||
        !in_place_(file) || !has_words(search_text(file), question_.words)) {
      return;
    }
    best_.try_emplace({-file.time, std::string(name)}, file);
    if (best_.size() > limit_) best_.erase(std::prev(best_.end()));
  }

  void look_up(std::span<const std::string> proposed) {
    std::vector<std::string_view> names;
    std::vector<std::string> prefixes;
    for (const std::string& name : proposed) {
      if (!may_match(name)) continue;
      names.emplace_back(name);
      prefixes.push_back(versions_prefix(name));
    }
    if (names.empty()) return;
    store_.catalog->read(Space::files, [&](const CatalogView& view) {
      view.prefetch(prefixes);
      for (const std::string_view name : names) {
        visit_versions(view, name, {question_.revision}, [&](FileEntry& entry) {
          consider(name, entry);
          return false;
        });
      }
    });
  }

  bool ask_index() {
    const auto take_page = [this](std::span<const std::string> names, Micros time) {
      look_up(names);
      return !is_settled_at(time, names.back());
    };
    return store_.index && store_.index->propose_files(
                               question_, {[this](auto names) { look_up(names); }, take_page});
  }

  /// Gives up where looking each name up would cost more than a pass may.
  bool try_by_time() {
    const TimeRange times = question_.times;
    if (times.first == Time::earliest() && times.last == Time::latest()) return false;
    const std::size_t most_names = store_.index ? 4096 : 65536;
    std::vector<std::string> names;
    std::string from(by_time);
    put_ordered(from, times.first.micros());
    scan_briefly(*store_.catalog, by_time, from,
                 [&](std::string_view key, std::string_view /*value*/) {
                   ByteReader in(key.substr(by_time.size()));
                   if (in.ordered<Micros>() > times.last.micros()) return false;
                   if (may_match(in.rest())) names.emplace_back(in.rest());
                   return names.size() < most_names;
                 });
    if (names.size() == most_names) return false;
    look_up(names);
    return true;
  }

  void pass_over_names() {
    std::string decided;
    scan_briefly(*store_.catalog, by_name, {}, [&](std::string_view key, std::string_view value) {
      const std::string_view name = key.substr(by_name.size(), key.find('\0') - by_name.size());
      if (name == decided || !may_match(name)) return true;
      FileEntry entry = decode_entry(name, value);
      if (entry.revision > question_.revision) return true;
      decided = name;
      consider(name, entry);
      return true;
    });
  }

  const Store& store_;
  FileQuestion question_;
  const std::function<bool(const FileFacts&)>& in_place_;
  std::size_t limit_;
  std::vector<std::string> name_words_;
  std::string folded_;
  std::map<Rank, FileFacts> best_;
};

}  // namespace

std::vector<FileFacts> search_files(const Store& store, FileQuestion question,
                                    const std::function<bool(const FileFacts&)>& in_place,
                                    std::size_t limit) {
  return FileSearch(store, std::move(question), in_place, limit).run();
}

}  // namespace hymet
