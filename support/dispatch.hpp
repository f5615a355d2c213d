// This file makes visiting a variant exhaustive: a visitor that forgets an alternative does not compile.
#pragma once

#include <concepts>
#include <utility>
#include <variant>

namespace tilesim {

/// Lets one case take several alternatives by name, as in `[](const OneOf<Fill, Copy> auto&)`.
template <class T, class... Alternatives>
concept OneOf = (std::same_as<T, Alternatives> || ...);

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

/// Stands for an alternative that is yet to be added to a variant.
struct FutureAlternative {};

/// Works like std::visit, with the cases joined into one visitor. A catch-all case does not compile.
template <class Variant, class... Cases>
decltype(auto) dispatch(Variant&& variant, Cases... cases) {
  static_assert(!std::invocable<Overloaded<Cases...>&, FutureAlternative&>,
                "name each alternative instead of catching all");
  Overloaded<Cases...> visitor{std::move(cases)...};
  return std::visit(visitor, std::forward<Variant>(variant));
}

}  // namespace tilesim
