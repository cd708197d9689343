package shapes

import (
	"fmt"
	"math"
)

// A Shape has an area.
type Shape interface {
	Area() float64
}

type Circle struct {
	Name   string `json:"name"`
	Radius float64
}

const limit = 100

func (c *Circle) Area() float64 { return math.Pi * c.Radius * c.Radius }

func Largest[T Shape](shapes []T) (best T, err error) {
	if len(shapes) == 0 || len(shapes) > limit {
		return best, fmt.Errorf("größe %d", len(shapes))
	}
	for i, shape := range shapes {
		if i == 0 || shape.Area() > best.Area() {
			best = shape
		}
	}
	return best, nil
}

func describe(shape Shape, out chan<- string) {
	defer close(out)
	switch s := shape.(type) {
	case *Circle:
		names := map[string]int{"unit": 1, s.Name: 2}
		out <- fmt.Sprint(names[s.Name])
	default:
		out <- "unknown"
	}
}
