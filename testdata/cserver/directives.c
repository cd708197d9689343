// Faults on demand: a hover over a word such as @spin sets one off.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "cserver.h"

static volatile int shared;
static atomic_int written;

static void *count_in_background(void *unused) {
  shared++;
  atomic_store_explicit(&written, 1, memory_order_relaxed);
  return unused;
}

// The relaxed flag fixes the order of the two writes without synchronising them.
static void race(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, count_in_background, NULL);
  while (!atomic_load_explicit(&written, memory_order_relaxed)) sched_yield();
  shared++;
  pthread_join(thread, NULL);
}

static void read_unset(void) {
  int *volatile unset = malloc(sizeof(int));
  if (*unset == 7) shared++;
  free(unset);
}

static void spin(void) {
  for (;;) shared = 0;
}

static void flood(void) {
  static char noise[1 << 16];
  memset(noise, 'x', sizeof noise);
  for (int i = 0; i < 400; i++) {
    fwrite(noise, 1, sizeof noise, stdout);
    fwrite(noise, 1, sizeof noise, stderr);
  }
}

// It stops at 1 GiB, in case nothing else stops it.
static void hoard(void) {
  enum { MIB = 1 << 20 };
  for (int i = 0; i < 1024; i++) {
    char *volatile block = malloc(MIB);
    memset(block, 1, MIB);
  }
  spin();
}

static void crash(void) {
  int *volatile nowhere = NULL;
  *nowhere = 1;
}

void obey(struct token word) {
  static const struct {
    const char *name;
    void (*run)(void);
  } directives[] = {{"@race", race},   {"@unset", read_unset}, {"@spin", spin},
                    {"@flood", flood}, {"@hoard", hoard},      {"@crash", crash}};
  for (size_t i = 0; i < sizeof directives / sizeof *directives; i++)
    if (strlen(directives[i].name) == (size_t)word.length && memcmp(directives[i].name, word.start, word.length) == 0)
      directives[i].run();
}
