// Faults on demand: a hover over a word such as @spin sets one off.
#include <assert.h>
#include <pthread.h>
#include <signal.h>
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

static void divide(void) { shared = 7 / (shared - shared + written); }

static void insist(void) { assert(shared < 0); }

static void give_up(void) { abort(); }

static void count_to(int n) {
  for (int i = 0; i < n; i++) shared = i;
}

// Nearly all its time is spent in calls that do return.
static void churn(void) {
  for (;;) count_to(100000);
}

static void lock_twice(void) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  pthread_mutex_lock(&lock);
}

// The stack runs out in any of three functions, as it starts at a random address.
static void ascend(void);
static void descend(void) {
  count_to(1);
  if (shared >= 0) ascend();
}
static void ascend(void) { descend(); }

static void tumble(void) {
  if (shared >= 0) tumble();
  shared = 0;
}

static void on_fault(int unused) { (void)unused, abort(); }

// As in Rust, a handler on a stack of its own turns the overflow into an abort.
static void guarded(void) {
  static char room[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, NULL);
  tumble();
}

void obey(struct token word) {
  static const struct {
    const char *name;
    void (*run)(void);
  } directives[] = {{"@race", race},   {"@unset", read_unset}, {"@spin", spin},
                    {"@flood", flood}, {"@hoard", hoard},      {"@crash", crash},
                    {"@divide", divide}, {"@assert", insist},  {"@abort", give_up},
                    {"@churn", churn}, {"@lock", lock_twice},  {"@recurse", descend},
                    {"@guarded", guarded}};
  for (size_t i = 0; i < sizeof directives / sizeof *directives; i++)
    if (strlen(directives[i].name) == (size_t)word.length && memcmp(directives[i].name, word.start, word.length) == 0)
      directives[i].run();
}
