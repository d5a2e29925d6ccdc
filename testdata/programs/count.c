// Prints how often SIGTERM arrives. Its argument says how it takes signals: handler, sigwait or signalfd.
#include "common.h"

#include <sys/signalfd.h>

static volatile sig_atomic_t arrivals, is_over;

static void note(int signal) {
  if (signal == SIGTERM) arrivals++;
  else is_over = 1;
}

int main(int count, char **arguments) {
  CHECK(count == 2);
  sigset_t both = {0}, none = {0};
  sigaddset(&both, SIGTERM);
  sigaddset(&both, SIGUSR1);
  sigprocmask(SIG_BLOCK, &both, NULL);
  signal(SIGTERM, note);
  signal(SIGUSR1, note);
  int queue = signalfd(-1, &both, 0);
  WORKS(creat("ready", 0600));
  while (!is_over) {
    struct signalfd_siginfo taken;
    if (strcmp(arguments[1], "handler") == 0) sigsuspend(&none);
    else if (strcmp(arguments[1], "sigwait") == 0) note(sigwaitinfo(&both, NULL));
    else if (read(queue, &taken, sizeof taken) > 0) note(taken.ssi_signo);
    if (arrivals) WORKS(mknod("arrived", 0600, 0) && errno != EEXIST ? -1 : 0);
  }
  printf("%d\n", arrivals);
}
