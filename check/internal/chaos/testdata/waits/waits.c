// Waits a minute in each of the ways that Linux has, and checks by each clock that a minute has passed.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <mqueue.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/times.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CLOCKS = 8 };
static double before[CLOCKS];

static double seconds(clockid_t clock) {
  struct timespec t;
  clock_gettime(clock, &t);
  return t.tv_sec + t.tv_nsec / 1e9;
}

static void took(const char *what, int ok) {
  struct timeval day;
  struct timespec raw;
  struct sysinfo info;
  struct tms used;
  gettimeofday(&day, NULL);
  syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &raw);
  sysinfo(&info);
  double now[CLOCKS] = {seconds(CLOCK_MONOTONIC), seconds(CLOCK_REALTIME), seconds(CLOCK_BOOTTIME), day.tv_sec + day.tv_usec / 1e6,
                        raw.tv_sec + raw.tv_nsec / 1e9, time(NULL), info.uptime, times(&used) / 100.0};
  for (int i = 0; i < CLOCKS; i++) {
    double error = now[i] - before[i] - 60, allowed = i < 5 ? 0.1 : 1.1;
    if (what && (!ok || error < -allowed || error > allowed)) {
      printf("%s: result %d, errno %d, and by clock %d it took %f s\n", what, ok, errno, i, error + 60);
      exit(1);
    }
    before[i] = now[i];
  }
}

static struct timespec in_a_minute(clockid_t clock) {
  struct timespec t;
  clock_gettime(clock, &t);
  t.tv_sec += 60;
  return t;
}

static void nothing(int signal) { (void)signal; }
static void post(union sigval value) { sem_post(value.sival_ptr); }

int main(void) {
  struct timespec minute = {60, 0}, left, until;
  int idle[2];
  pipe(idle);
  took(NULL, 1);

  took("nanosleep", syscall(SYS_nanosleep, &minute, NULL) == 0);
  until = in_a_minute(CLOCK_REALTIME);
  took("clock_nanosleep", clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL) == 0);
  struct pollfd polled = {idle[0], POLLIN, 0};
  took("poll", poll(&polled, 1, 60000) == 0);
  took("ppoll", ppoll(&polled, 1, &minute, NULL) == 0);
  fd_set set;
  FD_ZERO(&set);
  FD_SET(idle[0], &set);
  struct timeval timeout = {60, 0};
  took("select", syscall(SYS_select, idle[0] + 1, &set, NULL, NULL, &timeout) == 0 && !FD_ISSET(idle[0], &set) && timeout.tv_sec == 0);
  took("pselect", pselect(0, NULL, NULL, NULL, &minute, NULL) == 0);
  struct epoll_event event;
  took("epoll_wait", epoll_wait(epoll_create1(0), &event, 1, 60000) == 0);

  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  until = in_a_minute(CLOCK_REALTIME);
  took("sem_timedwait", sem_timedwait(&semaphore, &until) < 0 && errno == ETIMEDOUT);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  took("sigtimedwait", sigtimedwait(&signals, NULL, &minute) < 0 && errno == EAGAIN);

  struct sockaddr_in address = {AF_INET, htons(7000), {htonl(INADDR_LOOPBACK)}, {0}};
  int udp = socket(AF_INET, SOCK_DGRAM, 0), tcp = socket(AF_INET, SOCK_STREAM, 0);
  timeout.tv_sec = 60;
  setsockopt(udp, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  setsockopt(tcp, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  bind(udp, (struct sockaddr *)&address, sizeof address);
  listen(tcp, 1);
  char byte;
  took("SO_RCVTIMEO in recv", recv(udp, &byte, 1, 0) < 0 && errno == EAGAIN);
  took("SO_RCVTIMEO in accept", accept(tcp, NULL, NULL) < 0 && errno == EAGAIN);

  struct sigaction action = {.sa_handler = nothing};
  sigaction(SIGALRM, &action, NULL);
  alarm(60);
  struct timespec longer = {100, 0};
  took("alarm in a sleep", nanosleep(&longer, &left) < 0 && errno == EINTR && left.tv_sec >= 39 && left.tv_sec <= 40);
  struct itimerval thrice = {{20, 0}, {20, 0}}, off = {0};
  setitimer(ITIMER_REAL, &thrice, NULL);
  for (int i = 0; i < 3; i++) pause();
  took("setitimer", setitimer(ITIMER_REAL, &off, NULL) == 0);

  timer_t timer;
  struct sigevent notice = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = post, .sigev_value.sival_ptr = &semaphore};
  struct itimerspec once = {{0, 0}, {60, 0}}, often = {{7, 0}, {7, 0}};
  timer_create(CLOCK_BOOTTIME, &notice, &timer);
  timer_settime(timer, 0, &once, NULL);
  took("a POSIX timer", sem_wait(&semaphore) == 0);
  int file = timerfd_create(CLOCK_MONOTONIC, 0);
  uint64_t ticks;
  timerfd_settime(file, 0, &once, NULL);
  took("timerfd", read(file, &ticks, 8) == 8 && ticks == 1);
  timerfd_settime(file, 0, &often, NULL);
  sleep(60);
  took("the ticks of a timerfd", read(file, &ticks, 8) == 8 && ticks == 8);
  close(file);

  pid_t child = vfork();
  if (child == 0) {
    syscall(SYS_nanosleep, &minute, NULL);
    _exit(0);
  }
  took("vfork", waitpid(child, NULL, 0) == child);

  // A signal with no handler, and a stop, leave the deadline as it was.
  pid_t parent = getpid();
  if (fork() == 0) {
    sleep(10);
    kill(parent, SIGWINCH);
    sleep(10);
    kill(parent, SIGSTOP);
    sleep(10);
    kill(parent, SIGCONT);
    _exit(0);
  }
  took("a wait with signals in it", poll(&polled, 1, 60000) == 0);

  for (double end = seconds(CLOCK_MONOTONIC) + 60; seconds(CLOCK_MONOTONIC) < end - 5;) {
  }
  until = (struct timespec){before[0] + 60, (before[0] - (long)before[0]) * 1e9};
  took("a loop that watches the clock", clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == 0);

  puts("leader 3");
}
