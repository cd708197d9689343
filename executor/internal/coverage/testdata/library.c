int from_library(int n) { return n > 5 ? n : n + 100; }
