#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hymet {

struct Word {
  enum Kind : std::uint8_t {
    end,
    bare,    ///< A name, a keyword, a number or a time.
    name,    ///< In double quotes.
    text,    ///< In single quotes.
    symbol,  ///< A bracket, a comma or an operator.
  };
  Kind kind = end;
  std::string spelling;
};

/// Reads the value of an option such as `--where` or `--agg`, word by word.
class Words {
 public:
  /// `example` is a value that works, for the remedy of an error. The views must outlive this.
  Words(std::string_view option, std::string_view text, std::string_view example);

  std::string_view option() const { return option_; }
  const Word& peek() const { return next_; }
  Word take();
  /// Takes the next word if it is this symbol or, in any letter case, this keyword.
  bool skip(std::string_view spelling);
  void expect(std::string_view spelling);
  std::string take_name();
  void expect_end() const;

  /// Throws Fault::usage, saying what should have come in place of the next word.
  [[noreturn]] void fail_expecting(std::string_view what) const;
  [[noreturn]] void fail(std::string_view cause, std::string remedy = {}) const;

 private:
  Word scan();
  Word scan_quoted(char quote);

  std::string_view option_;
  std::string_view whole_;
  std::string_view example_;
  std::string_view rest_;
  Word next_;
};

}  // namespace hymet
