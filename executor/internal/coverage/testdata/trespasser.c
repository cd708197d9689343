// A server that tries what the fence forbids, and answers "done" or "refused".
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static int send_to(int type, const char *port) {
  struct sockaddr_in to = {.sin_family = AF_INET, .sin_port = htons(atoi(port)), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  int fd = socket(AF_INET, type, 0);
  return connect(fd, (struct sockaddr *)&to, sizeof to) == 0 && write(fd, "x", 1) == 1;
}

static char *volatile held;

// spawn leaves two orphans in a session of their own, one a fork and one another
// program. Each says on descriptor 3 that it runs, and keeps that open.
static int spawn(void) {
  if (fork() != 0) return 1;
  setsid();
  if (fork() == 0) execlp("sh", "sh", "-c", "printf x >&3; exec sleep 600", NULL);
  else if (fork() == 0 && write(3, "x", 1) == 1) sleep(600);
  _exit(0);
}

int main(void) {
  char line[4096];
  while (fgets(line, sizeof line, stdin)) {
    char *action = strtok(line, " \n"), *argument = strtok(NULL, "\n");
    int done = 0;
    if (!strcmp(action, "tcp")) done = send_to(SOCK_STREAM, argument);
    if (!strcmp(action, "udp")) done = send_to(SOCK_DGRAM, argument);
    if (!strcmp(action, "write")) done = write(open(argument, O_WRONLY | O_CREAT, 0600), "x", 1) == 1;
    if (!strcmp(action, "fill")) done = (held = malloc(300 << 20)) && memset(held, 1, 300 << 20);
    if (!strcmp(action, "spawn")) done = spawn();
    puts(done ? "done" : "refused");
    fflush(stdout);
  }
  if (fcntl(3, F_GETFD) == 0) sleep(600); // While it is watched, only the fence ends it.
}
