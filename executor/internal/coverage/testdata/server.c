// A server that answers each line with a line. The first letter says what to do,
// and a path may follow a space.
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

// load calls into a library, which it unloads again unless told to keep it.
KEEP static int load(const char *path, int keep) {
  void *plugin = dlopen(path, RTLD_NOW);
  if (!plugin) return -1;
  int result = ((int (*)(int))dlsym(plugin, "in_plugin"))(1);
  if (!keep) dlclose(plugin);
  return result;
}

static volatile int received;
static void on_queued(int signal, siginfo_t *info, void *context) { __sync_fetch_and_add(&received, info->si_value.sival_int); }

static void *load_often(void *path) {
  long sum = 0;
  for (int i = 0; i < 10; i++) sum += load(path, 0);
  return (void *)sum;
}

// storm has threads load and unload a library under a hail of signals, each of
// which must arrive once and with its value.
KEEP static int storm(char *path) {
  pthread_t t[3];
  long total = received = 0;
  sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = on_queued, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
  for (int i = 0; i < 3; i++) pthread_create(&t[i], NULL, load_often, path);
  for (int i = 0; i < 100; i++, usleep(100)) sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = 10000});
  for (int i = 0; i < 3; i++) {
    void *sum;
    pthread_join(t[i], &sum);
    total += (long)sum;
  }
  return total + received;
}

KEEP static int only_in_worker(int n) { return n + 50; }

// delegate runs a program, such as this one, as a worker.
KEEP static int delegate(char *program) {
  int status;
  if (vfork() == 0) _exit(execl(program, program, "worker", NULL));
  wait(&status);
  return status >> 8;
}

// orphan answers from a grandchild whose parent is gone.
KEEP static int orphan(void) {
  int ends[2];
  char result = 0;
  if (pipe(ends)) return -1;
  if (fork() == 0) {
    if (fork() == 0) _exit(write(ends[1], &(char){only_in_child(3)}, 1));
    _exit(0);
  }
  close(ends[1]);
  wait(NULL);
  return read(ends[0], &result, 1) == 1 ? result : -1;
}

static void *restart(void *argv) { return (void *)(long)execv(*(char **)argv, argv); }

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
  char line[4096];
  pthread_t thread;
  if (argc > 1) return only_in_worker(argc);
  signal(SIGTRAP, on_trap);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_RESETHAND}, NULL);
  setvbuf(stdin, NULL, _IONBF, 0);
  while (fgets(line, sizeof line, stdin)) {
    int result = 0;
    char *argument = line + strcspn(line, " \n") + 1;
    line[strcspn(line, "\n")] = 0;
    switch (line[0]) {
    case 'a': result = alpha(argc); break;
    case 'b': result = beta(argc); break;
    case 'c': result = crash(argc); break;
    case 'd': result = load(argument, 1); break;
    case 'e': pthread_create(&thread, NULL, restart, argv); pthread_join(thread, NULL); break;
    case 'f': result = forked(); break;
    case 'h': result = storm(argument); break;
    case 'i': __asm__ volatile("int3"); result = traps; break;
    case 'k': raise(SIGTRAP); result = traps; break;
    case 'l': result = from_library(argc); break;
    case 'o': result = orphan(); break;
    case 'p': result = touch_code(); break;
    case 'r': execv(argv[0], argv); break;
    case 's': result = system("exit 5") >> 8; break;
    case 't': result = threads(); break;
    case 'u': result = load(argument, 0); break;
    case 'w': result = delegate(argument); break;
    case 'x': for (int fd = 3; fd < 100; fd++) close(fd); break;
    }
    printf("%d\n", result);
    fflush(stdout);
  }
  return 0;
}
