#pragma once

#include "geometry.h"

#include <string>
#include <vector>

#define SHAPE_NAME(text)                                                       \
  std::string name() const override { return text; }

namespace geo {

enum class Fill : unsigned char { None, Solid, Hatched };

/// Anything that can be drawn.
class Shape {
public:
  virtual ~Shape() = default;
  virtual double area() const = 0;
  virtual std::string name() const = 0;

  Fill fill = Fill::None;
};

class Circle final : public Shape {
public:
  Circle(Point centre, double radius) : centre_(centre), radius_(radius) {}
  double area() const override;
  bool contains(Point p) const;
  SHAPE_NAME("circle")

private:
  Point centre_;
  double radius_;
};

class Polygon : public Shape {
public:
  explicit Polygon(std::vector<Point> corners);
  double area() const override;
  void move(Point offset);
  SHAPE_NAME("polygon")

private:
  std::vector<Point> corners_;
};

const char *describe(Fill fill);

} // namespace geo
