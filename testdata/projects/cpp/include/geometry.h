#pragma once

#include <cmath>
#include <cstddef>
#include <type_traits>

namespace geo {

template <typename T>
concept Number = std::is_arithmetic_v<T>;

/// A point or a direction in the plane.
template <Number T> struct Vec {
  T x{};
  T y{};

  constexpr Vec operator+(const Vec &other) const {
    return {x + other.x, y + other.y};
  }
  constexpr Vec operator*(T factor) const { return {x * factor, y * factor}; }
  bool operator==(const Vec &) const = default;

  double length() const { return std::hypot(x, y); }
};

using Point = Vec<double>;

inline constexpr double pi = 3.141592653589793; // π

template <typename First, typename... Rest>
constexpr auto sum(First first, Rest... rest) {
  return (first + ... + rest);
}

template <typename T, std::size_t N>
constexpr std::size_t count(const T (&)[N]) {
  return N;
}

} // namespace geo
