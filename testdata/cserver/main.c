// The ways in: a stdio server, unless a macro asks for a harness, which takes a
// client's whole stream at once.
#include <stdint.h>
#include <unistd.h>

#include "cserver.h"

#if defined(LIBFUZZER) || defined(PERSISTENT)
static void serve_buffer(const uint8_t *data, size_t size) {
  FILE *in = size ? fmemopen((void *)data, size, "r") : NULL;
  if (!in) return;
  serve(in);
  fclose(in);
}
#endif

#if defined(LIBFUZZER)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  serve_buffer(data, size);
  return 0;
}

#elif defined(PERSISTENT)

__AFL_FUZZ_INIT();

// Few rounds, so that tests see a process being replaced.
int main(void) {
  __AFL_INIT();
  const uint8_t *data = __AFL_FUZZ_TESTCASE_BUF;
  while (__AFL_LOOP(100)) serve_buffer(data, __AFL_FUZZ_TESTCASE_LEN);
}

#else

int main(void) {
#ifdef DEFERRED
  fputs("warming up\n", stderr);
  __AFL_INIT();
#endif
  serve(stdin);
}

#endif
