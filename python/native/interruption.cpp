#include "interruption.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

namespace {

volatile sig_atomic_t interrupted = 0;
struct sigaction earlier_action;

void note_interrupt(int number, siginfo_t *details, void *context) {
    interrupted = 1;
    if ((earlier_action.sa_flags & SA_SIGINFO) != 0) {
        earlier_action.sa_sigaction(number, details, context);
    } else {
        earlier_action.sa_handler(number);
    }
}

bool is_main_thread() { return syscall(SYS_gettid) == getpid(); }

} // namespace

InterruptWatch::InterruptWatch(bool wanted) {
    struct sigaction action {};
    if (!wanted || !is_main_thread() || sigaction(SIGINT, nullptr, &action) != 0 ||
        action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        return;
    }
    // A child that was forked during a call already has this handler, which must not call itself.
    if (action.sa_sigaction != note_interrupt) {
        earlier_action = action;
    }
    interrupted = 0;
    action.sa_sigaction = note_interrupt;
    action.sa_flags |= SA_SIGINFO;
    watching = sigaction(SIGINT, &action, nullptr) == 0;
}

InterruptWatch::~InterruptWatch() {
    if (watching) {
        sigaction(SIGINT, &earlier_action, nullptr);
    }
}

const volatile int *InterruptWatch::flag() const { return watching ? &interrupted : nullptr; }
