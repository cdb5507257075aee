#pragma once

#include <functional>
#include <iterator>
#include <type_traits>
#include <vector>

namespace benchwatch {

// A vector of what `convert` gives for each of `items`. `convert` may be a pointer to a member.
template <typename Items, typename Convert>
auto Collect(Items&& items, Convert convert) {
  std::vector<std::remove_cvref_t<std::invoke_result_t<Convert&, decltype(*std::begin(items))>>>
      all;
  all.reserve(std::size(items));
  for (auto& item : items) all.push_back(std::invoke(convert, item));
  return all;
}

}  // namespace benchwatch
