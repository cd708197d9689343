// A fork server with the handshake of AFL++ 4.20 and later, which offers shared
// input and a dictionary. Each child echoes its case and hits the edge that the
// case's first byte names.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

static void put(uint32_t word) {
  if (write(199, &word, 4) != 4) _exit(1);
}

static uint32_t get(void) {
  uint32_t word;
  if (read(198, &word, 4) != 4) _exit(1);
  return word;
}

int main(void) {
  const uint32_t version = 0x41464c01;
  if (getenv("AFL_DUMP_MAP_SIZE")) return puts("3000000"), 255;
  uint8_t *map = shmat(atoi(getenv("__AFL_SHM_ID")), NULL, 0);
  uint32_t *input = shmat(atoi(getenv("__AFL_SHM_FUZZ_ID")), NULL, 0);
  put(version);
  if (get() != ~version) return 1;
  put(0x1 | 0x2 | 0x800);
  put(3000000);
  put(5);
  if (write(199, "\4word", 5) != 5) return 1;
  put(version);
  for (;;) {
    get();
    int status, child = fork();
    if (child == 0) {
      map[2999999 - *(uint8_t *)(input + 1)] += *input;
      _exit(write(1, input + 1, *input) < 0);
    }
    put(child);
    waitpid(child, &status, 0);
    put(status);
  }
}
