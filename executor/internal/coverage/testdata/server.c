// A server that answers each line with a line. The first letter says what to do.
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

int from_library(int);

static volatile int traps, *nowhere;
static pthread_barrier_t together;

KEEP static int alpha(int n) { return n + 1; }
KEEP static int beta(int n) { return n * 3; }
KEEP static int only_in_child(int n) { return n + 40; }
KEEP static int crash(int n) { return *nowhere + n; }

KEEP static void *worker(void *arg) {
  long sum = 0;
  pthread_barrier_wait(&together);
  for (int i = 0; i < 100; i++) sum += i % 3 ? alpha(i) : beta(i);
  return (void *)sum;
}

KEEP static int threads(void) {
  pthread_t t[8];
  long total = 0;
  pthread_barrier_init(&together, NULL, 8);
  for (int i = 0; i < 8; i++) pthread_create(&t[i], NULL, worker, NULL);
  for (int i = 0; i < 8; i++) {
    void *sum;
    pthread_join(t[i], &sum);
    total += (long)sum;
  }
  return total;
}

KEEP static int forked(void) {
  int status;
  if (fork() == 0) _exit(only_in_child(2));
  wait(&status);
  return status >> 8;
}

// Writing to a page of code gives this process its own copy of it.
KEEP static int touch_code(void) {
  volatile char *page = (char *)((uintptr_t)beta & ~(uintptr_t)4095);
  if (mprotect((void *)page, 4096, PROT_READ | PROT_WRITE | PROT_EXEC)) return -1;
  *page = *page;
  return 0;
}

static void on_trap(int signal) { traps++; }

static void on_fault(int signal) {
  void *frames[5];
  int n = backtrace(frames, 5);
  for (int i = 0; i < n; i++) printf("%lx ", (unsigned long)frames[i] & 4095);
  puts("fault");
  fflush(stdout);
  raise(signal);
}

int main(int argc, char **argv) {
  char line[64];
  signal(SIGTRAP, on_trap);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_RESETHAND}, NULL);
  setvbuf(stdin, NULL, _IONBF, 0);
  while (fgets(line, sizeof line, stdin)) {
    int result = 0;
    switch (line[0]) {
    case 'a': result = alpha(argc); break;
    case 'b': result = beta(argc); break;
    case 'c': result = crash(argc); break;
    case 'f': result = forked(); break;
    case 'i': __asm__ volatile("int3"); result = traps; break;
    case 'k': raise(SIGTRAP); result = traps; break;
    case 'l': result = from_library(argc); break;
    case 'p': result = touch_code(); break;
    case 'r': execv(argv[0], argv); break;
    case 's': result = system("exit 5") >> 8; break;
    case 't': result = threads(); break;
    }
    printf("%d\n", result);
    fflush(stdout);
  }
  return 0;
}
