"""Run a script as a command: UTF-8 output, one line for bad input, and signal handlers."""

import atexit
import functools
import gc
import io
import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from types import FrameType

lazy from tqdm import tqdm  # a query finishes in the time that this takes to load

from word2vec_jax.errors import SPACE_ERRORS, InputError
from word2vec_jax.formats import atomic_write

PLOT_PACKAGES = "matplotlib scikit-learn textalloc threadpoolctl"
PACKAGES = {  # what to install for each module that is imported at its first use
    **dict.fromkeys(["matplotlib", "sklearn", "textalloc", "threadpoolctl"], PLOT_PACKAGES),
    **{name: name for name in ("filelock", "jax", "nltk", "optax", "regex", "scipy", "tqdm")},
}
# In a task that depends on the failed one, the status code is INTERNAL.
JAX_MEMORY_ERROR = re.compile("RESOURCE_EXHAUSTED|Out of memory|CUDA_ERROR_OUT_OF_MEMORY")
MEMORY_REMEDY = "use fewer words, fewer dimensions or a smaller batch"
GPU_MEMORY_REMEDY = "On a GPU, first check nvidia-smi for other jobs, or set JAX_PLATFORMS=cpu"


def print_diagnostic(kind: str, message: object) -> None:
    print(f"{kind}: {' '.join(str(message).splitlines())}", file=sys.stderr)


def format_error(error: Exception) -> str | None:
    """One line for bad input or a system error. Anything else is a bug, and gets None."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, ModuleNotFoundError) and error.name in PACKAGES:
        return f"this needs a package that is not installed: pip install {PACKAGES[error.name]}"
    if isinstance(error, OSError) and error.errno:
        name = f"{error.filename}: " if error.filename else ""
        subject = "name" if name and error.errno not in SPACE_ERRORS else "free space"
        message = f"{name}{error.strerror}: check the {subject} and the permissions"
        return ", ".join([message, *getattr(error, "__notes__", [])])
    if isinstance(error, MemoryError):
        return f"out of memory: {MEMORY_REMEDY}"
    if JAX_MEMORY_ERROR.search(str(error)):
        return f"out of memory: {MEMORY_REMEDY}. {GPU_MEMORY_REMEDY}"
    return None


def handle_signal(number: int, frame: FrameType | None) -> None:
    """Remove temporary files and re-raise the signal. JAX would swallow a KeyboardInterrupt."""
    for path in list(atomic_write.temporary_paths):
        with suppress(OSError):
            path.unlink()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def install_signal_handlers() -> ExitStack:
    """Closing the result restores the previous handlers."""
    stack = ExitStack()
    if threading.current_thread() is threading.main_thread():
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if (number := getattr(signal, name, 0)) and signal.getsignal(number) != signal.SIG_IGN:
                stack.callback(signal.signal, number, signal.signal(number, handle_signal))
    return stack


def disable_semaphores() -> None:
    """tqdm and scikit-learn's joblib would each create one, which a signal leaks with a warning."""
    tqdm.set_lock(threading.RLock())
    os.environ["JOBLIB_MULTIPROCESSING"] = "0"


def wrap_main(main: Callable[[], None]) -> Callable[[], None]:
    """Make main a command: it writes UTF-8, and bad input ends it with one line and status 1."""

    @functools.wraps(main)
    def run_command() -> None:
        gc.set_threshold(50_000)  # at the default, importing JAX triggers many collections
        atexit.register(gc.freeze)  # skips a last collection of all of JAX's objects
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
        try:
            with install_signal_handlers(), warnings.catch_warnings():
                print_note = functools.cache(functools.partial(print_diagnostic, "note"))  # once
                warnings.showwarning = lambda message, *_, **__: print_note(str(message))
                main()
        except BrokenPipeError:  # the reader, such as head, has exited
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(141)
        except Exception as error:
            if (message := format_error(error)) is None:
                raise
            print_diagnostic("error", message)
            sys.exit(1)

    return run_command
