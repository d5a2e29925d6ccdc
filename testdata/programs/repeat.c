// usage: repeat COUNT FILES
// Opens so many files in turn, so many times in all.
#include "common.h"

int main(int count, char **arguments) {
  CHECK(count == 3);
  long files = atol(arguments[2]);
  for (long round = 0; round < atol(arguments[1]); round++) {
    char name[32];
    sprintf(name, "file-%ld", round % files);
    WORKS(close(open(name, round < files ? O_CREAT : O_RDONLY, 0644)));
  }
}
