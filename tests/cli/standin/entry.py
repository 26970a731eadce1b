import resource
import signal
import sys


def start(module):
    # Cached bytecode saves a third of a start, and the tests make thousands. But under a limit on
    # file sizes, Python would cache it cut short and fail ever after.
    sys.dont_write_bytecode = resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    __import__(module).main(sys.argv[1:])
