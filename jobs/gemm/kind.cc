#include "jobs/gemm/kind.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/text.h"
#include "core/base/units.h"

namespace benchwatch::jobs::gemm {
namespace {

// Raise this whenever the work or its timing changes: results then start a new series.
constexpr const char* kMethod = "1";

constexpr int kLongestSide = 1'000'000;
constexpr int kLargestInteger = std::numeric_limits<int>::max();
constexpr const char* kGeometryRemedy =
    "write MxNxK such as 4096x4096x1024, one number for square matrices, or a MIOpenGEMM string";

// In the order of ElementType.
std::vector<std::string> TypeNames() {
  return {"f64", "f32", "f16", "bf16", "tf32", "fp8", "int8"};
}

// Turns a MIOpenGEMM string into the settings that its parts stand for.
Settings ReadMiOpenString(const std::string& geometry, const std::string& place) {
  const TextMap names{{"tC", "transpose_c"},
                      {"tA", "transpose_a"},
                      {"tB", "transpose_b"},
                      {"colMaj", "layout"},
                      {"m", "m"},
                      {"n", "n"},
                      {"k", "k"},
                      {"lda", "lda"},
                      {"ldb", "ldb"},
                      {"ldc", "ldc"},
                      {"ws", "ws"},
                      {"f", "type"}};
  std::vector<std::string> keys;
  for (const auto& [key, name] : names) keys.push_back(key);
  Settings given(place);
  for (const std::string& part : Split(geometry, "_")) {
    const std::size_t digits = std::min(part.find_first_of("-0123456789"), part.size());
    const std::string key = part.substr(0, digits);
    if (given.Has(key))
      throw InputError(place,
                       {fmt::format("the geometry gives {} twice", key), "keep one of them"});
    given.Set(key, part.substr(digits));
  }
  given.AllowOnly(keys);

  Settings settings(place);
  for (const auto& [key, name] : names) {
    if (!given.Has(key))
      throw InputError(
          place, {fmt::format("the geometry lacks {}", key), "give all of " + Join(keys, ", ")});
    std::string value = std::to_string(
        *given.Integer(key, 0, key[0] == 't' || key == "colMaj" ? 1 : kLargestInteger));
    if (key == "colMaj") value = value == "1" ? "column-major" : "row-major";
    settings.Set(name, key == "f" ? "f" + value : value);
  }
  return settings;
}

// Reads "[TYPE:]MxNxK" or "[TYPE:]N".
Settings ReadShortForm(const std::string& geometry, const std::string& place) {
  Settings settings(place);
  std::string sizes = Lower(geometry);
  if (const std::size_t colon = sizes.find(':'); colon != std::string::npos) {
    settings.Set("type", sizes.substr(0, colon));
    sizes.erase(0, colon + 1);
  }
  std::vector<std::string> sides = Split(sizes, "x ");
  if (sides.size() == 1 && ParseInteger(sizes)) sides.assign(3, sizes);
  if (sides.size() != 3)
    throw InputError(place,
                     {fmt::format("\"{}\" is not a GEMM geometry", geometry), kGeometryRemedy});
  for (std::size_t i = 0; i < sides.size(); ++i) settings.Set(std::string(1, "mnk"[i]), sides[i]);
  return settings;
}

// Settings come from the geometry or from keys of their own, and must not come from both.
class ShapeReader {
 public:
  explicit ShapeReader(const Settings& settings) : settings_(settings) {
    const std::string geometry = settings.RequiredText("geometry", "4096x4096x4096");
    const bool is_long = geometry.find('_') != std::string::npos;
    geometry_ =
        (is_long ? ReadMiOpenString : ReadShortForm)(geometry, settings.PlaceOf("geometry"));
  }

  [[nodiscard]] GemmShape Read() const {
    const auto side = [this](const char* key) { return *geometry_.Integer(key, 1, kLongestSide); };
    // A MIOpenGEMM string cannot say bf16, so the key may override its type.
    const ElementType type =
        ReadElementType(settings_.Has("type") ? settings_ : geometry_).value_or(ElementType::kF32);
    // Matrix units take 8-bit types only with the lines of A and B along k, so that is the default.
    const bool along_k = BytesOf(type) == 1;
    return {.type = type,
            .a = Layout("a", side("m"), side("k"), along_k && IsColumnMajor()),
            .b = Layout("b", side("k"), side("n"), along_k && !IsColumnMajor()),
            .c = Layout("c", side("m"), side("n"), false),
            .alpha = settings_.Number("alpha", -1e6, 1e6).value_or(1),
            .beta = settings_.Number("beta", -1e6, 1e6).value_or(0)};
  }

