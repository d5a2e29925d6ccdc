// Blocks in one call after another while a child sends it signals, and prints how each call ended.
// Its argument seeds the choice of call, signal and handler.
#include "common.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>

enum { SIZE = 1000001, TIMEOUT_MS = 60 };
// The calls up to SENDFILE move SIZE bytes out, and those from EPOLL_TIMED on end by their timeout.
enum call {
  WRITE, WRITEV, SEND, SENDMSG, SENDFILE, RECV_ALL, READ, EPOLL, POLL, SELECT, WAIT, SEMOP,
  EPOLL_TIMED, SLEEP, SIGWAIT_TIMED, RECV_TIMED, READ_TIMED, CALLS
};
static const char *NAMES[] = {
  "write", "writev", "send", "sendmsg", "sendfile", "recv-all", "read", "epoll", "poll", "select", "wait", "semop",
  "epoll-timed", "sleep", "sigwait-timed", "recv-timed", "read-timed",
};
enum treatment { BY_DEFAULT, IGNORED, CHILD_EXITS, HANDLED, RESTARTING, TREATMENTS };

static struct { atomic_int is_calling, has_returned, handled; atomic_long arrived; } *shared;
static char data[SIZE], buffer[SIZE];
static int ends[2], semaphore;

static void handle(int signal) { shared->handled = signal; }

// Passes through the kernel all the time, and so may take a signal that woke another thread.
static void *keep_busy(void *unused) {
  while (!shared->has_returned) close(open("/dev/null", O_RDONLY));
  return unused;
}

static void await_sleep(pid_t pid) {
  char path[64], stat[512] = "";
  snprintf(path, sizeof path, "/proc/%d/stat", pid);
  while (!shared->has_returned && !(shared->is_calling && strstr(stat, ") S "))) {
    usleep(500);
    int file = open(path, O_RDONLY);
    WORKS(read(file, stat, sizeof stat - 1));
    close(file);
  }
}

static void disturb(pid_t pid, enum call call, enum treatment treatment, int times, pid_t sibling) {
  close(ends[0]);
  if (call == RECV_ALL) CHECK(write(ends[1], data, 10) == 10);
  // A timeout that began anew with each signal would never end.
  for (int sent = 0; !shared->has_returned && (sent < times || call >= EPOLL_TIMED); sent++) {
    await_sleep(pid);
    if (treatment == CHILD_EXITS && sent == 0) WORKS(kill(sibling, SIGKILL));
    else if (treatment >= HANDLED) WORKS(syscall(SYS_tgkill, pid, pid, SIGUSR1));
    else WORKS(kill(pid, treatment == IGNORED ? SIGUSR1 : SIGWINCH));
    while (treatment >= HANDLED && !shared->handled) usleep(500);
    usleep(3000);
    if (treatment >= HANDLED) break;
  }
  await_sleep(pid);
  if (call <= SENDFILE) {
    for (long count; (count = read(ends[1], buffer, 50000)) > 0; shared->arrived += count) {
      CHECK(memcmp(buffer, data + shared->arrived, count) == 0);
    }
  } else if (call == SEMOP) {
    WORKS(semop(semaphore, &(struct sembuf){0, 1, 0}, 1));
  } else if (call < EPOLL_TIMED && call != WAIT && !shared->has_returned) {
    CHECK(write(ends[1], data + 10, call == RECV_ALL ? SIZE - 10 : 1) > 0);
  }
  while (call != WAIT && !shared->has_returned) usleep(500);
  _exit(0);
}

