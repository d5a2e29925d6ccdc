// Makes seeded random changes under the current folder, in several processes at once.
//
// usage: churn SEED PROCESSES STEPS [theirs | apart]
//
// With `theirs` it only adds lines, to old files and new ones, and prints each line that it wrote.
// With `apart` it does so only in files of its own. No link that it makes leads upward.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#define EXCHANGE 2
#define COUNT(list) (sizeof list / sizeof *list)

static int pick(int count) { return random() % count; }

static void random_path(char *path) {
  static const char *names[] = {"a", "b", "c d", "\xff\\x41"};
  *path = 0;
  for (int depth = pick(3); depth >= 0; depth--) {
    strcat(path, names[pick(COUNT(names))]);
    if (depth) strcat(path, "/");
  }
}

static int open_to_write(const char *path, int flags) {
  return open(path, flags | O_NONBLOCK, 0644);
}

static void scribble(int file) {
  char text[32];
  int length = sprintf(text, "%ld\n", random());
  struct stat found;
  if (fstat(file, &found) || !S_ISREG(found.st_mode)) return;
  switch (pick(5)) {
  case 0: (void)!pwrite(file, text, length, pick(20)); break;
  case 1: (void)!ftruncate(file, pick(40)); break;
  case 2: fallocate(file, 0, 0, 1 + pick(60)); break;
  case 3: {
    // The kernel does the writing, so a file that has just been cut short gives no signal.
    char *memory = mmap(0, 4096, PROT_WRITE, MAP_SHARED, file, 0);
    int zeroes = open("/dev/zero", O_RDONLY);
    (void)!read(zeroes, memory, 1);
    close(zeroes);
    munmap(memory, 4096);
    break;
  }
  default: (void)!write(file, text, length);
  }
}

static void step(int *held) {
  static const int flags[] = {O_WRONLY | O_CREAT | O_TRUNC, O_WRONLY | O_CREAT | O_APPEND, O_RDWR, O_RDWR | O_CREAT};
  static const int modes[] = {0755, 0755, 0700, 0644, 0555, 0444, 0200, 0};
  char path[64], other[64], link_to_file[64];
  random_path(path);
  random_path(other);
  int file = -1;
  switch (pick(24)) {
  case 0 ... 3: scribble(file = open_to_write(path, flags[pick(COUNT(flags))])); break;
  case 4: close(*held); *held = open_to_write(path, O_RDWR | O_CREAT); break;
  case 5: scribble(*held); break;
  case 6 ... 9: mkdir(path, 0755); break;
  case 10 ... 12: rename(path, other); break;
  case 13: syscall(SYS_renameat2, AT_FDCWD, path, AT_FDCWD, other, EXCHANGE); break;
  case 14 ... 15: unlink(path); break;
  case 16: rmdir(path); break;
  case 17: (void)!link(path, other); break;
  case 18: (void)!(pick(3) ? symlink(other, path) : mkfifo(path, 0600)); break;
  case 19: pick(2) ? chmod(path, modes[pick(COUNT(modes))]) : fchmod(*held, 0640); break;
  case 20: {
    struct timespec times[] = {{pick(1 << 30), 1}, {pick(1 << 30), 2}};
    pick(2) ? utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW) : truncate(path, pick(9));
    break;
  }
  case 21: pick(3) ? setxattr(path, "user.note", other, strlen(other), 0) : removexattr(path, "user.note"); break;
  case 22:
    file = open(".", O_TMPFILE | O_RDWR, 0600);
    sprintf(link_to_file, "/proc/self/fd/%d", file);
    linkat(AT_FDCWD, link_to_file, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
    scribble(file);
    break;
  default:
    sprintf(link_to_file, "/proc/self/fd/%d", *held);
    scribble(file = open_to_write(link_to_file, O_RDWR));
  }
  close(file);
}

static void add_a_line(const char *seed, int number, int is_apart) {
  char path[96], line[64];
  int length = sprintf(line, "<theirs %s %d>\n", seed, number);
  random_path(path);
  if (is_apart || pick(2)) sprintf(path + strlen(path), "/theirs %s %d", seed, number);
  int file = open_to_write(path, O_WRONLY | O_CREAT | O_APPEND);
  struct stat found;
  if (!fstat(file, &found) && S_ISREG(found.st_mode) && write(file, line, length) == length) fputs(line, stdout);
  close(file);
  if (is_apart) usleep(2000);
}

int main(int count, char **arguments) {
  for (int process = 0; process < atoi(arguments[2]); process++) {
    if (fork()) continue;
    srandom(atoi(arguments[1]) * 100 + process);
    int held = -1;
    for (int number = 0; number < atoi(arguments[3]); number++) {
      count > 4 ? add_a_line(arguments[1], number, !strcmp(arguments[4], "apart")) : step(&held);
    }
    return 0;
  }
  while (wait(0) > 0) {
  }
}