 private:
  [[nodiscard]] const Settings& Source(const std::string& key) const {
    if (!geometry_.Has(key)) return settings_;
    if (!settings_.Has(key)) return geometry_;
    throw settings_.Mistake(key, {key + " is in the geometry already", "give it in one place"});
  }

  [[nodiscard]] bool IsColumnMajor() const {
    return Source("layout").Choice("layout", {"column-major", "row-major"}) != "row-major";
  }

  [[nodiscard]] MatrixLayout Layout(const std::string& name, int rows, int columns,
                                    bool transposed_by_default) const {
    const bool transposed =
        Source("transpose_" + name).Switch("transpose_" + name).value_or(transposed_by_default);
    MatrixLayout layout{
        .rows = rows, .columns = columns, .lines_are_columns = IsColumnMajor() != transposed};
    const auto elements = [this](const std::string& key) {
      return Source(key).Integer(key, 0, kLargestInteger);
    };
    const std::string ld = "ld" + name;
    layout.leading = elements(ld).value_or(layout.run());
    layout.offset = elements("offset_" + name).value_or(0);
    layout.tail = elements("tail_" + name).value_or(0);
    if (layout.leading < layout.run()) {
      throw Source(ld).Mistake(
          ld, {fmt::format("{} {} is less than the {} elements in a line of its matrix", ld,
                           layout.leading, layout.run()),
               fmt::format("give at least {}", layout.run())});
    }
    return layout;
  }

