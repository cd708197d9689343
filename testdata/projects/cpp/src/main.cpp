#include "shape.h"

#include <cstdio>
#include <memory>

using namespace geo;

namespace {

struct Drawing {
  std::vector<std::unique_ptr<Shape>> shapes;

  template <typename S, typename... Args> S &add(Args &&...args) {
    shapes.push_back(std::make_unique<S>(std::forward<Args>(args)...));
    return static_cast<S &>(*shapes.back());
  }

  template <typename Visit> void each(Visit visit) const {
    for (const auto &shape : shapes)
      visit(*shape);
  }
};

} // namespace

int main() {
  constexpr double radii[] = {1.0, 2.5};
  static_assert(count(radii) == 2);

  Drawing drawing;
  auto &wheel = drawing.add<Circle>(Point{.x = 1, .y = 1}, radii[0]);
  wheel.fill = Fill::Solid;
  auto &roof = drawing.add<Polygon>(std::vector<Point>{{0, 0}, {4, 0}, {2, 3}});

  double total = 0;
  drawing.each([&total](const Shape &shape) {
    total += shape.area();
    std::printf("📐 %s, %s\n", shape.name().c_str(), describe(shape.fill));
  });
  std::printf("%.2f m²\n", sum(total, roof.area()));
  return 0;
}
