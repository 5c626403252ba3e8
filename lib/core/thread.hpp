#pragma once

#include <pthread.h>

#include <csignal>

namespace gpuok::core {

/// Starts a detached thread that takes none of the program's signals. Says whether it could.
inline bool start_thread(const char* name, void* (*run)(void*), void* argument) noexcept {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const bool started = pthread_create(&thread, nullptr, run, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (started) {
    pthread_setname_np(thread, name);
    pthread_detach(thread);
  }
  return started;
}

}  // namespace gpuok::core
