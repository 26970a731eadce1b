/* <linux/kfd_ioctl.h> includes this header, which Debian leaves out, for these types alone. */
#include <linux/types.h>
