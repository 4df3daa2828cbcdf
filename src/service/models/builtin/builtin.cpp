#include "service/models/builtin/builtin.hpp"

#include <link.h>

#include <algorithm>

namespace hymet::builtin {
namespace {

/// The program's ELF notes. They hold the linker's digest of its code, so a rebuilt program serves
/// none of its predecessor's results, while copies of one build share theirs.
std::string program_notes() {
  std::string notes;
  dl_iterate_phdr(
      [](dl_phdr_info* program, std::size_t /*size*/, void* out) {
        for (const auto& segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
          if (segment.p_type != PT_NOTE) continue;
          // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
          const auto* start = reinterpret_cast<const char*>(program->dlpi_addr + segment.p_vaddr);
          static_cast<std::string*>(out)->append(start, segment.p_memsz);
        }
        return 1;
      },
      &notes);
  return notes;
}

std::string run(const Declaration& model, std::string_view json, RunControl& control) {
  const FieldSpec whole{.members = model.request};
  const Value request(json, whole);
  request.check_fields();
  return model.run(request, control).finish() + '\n';
}

}  // namespace

void add_builtin_models(std::vector<Model>& models) {
  static const std::vector<Declaration> declarations = [] {
    std::vector<Declaration> all;
    add_hydrology_models(all);
    add_reservoir_models(all);
    return all;
  }();
  for (const Declaration& declared : declarations) {
    const auto has_name = [&](const Model& own) { return own.config.name == declared.name; };
    if (std::ranges::any_of(models, has_name)) continue;
    models.push_back({.config = {.name = std::string(declared.name)},
                      .kind = "built-in",
                      .version = [] { return ModelVersion{program_notes()}; },
                      .run = std::bind_front(run, std::cref(declared)),
                      .declaration = &declared});
  }
}

}  // namespace hymet::builtin
