#include "shape.h"

#include <utility>

namespace geo {

double Circle::area() const { return pi * radius_ * radius_; }

bool Circle::contains(Point p) const {
  return (p + centre_ * -1.0).length() <= radius_;
}

Polygon::Polygon(std::vector<Point> corners) : corners_(std::move(corners)) {}

double Polygon::area() const {
  double twice = 0;
  for (std::size_t i = 0; i < corners_.size(); ++i) {
    const auto &[ax, ay] = corners_[i];
    const Point &next = corners_[(i + 1) % corners_.size()];
    twice += ax * next.y - next.x * ay;
  }
  return std::abs(twice) / 2;
}

void Polygon::move(Point offset) {
  for (auto &corner : corners_)
    corner = corner + offset;
}

const char *describe(Fill fill) {
  switch (fill) {
  case Fill::None:
    return "outline";
  case Fill::Solid:
    return "solid ■";
  default:
    return "patterned";
  }
}

} // namespace geo
