#include <cstddef>
#include <initializer_list>

#define CLAMP(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))

namespace store {

enum class Unit : unsigned char { Piece, Metre, Kilogram };

using Id = unsigned long;
typedef int (*Compare)(const void *, const void *);

/// A growable array that owns its elements.
template <typename T, std::size_t Initial = 4> class Buffer {
public:
  Buffer() : data_(new T[Initial]), capacity_(Initial) {}
  Buffer(std::initializer_list<T> values) : Buffer() {
    for (const T &value : values) {
      push(value);
    }
  }
  Buffer(const Buffer &) = delete;
  ~Buffer() { delete[] data_; }

  void push(const T &value) {
    if (size_ == capacity_) {
      grow(capacity_ * 2);
    }
    data_[size_++] = value;
  }

  T &operator[](std::size_t index) { return data_[index]; }
  T *begin() const { return data_; }
  T *end() const { return data_ + size_; }
  std::size_t size() const noexcept { return size_; }

  template <typename Predicate> T *find(Predicate matches) const {
    for (T *item = begin(); item != end(); ++item) {
      if (matches(*item))
        return item;
    }
    return nullptr;
  }

private:
  void grow(std::size_t capacity) {
    T *larger = new T[capacity];
    for (std::size_t i = 0; i < size_; i++) {
      larger[i] = static_cast<T &&>(data_[i]);
    }
    delete[] data_;
    data_ = larger;
    capacity_ = capacity;
  }

  T *data_;
  std::size_t size_ = 0;
  std::size_t capacity_;
};

struct Item {
  Id id = 0;
  const char *name = "größe";
  Unit unit = Unit::Piece;
  double price = 0.0;
  int count = 0;

  bool operator==(const Item &other) const { return id == other.id; }
  double value() const { return price * count; }
};

class Discount {
public:
  virtual ~Discount() = default;
  virtual double apply(const Item &item) const = 0;
};

class Percentage final : public Discount {
public:
  explicit Percentage(int percent) : percent_(CLAMP(percent, 0, 100)) {}
  double apply(const Item &item) const override {
    return item.value() * (100 - percent_) / 100.0;
  }

private:
  int percent_;
};

class Bulk : public Discount {
public:
  Bulk(int threshold, double rebate) : threshold_(threshold), rebate_(rebate) {}
  double apply(const Item &item) const override {
    const int batches = item.count / threshold_;
    return batches > 0 ? item.value() - batches * rebate_ : item.value();
  }

protected:
  int threshold_;
  double rebate_;
};

constexpr const char *symbol(Unit unit) {
  switch (unit) {
  case Unit::Metre:
    return "m";
  case Unit::Kilogram:
    return "kg";
  default:
    break;
  }
  return "";
}

struct Missing {
  Id id;
};

class Inventory {
public:
  Id add(const char *name, double price, Unit unit = Unit::Piece);
  void receive(Id id, int count);
  bool ship(Id id, int count);
  double total(const Discount *discount) const;

private:
  Item &lookup(Id id) const;

  Buffer<Item, 16> items_;
  static inline Id next_ = 1;
};

Id Inventory::add(const char *name, double price, Unit unit) {
  Item item{next_++, name, unit, price};
  items_.push(item);
  return item.id;
}

Item &Inventory::lookup(Id id) const {
  auto *found = items_.find([id](const Item &item) { return item.id == id; });
  if (!found) {
    throw Missing{id};
  }
  return *found;
}

void Inventory::receive(Id id, int count) { lookup(id).count += count; }

bool Inventory::ship(Id id, int count) {
  try {
    Item &item = lookup(id);
    if (item.count < count) {
      return false;
    }
    item.count -= count;
  } catch (const Missing &) {
    return false;
  }
  return true;
}

double Inventory::total(const Discount *discount) const {
  double sum = 0;
  for (const auto &item : items_) {
    sum += discount != nullptr ? discount->apply(item) : item.value();
  }
  return sum;
}

template <typename... Counts> int sum(Counts... counts) { return (counts + ... + 0); }

static unsigned hash(const char *text) {
  unsigned state = 2166136261u;
  while (*text != '\0') {
    state = (state ^ static_cast<unsigned char>(*text++)) * 16777619u;
  }
  return state;
}

static_assert(sizeof(Unit) == 1, "a unit fits a byte");

} // namespace store

int main(int argc, char **argv) {
  using namespace store;
  Inventory inventory;
  const Id rope = inventory.add("rope", 2.5, Unit::Metre);
  const Id nail = inventory.add(argc > 1 ? argv[1] : "nail", 0.05);
  inventory.receive(rope, sum(10, 20, 30));
  inventory.receive(nail, 500);

  // Ship in batches until the shelf is empty.
  int shipped = 0;
  do {
    shipped += 25;
  } while (inventory.ship(nail, 25));

  Percentage sale(15);
  Bulk bulk(50, 4.0);
  const Discount *offers[] = {&sale, &bulk, nullptr};
  decltype(inventory.total(nullptr)) best = 1e9;
  for (const Discount *offer : offers) {
    auto price = inventory.total(offer);
    best = price < best ? price : best;
  }
  return best > 0 && hash(symbol(Unit::Metre)) != 0 ? shipped % 2 : 1;
}
