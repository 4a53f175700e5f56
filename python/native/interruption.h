// Lets Ctrl-C stop a call on the CPU.
//
// Python's own handler only notes a signal, for the main thread to act on when it next runs Python.
// Asking for that note needs the GIL, for which a call should not wait. So during a call another
// handler sets the library's flag, and then runs Python's.
#ifndef ABUT_PYTHON_INTERRUPTION_H
#define ABUT_PYTHON_INTERRUPTION_H

// It is made and destroyed with the GIL held. It does nothing unless it is `wanted` on the main
// thread, and SIGINT has a handler.
class InterruptWatch {
  public:
    explicit InterruptWatch(bool wanted);
    ~InterruptWatch();
    InterruptWatch(const InterruptWatch &) = delete;
    InterruptWatch &operator=(const InterruptWatch &) = delete;

    // For abut_solve_options.stop. It is null if nothing is being watched.
    const volatile int *flag() const;

  private:
    bool watching = false;
};

#endif
