/* The requests that the kernel's driver answers on /dev/kfd. */
#ifndef NULL_GPU_DRIVER_H
#define NULL_GPU_DRIVER_H

/* Called when this process opens the device. */
void open_driver(void);

/* Returns 0 or an errno. A request is known by its number alone, since its struct may grow. */
int answer_request(unsigned number, void *request);

#endif