  const Settings& settings_;
  Settings geometry_;
};

void AddLayoutParams(const std::string& name, const MatrixLayout& layout, TextMap& params) {
  // A row-major matrix is a transposed column-major one, and so the same series.
  if (!layout.lines_are_columns) params["transpose_" + name] = "1";
  if (layout.leading != layout.run()) params["ld" + name] = std::to_string(layout.leading);
  if (layout.offset != 0) params["offset_" + name] = std::to_string(layout.offset);
  if (layout.tail != 0) params["tail_" + name] = std::to_string(layout.tail);
}

// Refuses an 8-bit product that the vendors' libraries would not take.
void CheckEightBitShape(const GemmShape& shape, const std::string& place) {
  constexpr std::size_t kMultiple = 16;
  const std::string type = ToString(shape.type);
  if (shape.a.lines_are_columns || !shape.b.lines_are_columns) {
    throw InputError(place,
                     {fmt::format("on a GPU, {} needs the lines of A and B to run along k", type),
                      R"(leave out transpose_a and transpose_b, or use the library "portable")"});
  }
  for (const auto& [name, size] : {std::pair{"k", shape.a.run()},
                                   {shape.c.lines_are_columns ? "m" : "n", shape.c.run()},
                                   {"lda", shape.a.leading},
                                   {"ldb", shape.b.leading},
                                   {"ldc", shape.c.leading},
                                   {"offset_a", shape.a.offset},
                                   {"offset_b", shape.b.offset},
                                   {"offset_c", shape.c.offset}}) {
    if (size % kMultiple == 0) continue;
    throw InputError(
        place, {fmt::format("on a GPU, {} needs {} to be a multiple of {}, and it is {}", type,
                            name, kMultiple, size),
                fmt::format(R"(give {}, or use the library "portable")",
                            (size / kMultiple + 1) * kMultiple)});
  }
}

std::string FormatRate(double per_second, ElementType type) {
  const std::string unit = type == ElementType::kInt8 ? "OP/s" : "FLOP/s";
  const double giga = per_second / 1e9;
  return giga < 1000 ? FormatQuantity(giga, "G" + unit) : FormatQuantity(giga / 1000, "T" + unit);
}

std::vector<JobKey> Keys() {
  std::vector<JobKey> keys{
      {.name = "geometry",
       .value = "GEOMETRY",
       .help = "[TYPE:]MxNxK, one number for square matrices, or a MIOpenGEMM string",
       .is_argument = true},
      {"type", "TYPE", "f64, f32 (default), tf32, f16, bf16, fp8 or int8"},
      {"layout", "LAYOUT", "column-major (default) or row-major"},
      {"alpha", "X", "C = alpha A B + beta C (1)"},
      {"beta", "X", "(0)"},
      {"library", "NAME", "vendor (default, where installed) or portable"}};
  for (const auto& [lower, upper] :
       {std::pair<std::string, std::string>{"a", "A"}, {"b", "B"}, {"c", "C"}}) {
    keys.insert(keys.end(), {{"transpose_" + lower, "0|1", upper + " is stored transposed"},
                             {"ld" + lower, "N", "Its leading dimension"},
                             {"offset_" + lower, "N", "Guard elements before it"},
                             {"tail_" + lower, "N", "Guard elements after it"}});
  }
  return WithSamplingKeys(keys);
}

}  // namespace

std::string ToString(ElementType type) { return TypeNames().at(static_cast<std::size_t>(type)); }

std::optional<ElementType> ReadElementType(const Settings& settings) {
  const std::vector<std::string> types = TypeNames();
  const std::optional<std::string> type = settings.Choice("type", types);
  if (!type) return std::nullopt;
  return static_cast<ElementType>(std::ranges::find(types, *type) - types.begin());
}

JobKind Kind() {
  return {.name = "gemm",
          .summary = "Measure a verified matrix product",
          .examples = {"1024", "bf16:4096x4096x1024 --transpose-a 1", "fp8:8192",
                       "tC0_tA1_tB0_colMaj1_m3_n2_k4_lda6_ldb4_ldc5_ws0_f32"},
          .keys = Keys(),
          .read = ReadSpec<GemmSpec>,
          .check_for_fleet = AlwaysFitsFleet};
}

GemmSpec::GemmSpec(const Settings& settings)
    : shape(ShapeReader(settings).Read()),
      portable(settings.Choice("library", {"vendor", "portable"}) == "portable"),
      place(settings.PlaceOf("geometry")),
      sampling(ReadSampling(settings)) {
  if (shape.beta != 0 && sampling.sub_iterations > 1) {
    throw settings.Mistake("sub_iterations", {"with a beta, each repeat would change the answer",
                                              "leave out one of the two"});
  }
  if (shape.type == ElementType::kInt8 && shape.alpha != 1)
    throw settings.Mistake("alpha", {"an int8 product cannot be scaled", "leave this out"});
  if (shape.type == ElementType::kInt8 && shape.beta != 0 && shape.beta != 1)
    throw settings.Mistake("beta", {"an int8 product cannot be scaled", "give 0 or 1"});
  // Eight standard deviations of a sum of k products of our inputs.
  const double largest =
      std::abs(shape.alpha) * 8 / 3 * std::sqrt(shape.a.columns) + std::abs(shape.beta);
  if (shape.type == ElementType::kF16 && largest > 65504) {
    throw settings.Mistake("alpha",
                           {"the answer could overflow f16", "give a smaller alpha or beta"});
  }
}

std::vector<Step> GemmSpec::Steps(const Site& site) const {
  if (BytesOf(shape.type) == 1 && site.device.is_gpu() && !portable)
    CheckEightBitShape(shape, place);
  CheckFits(static_cast<double>(BytesOf(shape)), site.device, place);

  TextMap params{{"method", kMethod},
                 {"type", ToString(shape.type)},
                 {"m", std::to_string(shape.c.rows)},
                 {"n", std::to_string(shape.c.columns)},
                 {"k", std::to_string(shape.a.columns)}};
  AddLayoutParams("a", shape.a, params);
  AddLayoutParams("b", shape.b, params);
  AddLayoutParams("c", shape.c, params);
  if (shape.alpha != 1) params["alpha"] = fmt::format("{}", shape.alpha);
  if (shape.beta != 0) params["beta"] = fmt::format("{}", shape.beta);
  if (portable) params["library"] = "portable";
  AddSamplingParams(sampling, params);
  const double operations = 2.0 * shape.c.rows * shape.c.columns * shape.a.columns;
  return {{.results = {{.key = {.benchmark = "gemm", .params = params, .device = site.device.id},
                        .unit = "us",
                        .better = Better::kLower}},
           .note = [operations, type = shape.type](const Measurement& /*result*/, double micros) {
             return FormatRate(operations / (micros * 1e-6), type);
           }}};
}

}  // namespace benchwatch::jobs::gemm