static long block(enum call call, pid_t child) {
  struct iovec pieces[] = {{data, 3}, {data + 3, 0}, {data + 3, 600000}, {data + 600003, SIZE - 600003}};
  struct timespec timeout = {0, TIMEOUT_MS * 1000000};
  struct epoll_event event = {.events = EPOLLIN};
  int epoll = epoll_create1(0), file = memfd_create("data", 0);
  WORKS(epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event));
  CHECK(pwrite(file, data, SIZE, 0) == SIZE);
  if (call >= RECV_TIMED) {
    WORKS(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, TIMEOUT_MS * 1000}, sizeof(struct timeval)));
  }
  fd_set readable = {0};
  FD_SET(ends[0], &readable);
  sigset_t unsent = {0};
  sigaddset(&unsent, SIGUSR2);

  shared->is_calling = 1;
  switch (call) {
    case WRITE: return write(ends[0], data, SIZE);
    case WRITEV: return writev(ends[0], pieces, 4);
    case SEND: return send(ends[0], data, SIZE, 0);
    case SENDMSG: return sendmsg(ends[0], &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 4}, 0);
    case SENDFILE: return sendfile(ends[0], file, NULL, SIZE);
    case RECV_ALL: return recv(ends[0], buffer, SIZE, MSG_WAITALL);
    case RECV_TIMED: return recv(ends[0], buffer, SIZE, 0);
    case READ: case READ_TIMED: return read(ends[0], buffer, SIZE);
    case EPOLL: return epoll_wait(epoll, &event, 1, -1);
    case EPOLL_TIMED: return epoll_wait(epoll, &event, 1, TIMEOUT_MS);
    case POLL: return poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1);
    case SELECT: return select(ends[0] + 1, &readable, NULL, NULL, NULL);
    case WAIT: return waitpid(child, NULL, 0) == child ? 0 : -1;
    case SEMOP: return semop(semaphore, &(struct sembuf){0, -1, 0}, 1);
    case SLEEP: return nanosleep(&timeout, NULL);
    default: return sigtimedwait(&unsent, NULL, &timeout);
  }
}

static long milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void try(enum call call, enum treatment treatment, int times, int has_thread) {
  struct sigaction action = {.sa_handler = treatment >= HANDLED ? handle : SIG_IGN};
  action.sa_flags = treatment == RESTARTING ? SA_RESTART : 0;
  WORKS(sigaction(SIGUSR1, &action, NULL));
  pid_t pid = getpid(), sibling = fork();
  if (sibling == 0) _exit(pause());
  if (call == WRITE || call == WRITEV) {
    int reversed[2];
    WORKS(pipe(reversed));
    ends[0] = reversed[1], ends[1] = reversed[0];
  } else {
    WORKS(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  }
  WORKS(semaphore = semget(IPC_PRIVATE, 1, 0600));
  pid_t child = fork();
  if (child == 0) disturb(pid, call, treatment, times, sibling);
  pthread_t thread;
  if (has_thread) pthread_create(&thread, NULL, keep_busy, NULL);

  long began = milliseconds(), result = block(call, child);
  const char *ending = result < 0 ? strerrorname_np(errno) : result == SIZE ? "whole" : result > 1 ? "short" : "done";
  shared->has_returned = 1;
  CHECK(call < EPOLL_TIMED || treatment >= HANDLED || milliseconds() - began >= TIMEOUT_MS - 10);
  close(ends[0]);
  kill(sibling, SIGKILL);
  while (wait(NULL) > 0 || errno == EINTR) {}
  WORKS(semctl(semaphore, 0, IPC_RMID));
  CHECK(call > SENDFILE || shared->arrived == result);
  CHECK(call != RECV_ALL || memcmp(buffer, data, result) == 0);
  // On a busy machine, a timeout may come before the signal does.
  if (call >= EPOLL_TIMED && treatment >= HANDLED && milliseconds() - began >= TIMEOUT_MS - 10) ending = "EINTR";
  printf("%s, %s: %s\n", NAMES[call], treatment >= HANDLED ? "handled" : "ignored", ending);
}

int main(int count, char **arguments) {
  CHECK(count == 2);
  srand(atoi(arguments[1]));
  shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  for (int index = 0; index < SIZE; index++) data[index] = rand();
  for (int round = 0; round < CALLS * TREATMENTS; round++) {
    enum call call = round % CALLS;
    int times = 1 + rand() % 4, has_thread = rand() % 2 && call != READ_TIMED;
    memset(shared, 0, sizeof *shared);
    pid_t attempt = fork();
    if (attempt == 0) try(call, round / CALLS, times, has_thread), exit(0);
    CHECK(status_of(attempt) == 0);
  }
}
